// What waits for a decision: tool calls, and people who want to be let in.

import { get, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { ago } from '../lib/format.js';
import { t } from '../lib/language.js';
import { admissions } from '../parts/admissions.js';
import { decidedRows, decision } from '../parts/decided.js';
import { guardedButton } from '../parts/guarded.js';
import { empty, facts, heading, verbatim } from '../parts/layout.js';
import { chatLink, who } from '../parts/names.js';
import { region } from '../parts/region.js';

/** @import { Approval } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */
/** @import { Decidable } from '../parts/decided.js' */

/** @param {Visit} visit */
export function approvalsPage(visit) {
  const decided = decidedRows((/** @type {Approval} */ approval) => approval.id);
  const calls = region({
    signal: visit.signal,
    poll: 2000,
    load: async () => decided.merge((await get('approvals')).items),
    show: (approvals) => (approvals.length
      ? approvals.map((approval) => showCall(approval, (approve) => decide(approval, approve)))
      : h('div', 'panel', empty(t('No tool call is waiting', '没有待审批的工具调用')))),
  });

  /**
   * @param {Approval} approval
   * @param {boolean} approve
   * @returns {Promise<void>}
   */
  function decide(approval, approve) {
    const outcome = approve ? t('Approved', '已批准') : t('Denied', '已拒绝');
    return decided.decide(approval, outcome, () => post('approvals/{id}', { id: approval.id }, { approve })).finally(calls.refresh);
  }

  return [
    heading(t('Approvals', '审批'), t('Tool calls and people that wait for a decision.', '等待决定的工具调用和用户。')),
    calls.element,
    admissions(visit),
  ];
}

/**
 * @param {Decidable<Approval>} approval
 * @param {(approve: boolean) => Promise<void>} decide
 */
function showCall(approval, decide) {
  const { id, tool, bot, requester, requester_name, expires_at, deny_only } = approval;
  const chat = chatLink(approval.direct ? { ...approval, chat_name: undefined } : approval); // a direct chat's name would repeat the requester's
  return h('article', `panel padded stack request ${approval.decision ? 'decided' : ''}`,
    h('div', 'row spread',
      h('h2', '', h('code', 'name', tool)),
      facts(bot, [t('for ', '请求人 '), who({ id: requester, name: requester_name })], chat, [t('expires ', '过期时间：'), ago(expires_at)])),
    verbatim(approval.arguments),
    deny_only && facts(t('Only the person who asked can confirm this, in their chat. You can deny it.', '只有提问者本人才能在聊天中确认。你可以拒绝。')),
    h('div', 'row', approval.decision ? decision(approval.decision) : [
      !deny_only && guardedButton(`approve-${id}`, t('Approve', '批准'), () => decide(true), 'primary'),
      guardedButton(`deny-${id}`, t('Deny', '拒绝'), () => decide(false)),
    ]));
}
