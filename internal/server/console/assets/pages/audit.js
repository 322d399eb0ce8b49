import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { moment } from '../lib/format.js';
import { t } from '../lib/language.js';
import { badge, empty, heading } from '../parts/layout.js';
import { conversationLink, identifier } from '../parts/names.js';
import { paged } from '../parts/paged.js';
import { table } from '../parts/table.js';

/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function auditPage({ signal }) {
  const log = paged({
    signal,
    poll: 10_000,
    more: t('Show more', '显示更多'),
    load: (cursor) => get('audit', { cursor }),
    show: (rows, more) => [
      h('div', 'panel', rows.length === 0 ? empty(t('Nothing is recorded yet', '还没有记录')) : table(rows, [
        [t('When', '时间'), (row) => moment(row.at)],
        [t('What', '操作'), (row) => [h('div', 'row', badge(row.action), row.subject), row.detail && h('div', 'plain facts', row.detail)], 'wide'],
        [t('Who', '操作人'), (row) => [row.name && h('div', '', row.name), identifier(row.person)]],
        [t('Bot', '机器人'), (row) => row.bot],
        [t('Chat', '聊天'), (row) => conversationLink(row.conversation)],
      ])),
      more,
    ],
  });
  return [heading(t('Audit log', '审计日志'), t('Who did, decided or read what, newest first.', '谁做了什么、决定了什么、查看了什么，最新的在前。')), log.element];
}
