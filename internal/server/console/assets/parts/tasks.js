// The tasks that a conversation has started, with what each cost.

import { h } from '../lib/dom.js';
import { count, duration, money } from '../lib/format.js';
import { t } from '../lib/language.js';
import { reason } from '../lib/reasons.js';
import { badge, facts } from './layout.js';
import { table } from './table.js';

/** @import { Task } from '../../schema.js' */

/** @param {Task[]} tasks */
export function showTasks(tasks) {
  return table(tasks, [
    [t('Task', '任务'), name, 'wide'],
    [t('State', '状态'), state],
    [t('Took', '用时'), took, 'number'],
    [t('Tokens', 'Token'), ({ usage }) => count((usage.input ?? 0) + (usage.output ?? 0)), 'number'],
    [t('Cost', '费用'), (task) => money(task.cost), 'number'],
  ]);
}

/** @param {Task} task */
function name({ id, title, agent, background }) {
  return h('div', 'row',
    h('a', { href: `#/conversations/${id}` }, title),
    facts(`#${id}`, agent, background && t('In the background', '后台')));
}

/** @param {Task} task */
function state({ outcome }) {
  if (!outcome) return badge(t('Working', '进行中'), 'accent');
  if (outcome === 'answered') return badge(t('Done', '完成'), 'good');
  return badge(reason(outcome)[0], outcome === 'stopped' ? '' : 'bad');
}

/** @param {Task} task */
const took = ({ started_at, ended_at }) => (ended_at ? duration((Date.parse(ended_at) - Date.parse(started_at)) / 1000) : '–');
