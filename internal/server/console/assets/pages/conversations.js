import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { ago } from '../lib/format.js';
import { t } from '../lib/language.js';
import { withQuery } from '../lib/route.js';
import { may } from '../lib/session.js';
import { every } from '../lib/timing.js';
import { botSelect, filters } from '../parts/filters.js';
import { badge, empty, facts, heading, notice } from '../parts/layout.js';
import { activity, chatName, who } from '../parts/names.js';
import { paged } from '../parts/paged.js';

/** @import { Conversation } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function conversationsPage(visit) {
  const { signal, query } = visit;
  let namesPending = false;
  const list = paged({
    signal,
    more: t('Show more', '显示更多'),
    load: (cursor) => get('conversations', { q: query.get('q')?.trim(), bot: query.get('bot'), cursor }),
    show(rows, more, _, first) {
      namesPending = Boolean(first.names_pending);
      return [
        namesPending && notice('', t('Some names are still being looked up, so more may be found.', '仍在查询部分名称，稍后可能找到更多结果。')),
        h('div', 'panel', rows.length ? h('ul', 'entries', rows.map((row) => entry(row, query.get('q')?.trim()))) : nothing(query.size > 0)),
        more,
      ];
    },
  });
  void every(5000, signal, async () => (query.has('q') && !namesPending) || list.update()); // a search is too costly to repeat
  const q = h('input', {
    type: 'search', value: query.get('q') ?? '', maxlength: 200,
    'aria-label': t('Search', '搜索'), placeholder: t('Search words, or the name of a person or group', '搜索内容，或用户、群的名称'),
  });
  return [
    heading(t('Conversations', '会话'), t('Every chat and topic, the most recently active first.', '所有聊天和话题，按最近活动排序。')),
    filters(visit, list.refresh, { q, bot: botSelect(query.get('bot')) }),
    list.element,
  ];
}

/**
 * @param {Conversation} conversation
 * @param {string} [words] What was searched for.
 */
function entry(conversation, words) {
  const { id, bot, thread, parent, sender, title, match, match_entry, active_at } = conversation;
  return h('li', '', h('a', { href: withQuery(`#/conversations/${id}`, { at: match_entry, q: match && words }) },
    h('div', 'row spread dated',
      h('div', 'row',
        h('strong', '', chatName(conversation)),
        facts(bot === 'web' ? conversation.agent : bot, thread && t('topic', '话题'), bot !== 'web' && sender && !(conversation.direct && sender.name) && who(sender)),
        Boolean(parent) && badge(t('Task', '任务')),
        activity(conversation)),
      facts(ago(active_at))),
    h('div', 'clamped muted', match ?? title)));
}

/** @param {boolean} filtered */
function nothing(filtered) {
  return filtered
    ? empty(t('Nothing matches', '没有匹配的会话'), t('An ignored message starts no conversation: look under Not answered.', '被忽略的消息不会产生会话，请查看“未回复”。'))
    : empty(t('No conversations yet', '还没有会话'), may('chat') && h('a', { href: '#/chat' }, t('Start a chat', '开始聊天')));
}
