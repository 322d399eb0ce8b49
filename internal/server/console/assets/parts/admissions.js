// The people whom the configuration does not list: those who wait, those who were let in, and those who are kept out.

import { get, post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { ago } from '../lib/format.js';
import { t } from '../lib/language.js';
import { confirmed } from './controls.js';
import { decidedRows, decision } from './decided.js';
import { filters } from './filters.js';
import { guardedButton } from './guarded.js';
import { empty, facts, panel } from './layout.js';
import { identifier, who } from './names.js';
import { region } from './region.js';
import { table } from './table.js';

/** @import { Admission } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */
/** @import { Decidable } from './decided.js' */

const mostPerBot = 200;

/** @param {Admission} admission */
const keyOf = ({ standing, bot, person }) => `${standing} ${bot} ${person}`;

/** @param {Visit} visit */
export function admissions(visit) {
  const { signal, query } = visit;
  const decided = { stranger: decidedRows(keyOf), admitted: decidedRows(keyOf), declined: decidedRows(keyOf) };
  const lists = region({
    signal,
    poll: 5000,
    load: () => Promise.all([load('stranger'), load('admitted'), load('declined')]),
    show: ([strangers, admitted, declined]) => [
      panel(t('Waiting to be let in', '等待放行'), strangers.length > 0
        ? showPeople(strangers, actions)
        : empty(t('Nobody', '暂无'), t('Whoever writes to a bot and is not in allow_users can be admitted here.', '不在 allow_users 中的人给机器人发消息后，可在这里放行。'))),
      admitted.length > 0 && panel(t('Let in', '已放行的用户'), showPeople(admitted, actions)),
      declined.length > 0 && panel(t('Kept out', '已被拒绝'), showPeople(declined, actions)),
    ],
  });

  /** @param {Admission['standing']} standing */
  async function load(standing) {
    const { items } = await get('admissions', { standing, q: query.get('q'), limit: mostPerBot });
    return decided[standing].merge(items);
  }

  /**
   * @param {Admission} row
   * @param {boolean} admit
   * @param {string} outcome
   */
  async function decide(row, admit, outcome) {
    const { bot, person, standing } = row;
    decided[admit ? 'admitted' : 'declined'].clear(); // the person's new row there must not show an earlier decision
    await decided[standing].decide(row, outcome, () => post('admissions', {}, { bot, person, admit })).finally(lists.refresh);
  }

  /** @param {Admission} row */
  async function revoke(row) {
    const name = row.name ?? row.person;
    const question = t(`Revoke the access of ${name}?`, `撤销 ${name} 的使用权限？`);
    const consequence = t(`${row.bot} stops answering them, and their open turns end. You can admit them again.`, `${row.bot} 将不再回答此人，其进行中的轮次也会结束。之后可以重新放行。`);
    if (await confirmed(question, consequence, t('Revoke access', '撤销权限'))) await decide(row, false, t('Access revoked', '已撤销权限'));
  }

  /** @param {Decidable<Admission>} row */
  function actions(row) {
    if (row.decision) return decision(row.decision);
    const key = keyOf(row);
    if (row.standing === 'admitted') return guardedButton(`revoke ${key}`, t('Revoke access', '撤销权限'), () => revoke(row), 'small');
    const waits = row.standing === 'stranger';
    return [
      guardedButton(`admit ${key}`, t('Admit', '放行'), () => decide(row, true, t('Admitted', '已放行')), waits ? 'small primary' : 'small'),
      waits && guardedButton(`decline ${key}`, t('Decline', '拒绝'), () => decide(row, false, t('Declined', '已拒绝')), 'small'),
    ];
  }

  function search() {
    for (const rows of Object.values(decided)) rows.clear();
    return lists.refresh();
  }

  const label = t('Find a person', '查找用户');
  const q = h('input', { type: 'search', value: query.get('q') ?? '', maxlength: 200, 'aria-label': label, placeholder: label });
  return [h('div', 'row spread', h('h2', '', t('People', '用户')), filters(visit, search, { q })), lists.element];
}

/**
 * @param {Decidable<Admission>[]} people All of one standing.
 * @param {(row: Decidable<Admission>) => import('../lib/dom.js').Child} actions
 */
function showPeople(people, actions) {
  return [
    table(people, [
      [t('Person', '用户'), (row) => h('div', 'row', row.name && h('strong', '', row.name), facts(identifier(row.person))), 'wide'],
      [t('Bot', '机器人'), (row) => row.bot],
      people[0]?.standing === 'stranger'
        ? [t('Last refused', '最近被拒'), (row) => row.refused_at && ago(row.refused_at)]
        : [t('Decided by', '决定人'), (row) => row.decided_by && who({ id: row.decided_by, name: row.decided_by_name })],
      [t('Action', '操作'), (row) => h('div', 'row decides', actions(row)), 'actions'],
    ]),
    people.length >= mostPerBot && h('p', 'padded facts', t('There may be more. Search to find them.', '可能还有更多，请通过搜索查找。')),
  ];
}
