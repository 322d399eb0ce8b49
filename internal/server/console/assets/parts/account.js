// The foot of the menu: who is logged in, and as what.

import { h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { currentSession } from '../lib/session.js';

/** @import { Assignment } from '../../schema.js' */

export function account() {
  const session = currentSession();
  if (!session) return undefined;
  return h('div', 'account',
    h('strong', { title: session.person }, session.name ?? session.person),
    session.roles.map((assignment) => h('span', 'muted', describeRole(assignment))));
}

/** @param {Assignment} assignment */
function describeRole({ role, bots }) {
  const name = {
    viewer: t('Viewer', '查看者'), sender: t('Sender', '发送者'), operator: t('Operator', '操作员'), admin: t('Admin', '管理员'),
  }[role];
  return bots ? `${name} · ${bots.join(', ')}` : name;
}
