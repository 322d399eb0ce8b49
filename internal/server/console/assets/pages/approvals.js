// What waits for a decision: tool calls, and people who want to be let in.

import { get, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { ago } from '../lib/format.js';
import { t } from '../lib/language.js';
import { button, select } from '../parts/controls.js';
import { filters } from '../parts/filters.js';
import { empty, facts, heading, verbatim } from '../parts/layout.js';
import { conversationLink, identifier } from '../parts/names.js';
import { region } from '../parts/region.js';
import { table } from '../parts/table.js';
import { toast } from '../parts/toast.js';

/** @import { Admission, Approval } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function approvalsPage(visit) {
  const { signal, query } = visit;
  const calls = region({
    signal,
    poll: 2000,
    load: () => get('approvals'),
    show: ({ items }, refresh) => (items.length
      ? items.map((approval) => showCall(approval, refresh))
      : h('div', 'panel', empty(t('No tool call is waiting', '没有待审批的工具调用')))),
  });
  const people = region({
    signal,
    poll: 5000,
    load: () => get('admissions', { standing: query.get('standing'), limit: 200 }),
    show: ({ items }, refresh) => h('div', 'panel', items.length
      ? showPeople(items, refresh)
      : empty(t('Nobody', '暂无'), t('Whoever writes to a bot and is not in allow_users can be admitted here.', '不在 allow_users 中的人给机器人发消息后，可在这里放行。'))),
  });
  const standing = select(t('Standing', '状态'),
    [['', t('Waiting', '等待中')], ['admitted', t('Admitted', '已放行')], ['declined', t('Declined', '已拒绝')]], query.get('standing'));
  return [
    heading(t('Approvals', '审批'), t('Tool calls and people that wait for a decision.', '等待决定的工具调用和用户。')),
    calls.element,
    h('div', 'row spread', h('h2', '', t('People', '用户')), filters(visit, people.refresh, { standing })),
    people.element,
  ];
}

/**
 * @param {Approval} approval
 * @param {() => Promise<void>} refresh
 */
function showCall(approval, refresh) {
  const { id, tool, bot, requester, conversation, expires_at, deny_only } = approval;
  const decide = (/** @type {boolean} */ approve) => async () => {
    await post('approvals/{id}', { id }, { approve }).finally(refresh);
    toast(approve ? t('Approved.', '已批准。') : t('Denied.', '已拒绝。'));
  };
  return h('article', 'panel padded stack request',
    h('div', 'row spread',
      h('h2', '', h('code', 'name', tool)),
      facts(bot, [t('for ', '请求人 '), identifier(requester)], [t('expires ', '过期时间：'), ago(expires_at)], conversationLink(conversation))),
    verbatim(approval.arguments),
    deny_only && facts(t('Only the person who asked can confirm this, in their chat. You can deny it.', '只有提问者本人才能在聊天中确认。你可以拒绝。')),
    h('div', 'row', !deny_only && button(t('Approve', '批准'), decide(true), 'primary'), button(t('Deny', '拒绝'), decide(false))));
}

/**
 * @param {Admission[]} people
 * @param {() => Promise<void>} refresh
 */
function showPeople(people, refresh) {
  /**
   * @param {Admission} admission
   * @param {boolean} admit
   */
  const decide = ({ bot, person }, admit) => async () => {
    await post('admissions', {}, { bot, person, admit }).finally(refresh);
    toast(admit ? t('Admitted.', '已放行。') : t('Declined.', '已拒绝。'));
  };
  return table(people, [
    [t('Person', '用户'), (row) => h('div', 'row', row.name && h('strong', '', row.name), h('code', '', row.person)), 'wide'],
    [t('Bot', '机器人'), (row) => row.bot],
    [t('Last refused', '最近被拒'), (row) => row.refused_at && ago(row.refused_at)],
    [t('Action', '操作'), (row) => h('div', 'row',
      row.standing !== 'admitted' && button(t('Admit', '放行'), decide(row, true), 'small primary'),
      row.standing !== 'declined' && button(t('Decline', '拒绝'), decide(row, false), 'small')), 'actions'],
  ]);
}
