// One conversation: its turns, and what an operator can do to it.

import { get, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { currentView } from '../lib/history.js';
import { t } from '../lib/language.js';
import { withQuery } from '../lib/route.js';
import { button, confirmed } from '../parts/controls.js';
import { guardedButton } from '../parts/guarded.js';
import { leftNotice, markHit } from '../parts/hit.js';
import { icon } from '../parts/icon.js';
import { empty, facts } from '../parts/layout.js';
import { activity, chatName, identifier } from '../parts/names.js';
import { paged } from '../parts/paged.js';
import { region } from '../parts/region.js';
import { showTasks } from '../parts/tasks.js';
import { toast } from '../parts/toast.js';
import { showTurn } from '../parts/turn.js';

/** @import { Conversation, Transcript, Turn } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function conversationPage({ id, query, signal }) {
  const view = currentView();
  const hit = Number(query.get('at'));
  /** The entry around which the latest turns that are shown lie, or zero to show those of the current branch. */
  let around = hit;
  let seeksHit = view.scroll === undefined;
  const timeline = paged({
    signal,
    backwards: true,
    more: t('Show earlier turns', '显示更早的轮次'),
    load: (cursor) => get('conversations/{id}/transcript', { id, at: around, cursor, limit: 20 }),
    show: (turns, more, _, latest) => [
      more,
      turns.map((turn) => showOne(turn, latest)),
      Boolean(latest.later ?? latest.left_by) && h('div', 'row more',
        latest.later ? button(t('Show later turns', '显示更晚的轮次'), () => showLater(latest)) : '',
        h('a', { href: `#/conversations/${id}`, class: 'button' }, t('Go to the latest turn', '跳到最新一轮'))),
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

  /**
   * @param {Turn} turn
   * @param {Transcript} latest
   */
  function showOne(turn, latest) {
    const element = showTurn(turn, turn.outcome && actions(turn, latest));
    if (hit < turn.id || hit > turn.last_entry) return element;
    const target = markHit(element, hit, query.get('q'));
    if (seeksHit) {
      requestAnimationFrame(() => {
        if (!target.isConnected) return; // a redraw has replaced it, and scrolls in its turn
        seeksHit = false;
        target.scrollIntoView({ block: 'center' });
      });
    }
    return [latest.left_by && leftNotice(latest.left_by), element];
  }

  /**
   * @param {Transcript} latest
   * @returns {Promise<void>}
   */
  function showLater(latest) {
    around = latest.later ?? around;
    view.pages++; // the turns that are shown now move to an earlier page
    return timeline.refresh();
  }

  /**
   * Forks or undoes, and shows the result. The server refuses if the conversation has changed since it was shown.
   * @param {'fork' | 'truncate'} kind
   * @param {number} after
   * @param {Transcript} seen
   */
  async function jump(kind, after, seen) {
    await post(`conversations/{id}/${kind}`, { id }, { after, last_entry: seen.last_entry }).finally(summary.refresh);
    toast(kind === 'fork' ? t('Forked.', '已分叉。') : t('Undone.', '已撤销。'));
    if (hit) location.hash = `#/conversations/${id}`;
  }

  /** @param {number} turn */
  async function stop(turn) {
    const { stopped } = await post('conversations/{id}/stop', { id, turn }, undefined);
    toast(stopped ? t('Stopped.', '已停止。') : t('That turn had already ended.', '这一轮已经结束。'));
    await summary.refresh();
  }

  /**
   * @param {Turn} turn
   * @param {Transcript} seen
   */
  async function fork(turn, seen) {
    const consequence = t('The conversation goes on from here in a new branch. /resume in the chat returns to the present one.',
      '会话将从这里在新分支上继续。在聊天中发送 /resume 可回到当前分支。');
    if (await confirmed(t('Fork after this turn?', '从这一轮之后分叉？'), consequence, t('Fork', '分叉'))) await jump('fork', turn.last_entry, seen);
  }

  /**
   * @param {Turn} turn
   * @param {Transcript} seen
   */
  async function undo(turn, seen) {
    const question = turn.last_entry === seen.last_entry ? t('Undo this turn?', '撤销这一轮？') : t('Undo this turn and all later ones?', '撤销这一轮及之后的所有轮次？');
    const consequence = t('The model forgets what was said. The chat still shows it, and what tools did stays done.',
      '模型会忘记这些内容。聊天中的消息仍然保留，工具已做的操作不会回滚。');
    if (await confirmed(question, consequence, t('Undo', '撤销'))) await jump('truncate', turn.id - 1, seen);
  }

  /**
   * @param {Turn} turn
   * @param {Transcript} seen
   */
  function actions(turn, seen) {
    return [
      guardedButton(`fork-${turn.id}`, t('Fork', '分叉'), () => fork(turn, seen), 'quiet small'),
      !seen.left_by && guardedButton(`undo-${turn.id}`, t('Undo', '撤销'), () => undo(turn, seen), 'quiet small'),
    ];
  }

  return [
    h('div', 'row', backLink(view.from)),
    h('h1', { class: 'unseen', tabindex: -1 }, t(`Conversation ${id}`, `会话 ${id}`)),
    summary.element,
    tasks.element,
    timeline.element,
  ];
}

/**
 * Leads to the list of conversations. If the reader came from there, it goes back, so that the list is as they left it.
 * @param {Visit} [from]
 */
function backLink(from) {
  const fromList = from?.name === 'conversations' && !from.id;
  const href = withQuery('#/conversations', fromList ? Object.fromEntries(from.query) : {});
  const link = h('a', { href, class: 'row back' }, icon('back'), t('Conversations', '会话'));
  link.addEventListener('click', (event) => {
    if (!fromList || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.back();
  });
  return link;
}

/**
 * @param {Conversation} conversation
 * @param {(turn: number) => Promise<void>} stop
 */
function showSummary(conversation, stop) {
  const { bot, chat, agent, thread, turn, parent } = conversation;
  const stopper = turn ? guardedButton(`stop-${turn}`, t('Stop', '停止'), () => stop(turn), 'danger') : undefined;
  return h('header', 'heading',
    h('div', '',
      h('div', 'row', h('h2', 'title', chatName(conversation)), activity(conversation)),
      facts(bot, agent, identifier(chat), identifier(thread),
        parent ? h('a', { href: `#/conversations/${parent}` }, t(`A task of conversation ${parent}`, `会话 ${parent} 的任务`)) : '')),
    h('div', 'row', bot === 'web' && h('a', { href: `#/chat/${chat}` }, t('Open the chat', '打开聊天')), stopper));
}
