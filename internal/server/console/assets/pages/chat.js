// The web chat. Its address holds the chat's id: an agent's name, a dot and a random name.

import { get, post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { draftOf } from '../lib/drafts.js';
import { count } from '../lib/format.js';
import { languageCode, t } from '../lib/language.js';
import { recall, remember } from '../lib/preferences.js';
import { randomName } from '../lib/random.js';
import { follow } from '../lib/stream.js';
import { composer } from '../parts/composer.js';
import { button, select } from '../parts/controls.js';
import { acceptDrops } from '../parts/files.js';
import { badge, empty, facts, heading, notice } from '../parts/layout.js';
import { loadMessages, messageLog } from '../parts/messages.js';
import { conversationLink } from '../parts/names.js';
import { region } from '../parts/region.js';
import { complain, toast } from '../parts/toast.js';
import { unsentMessages } from '../parts/unsent.js';

/** @import { Agent, ChatMessage, Meter, Page } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {string} chat */
const isChatName = (chat) => /^[a-z0-9_-]+\.[\w-]{1,64}$/.test(chat);

/**
 * @param {string} chat
 * @param {Agent[]} agents
 */
const agentOf = (chat, agents) => agents.find(({ name }) => chat.startsWith(`${name}.`));

/** @param {Agent[]} agents */
const defaultAgent = (agents) => (agents.some(({ name }) => name === 'default') ? 'default' : agents[0]?.name ?? '');

/** @param {Visit} visit */
export function chatPage({ id, signal }) {
  const controls = h('div', 'row');
  const room = region({
    signal,
    async load() {
      const { items: agents } = await get('agents');
      const chat = id || lastChat(agents) || newChat(defaultAgent(agents));
      return { agents, chat, latest: isChatName(chat) ? await loadMessages(chat) : { items: [] } };
    },
    show({ agents, chat, latest }) {
      const agent = agentOf(chat, agents);
      const timeline = h('span');
      fill(controls, timeline, starter(agents, agent?.name ?? defaultAgent(agents)));
      if (!isChatName(chat) || (!agent && !latest.items.length)) {
        return h('div', 'panel', empty(t('There is no chat at this address', '这个地址没有对应的聊天'), t('Check the link, or start a new chat.', '请检查链接，或开始新聊天。')));
      }
      if (agent) remember('chat', chat);
      history.replaceState(null, '', `#/chat/${chat}`);
      return showRoom(chat, agent, latest, signal, (conversation) => fill(timeline, conversationLink(conversation, t('Timeline', '时间线'))));
    },
  });
  return [heading(t('Chat', '聊天'), undefined, controls), room.element];
}

/**
 * Returns the chat that this browser opened last, if it can still be written in.
 * @param {Agent[]} agents
 */
function lastChat(agents) {
  const chat = recall('chat') ?? '';
  return isChatName(chat) && agentOf(chat, agents) ? chat : undefined;
}

/** @param {string} agent */
const newChat = (agent) => `${agent}.${randomName()}`;

/**
 * @param {Agent[]} agents
 * @param {string} current
 */
function starter(agents, current) {
  const agent = select(t('Agent of a new chat', '新聊天的智能体'), agents.map(({ name }) => [name, name]), current);
  return [
    h('a', { href: '#/conversations?bot=web' }, t('Earlier chats', '历史聊天')),
    agents.length > 1 && agent,
    button(t('New chat', '新聊天'), () => location.assign(`#/chat/${newChat(agent.value)}`)),
  ];
}

/**
 * @param {string} chat
 * @param {Agent | undefined} agent Without one, the chat can only be read.
 * @param {Page<ChatMessage>} latest
 * @param {AbortSignal} signal
 * @param {(conversation?: number) => void} found Is told the chat's conversation, which exists from its first message.
 */
function showRoom(chat, agent, latest, signal, found) {
  /**
   * @param {string} action
   * @param {number} [message]
   */
  async function press(action, message) {
    const answer = await post('chats/{id}/presses', { id: chat }, { action, message, language: languageCode() });
    if (answer.toast) toast(answer.toast);
  }

  const draft = draftOf(chat);
  const unsent = unsentMessages({
    chat, draft, signal,
    sent: ({ conversation }) => conversation && found(conversation),
    edit: (message) => input?.takeBack(message),
  });
  const log = messageLog({ chat, latest, welcome: welcome(chat), unsent: unsent.element, signal, press });
  const input = agent && composer(agent, draft, (message) => {
    unsent.add(message);
    log.toEnd();
  });
  const meter = h('span', 'meter');
  const connection = h('span', { role: 'status' });
  const noteArrival = (/** @type {ChatMessage} */ { client_id }) => client_id && unsent.appeared(client_id);
  for (const message of latest.items) noteArrival(message);
  void unsent.sendAll();
  get('conversations', { bot: 'web', chat, limit: 1 }).then(({ items }) => items[0] && found(items[0].id), complain);
  follow(chat, latest.items[0]?.id ?? 0, signal, {
    message(message) {
      log.addNew(message);
      noteArrival(message);
    },
    preview: log.preview,
    reset: log.clear,
    meter: (reading) => fill(meter, showMeter(reading)),
    live(live) {
      if (live && connection.hasChildNodes()) void unsent.sendAll();
      meter.hidden = !live;
      fill(connection, !live && badge(t('Reconnecting…', '正在重连…'), 'attention'));
    },
  });
  const room = h('div', 'panel room',
    log.element,
    input?.element ?? notice('attention', t('This chat’s agent is no longer configured, so the chat can only be read.', '这个聊天的智能体已不在配置中，只能查看。')),
    h('div', 'row spread status', facts(agent && t(`Agent: ${agent.name}`, `智能体：${agent.name}`), agent && t(`Model: ${agent.model}`, `模型：${agent.model}`)), h('div', '', connection, meter)));
  if (input) acceptDrops(room, input.attach);
  return room;
}

/** @param {string} chat */
function welcome(chat) {
  const [agent] = chat.split('.');
  return empty(t(`Talk to ${agent}`, `与 ${agent} 对话`),
    t('It has the same tools and limits here as behind a bot. You can attach, paste or drop files.', '这里的工具和限制与机器人中相同。可以添加、粘贴或拖入文件。'));
}

/** @param {Meter} meter */
function showMeter({ tokens_per_second, active_streams }) {
  const rate = count(Math.round(tokens_per_second));
  return facts(t(`${rate} tokens/s`, `${rate} token/秒`), t(`${active_streams} streaming`, `${active_streams} 个流`));
}
