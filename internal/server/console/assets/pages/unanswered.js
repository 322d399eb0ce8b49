// Why the bot did not answer: messages that got no reply, and replies that never arrived.

import { get, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { ago } from '../lib/format.js';
import { t } from '../lib/language.js';
import { reason, reasons } from '../lib/reasons.js';
import { select, tabs } from '../parts/controls.js';
import { decidedRows, decision } from '../parts/decided.js';
import { filters, recordControls, recordQuery } from '../parts/filters.js';
import { guardedButton } from '../parts/guarded.js';
import { badge, empty, facts, heading } from '../parts/layout.js';
import { conversationLink, who } from '../parts/names.js';
import { paged } from '../parts/paged.js';
import { table } from '../parts/table.js';

/** @import { Unanswered, Undelivered } from '../../schema.js' */
/** @import { Decidable } from '../parts/decided.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function unansweredPage(visit) {
  const ofReplies = visit.query.get('view') === 'replies';
  return [
    heading(t('Not answered', '未回复'), t('Why the bot did not answer, message by message.', '逐条说明机器人为什么没有回答。')),
    tabs([
      ['#/unanswered', t('Messages', '消息'), !ofReplies],
      ['#/unanswered?view=replies', t('Undelivered replies', '未送达的回复'), ofReplies],
    ]),
    ofReplies ? replies(visit) : messages(visit),
  ];
}

/** @param {Visit} visit */
function messages(visit) {
  const { signal, query } = visit;
  const list = paged({
    signal,
    poll: 5000,
    more: t('Show more', '显示更多'),
    load: (cursor) => get('unanswered', { ...recordQuery(query), reason: query.get('reason'), cursor }),
    show: (rows, more) => [
      h('div', 'panel', rows.length === 0
        ? empty(t('No such message', '没有这样的消息'),
          t('A message that is neither here nor in a conversation never reached gatewayd. Check the bot’s health and its event subscriptions.',
            '如果消息既不在这里也不在会话中，说明它没有到达 gatewayd。请检查机器人的状态和事件订阅。'))
        : table(rows, [
          [t('When', '时间'), (row) => ago(row.at)],
          [t('Reason', '原因'), explain, 'wide'],
          [t('From', '发送者'), ({ sender }) => who(sender)],
          [t('Bot', '机器人'), (row) => row.bot],
          [t('Chat', '聊天'), place],
        ])),
      more,
    ],
  });
  /** @type {[string, string][]} */
  const choices = Object.entries(reasons()).map(([code, [title]]) => [code, title]);
  return [
    filters(visit, list.refresh, {
      reason: select(t('Reason', '原因'), [['', t('Any reason', '全部原因')], ...choices], query.get('reason')),
      ...recordControls(query),
    }),
    list.element,
  ];
}

/** @param {Unanswered | Undelivered} row */
function place({ chat, chat_name, direct, conversation }) {
  const name = direct ? t('Direct chat', '单聊') : chat_name;
  return conversationLink(conversation, name) ?? who({ id: chat, name });
}

/** @param {Unanswered} message */
function explain(message) {
  const [title, explanation] = reason(message.reason);
  const tone = /** @type {const} */ ({ ignored: '', cancelled: '', refused: 'attention', done: 'bad' })[message.state];
  return [h('div', 'row', badge(title, message.reason === 'stopped' ? '' : tone), facts(explanation)), message.text && h('div', 'clamped said', message.text)];
}

/** @param {Visit} visit */
function replies(visit) {
  const decided = decidedRows((/** @type {Undelivered} */ reply) => reply.id);
  const list = paged({
    signal: visit.signal,
    decided,
    poll: 5000,
    more: t('Show more', '显示更多'),
    load: (cursor) => get('undelivered', { ...recordQuery(visit.query), cursor }),
    show: (rows, more, refresh) => [
      h('div', 'panel', rows.length === 0
        ? empty(t('No reply was given up', '没有未送达的回复'))
        : table(rows, [
          [t('When', '时间'), (row) => ago(row.failed_at)],
          [t('Reply', '回复'), (row) => [h('div', 'clamped', row.text), h('p', 'facts toned bad', row.error)], 'wide'],
          [t('For', '接收人'), ({ recipient }) => recipient && who(recipient)],
          [t('Bot', '机器人'), (row) => row.bot],
          [t('Chat', '聊天'), place],
          [t('Action', '操作'), (row) => replyActions(row, decided, refresh), 'actions'],
        ])),
      more,
    ],
  });
  function filter() {
    decided.clear();
    return list.refresh();
  }
  return [filters(visit, filter, recordControls(visit.query)), list.element];
}

/**
 * @param {Decidable<Undelivered>} reply
 * @param {ReturnType<typeof decidedRows<Undelivered>>} decided
 * @param {() => Promise<void>} refresh
 */
function replyActions(reply, decided, refresh) {
  if (reply.decision) return decision(reply.decision);
  const { id } = reply;
  const resend = () => decided.decide(reply, t('Queued again', '已重新排队'), () => post('undelivered/{id}/resend', { id }, undefined));
  const dismiss = () => decided.decide(reply, t('Dismissed', '已忽略'), () => post('undelivered/{id}/dismiss', { id }, undefined));
  return h('div', 'row',
    !reply.damaged && guardedButton(`resend-${id}`, t('Send again', '重新发送'), () => resend().finally(refresh), 'small'),
    guardedButton(`dismiss-${id}`, t('Dismiss', '忽略'), () => dismiss().finally(refresh), 'small quiet'));
}
