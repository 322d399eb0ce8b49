// One conversation: its turns, and what an operator can do to it.

import { get, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { button, confirmed } from '../parts/controls.js';
import { icon } from '../parts/icon.js';
import { empty, facts } from '../parts/layout.js';
import { activity, chatName, identifier } from '../parts/names.js';
import { paged } from '../parts/paged.js';
import { region } from '../parts/region.js';
import { showTasks } from '../parts/tasks.js';
import { toast } from '../parts/toast.js';
import { showTurn } from '../parts/turn.js';

/** @import { Conversation, Turn } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function conversationPage({ id, signal }) {
  const timeline = paged({
    signal,
    backwards: true,
    more: t('Show earlier turns', '显示更早的轮次'),
    load: (cursor) => get('conversations/{id}/transcript', { id, cursor, limit: 20 }),
    show: (turns, more) => [
      more,
      turns.map((turn) => showTurn(turn, turn.outcome && actions(turn, turn === turns.at(-1)))),
      turns.length === 0 && h('div', 'panel', empty(t('No turns on this branch', '这个分支还没有轮次'))),
    ],
  });
  // Only the summary is polled: it changes whenever the transcript does.
  const summary = region({
    signal,
    poll: 2000,
    load: () => get('conversations/{id}', { id }),
    show(conversation) {
      void timeline.refresh();
      return showSummary(conversation, stop);
    },
    gone() {
      tasks.element.remove();
      timeline.element.remove();
    },
  });

  // Tasks change without their parent. A turn shows its own, and this shows those that no turn started.
  const tasks = region({
    signal,
    poll: 2000,
    load: () => get('conversations/{id}/tasks', { id }),
    show({ items }) {
      if (items.length > 0) void timeline.refresh();
      const byHand = items.filter((task) => !task.turn);
      return byHand.length > 0 && h('section', { class: 'panel', 'aria-label': t('Started with /background', '用 /background 发起') }, showTasks(byHand));
    },
  });

  async function stop() {
    const { stopped } = await post('conversations/{id}/stop', { id }, undefined);
    toast(stopped ? t('Stopped.', '已停止。') : t('Nothing was running.', '没有进行中的轮次。'));
    await summary.refresh();
  }

  /** @param {Turn} turn */
  async function fork(turn) {
    const consequence = t('The conversation goes on from here in a new branch. /resume in the chat returns to the present one.',
      '会话将从这里在新分支上继续。在聊天中发送 /resume 可回到当前分支。');
    if (!await confirmed(t('Fork after this turn?', '从这一轮之后分叉？'), consequence, t('Fork', '分叉'))) return;
    await post('conversations/{id}/fork', { id }, { after: turn.last_entry });
    toast(t('Forked.', '已分叉。'));
    await summary.refresh();
  }

  /**
   * @param {Turn} turn
   * @param {boolean} last
   */
  async function undo(turn, last) {
    const question = last ? t('Undo this turn?', '撤销这一轮？') : t('Undo this turn and all later ones?', '撤销这一轮及之后的所有轮次？');
    const consequence = t('The model forgets what was said. The chat still shows it, and what tools did stays done.',
      '模型会忘记这些内容。聊天中的消息仍然保留，工具已做的操作不会回滚。');
    if (!await confirmed(question, consequence, t('Undo', '撤销'))) return;
    await post('conversations/{id}/truncate', { id }, { after: turn.id - 1 });
    toast(t('Undone.', '已撤销。'));
    await summary.refresh();
  }

  /**
   * @param {Turn} turn
   * @param {boolean} last
   */
  function actions(turn, last) {
    return [
      button(t('Fork', '分叉'), () => fork(turn), 'quiet small'),
      button(t('Undo', '撤销'), () => undo(turn, last), 'quiet small'),
    ];
  }

  return [
    h('div', 'row', h('a', { href: '#/conversations', class: 'row back' }, icon('back'), t('Conversations', '会话'))),
    h('h1', { class: 'unseen', tabindex: -1 }, t(`Conversation ${id}`, `会话 ${id}`)),
    summary.element,
    tasks.element,
    timeline.element,
  ];
}

/**
 * @param {Conversation} conversation
 * @param {() => Promise<void>} stop
 */
function showSummary(conversation, stop) {
  const { bot, chat, agent, thread, running, parent } = conversation;
  const stopper = button(t('Stop', '停止'), stop, 'danger');
  stopper.id = 'stop';
  return h('header', 'heading',
    h('div', '',
      h('div', 'row', h('h2', 'title', chatName(conversation)), activity(conversation)),
      facts(bot, agent, identifier(chat), identifier(thread),
        parent ? h('a', { href: `#/conversations/${parent}` }, t(`A task of conversation ${parent}`, `会话 ${parent} 的任务`)) : '')),
    h('div', 'row', bot === 'web' && h('a', { href: `#/chat/${chat}` }, t('Open the chat', '打开聊天')), running && stopper));
}
