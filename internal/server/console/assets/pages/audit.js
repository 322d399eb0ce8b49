import { action } from '../lib/actions.js';
import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { moment } from '../lib/format.js';
import { t } from '../lib/language.js';
import { filters, recordControls, recordQuery } from '../parts/filters.js';
import { badge, empty, heading } from '../parts/layout.js';
import { chatLink, who } from '../parts/names.js';
import { paged } from '../parts/paged.js';
import { table } from '../parts/table.js';

/** @import { Audit } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function auditPage(visit) {
  const { signal, query } = visit;
  const log = paged({
    signal,
    poll: 10_000,
    more: t('Show more', '显示更多'),
    load: (cursor) => get('audit', { ...recordQuery(query), cursor }),
    show: (rows, more) => [
      h('div', 'panel', rows.length === 0 ? empty(t('No such record', '没有这样的记录')) : table(rows, [
        [t('When', '时间'), (row) => moment(row.at)],
        [t('What', '操作'), what, 'wide'],
        [t('Who', '操作人'), ({ person, name }) => person && who({ id: person, name })],
        [t('Bot', '机器人'), (row) => row.bot],
        [t('Chat', '聊天'), chatLink],
      ])),
      more,
    ],
  });
  return [
    heading(t('Audit log', '审计日志'), t('Who did, decided or read what, newest first.', '谁做了什么、决定了什么、查看了什么，最新的在前。')),
    filters(visit, log.refresh, recordControls(query)),
    log.element,
  ];
}

/** @param {Audit} row */
function what(row) {
  const [title, tone] = action(row.action);
  return [h('div', 'row', h('span', { title: row.action }, badge(title, tone)), subject(row)), row.detail && h('div', 'plain facts', row.detail)];
}

/**
 * A subject that is the row's own chat is left to that column.
 * @param {Audit} row
 */
function subject({ subject: id = '', subject_name: name, chat }) {
  if (id === chat) return undefined;
  return name ? who({ id, name }) : id;
}
