import { address, get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { compact, count, money } from '../lib/format.js';
import { t } from '../lib/language.js';
import { barChart } from '../parts/chart.js';
import { button, select } from '../parts/controls.js';
import { botSelect, filters } from '../parts/filters.js';
import { empty, facts, figure, heading, panel } from '../parts/layout.js';
import { who } from '../parts/names.js';
import { periodControls, periodParameters, periodText } from '../parts/period.js';
import { region } from '../parts/region.js';
import { table } from '../parts/table.js';

/** @import { Spending, UsageReport, UsageRow } from '../../schema.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Query, Visit } from '../lib/route.js' */

const dayLength = 86_400_000;
const maxChartDays = 400;
/** How many rows are shown at first, and how many each press of "Show more" adds. */
const rowStep = 100;

/** @param {Visit} visit */
export function usagePage(visit) {
  const { signal, query } = visit;
  let wanted = rowStep;
  const report = region({
    signal,
    poll: 30_000,
    async load() {
      const by = query.get('by') ?? 'day';
      const parameters = { by, ...periodParameters(query), bot: query.get('bot'), q: query.get('q')?.trim() };
      return { parameters, usage: await loadRows(parameters, isByTime(by) ? Infinity : wanted) };
    },
    show({ parameters, usage }, refresh) {
      if (usage.rows === 0) {
        return h('div', 'panel', empty(parameters.q ? t('Nothing matches', '没有匹配的结果') : t('No model was called in this period', '这段时间没有模型调用')));
      }
      const more = button(t('Show more', '显示更多'), () => {
        wanted += rowStep;
        return refresh();
      }, 'more');
      more.id = 'more';
      return [
        totals(usage.total),
        parameters.by === 'day' && chart(usage),
        summary(usage, parameters),
        h('div', 'panel', showRows(isByTime(parameters.by) ? usage.items.toReversed() : usage.items, parameters.by)),
        usage.next && more,
      ];
    },
  });
  const { by, q } = groupAndSearch(query);
  return [
    heading(t('Usage', '用量'), t('Model calls, their tokens and their cost.', '模型调用及其 token 和费用。')),
    filters(visit, report.refresh, { by, ...periodControls(query), bot: botSelect(query.get('bot')), q }),
    report.element,
  ];
}

/** @returns {Record<string, string>} */
const groups = () => ({
  day: t('Day', '日期'), month: t('Month', '月份'), person: t('Person', '用户'), department: t('Department', '部门'),
  model: t('Model', '模型'), agent: t('Agent', '智能体'), bot: t('Bot', '机器人'),
});

/** @param {string} by */
const isByTime = (by) => by === 'day' || by === 'month';

/**
 * The choice of a group, and the search box. Days and months have no names, so a
 * search among them goes to people instead, and choosing them clears the search.
 * @param {URLSearchParams} query
 */
function groupAndSearch(query) {
  const by = select(t('Group by', '分组'),
    Object.entries(groups()).map(([group, title]) => [group, t(`By ${title.toLowerCase()}`, `按${title}`)]), query.get('by'));
  const label = t('Search names and ids', '搜索姓名、名称或 ID');
  const q = h('input', { type: 'search', value: query.get('q') ?? '', maxlength: 200, 'aria-label': label, placeholder: label });
  q.addEventListener('input', () => {
    if (!isByTime(by.value)) return;
    by.value = 'person';
    query.set('by', by.value);
  });
  by.addEventListener('input', () => {
    if (!isByTime(by.value)) return;
    q.value = '';
    query.delete('q');
  });
  return { by, q };
}

/**
 * Fetches a report's first rows, in as few pages as the API allows.
 * @param {Query} parameters
 * @param {number} wanted
 */
async function loadRows(parameters, wanted) {
  const maxPage = 1000;
  let usage = await get('usage', { ...parameters, limit: Math.min(wanted, maxPage) });
  while (usage.next && usage.items.length < wanted) {
    const page = await get('usage', { ...parameters, limit: Math.min(wanted - usage.items.length, maxPage), cursor: usage.next });
    usage = { ...page, items: [...usage.items, ...page.items] };
  }
  return usage;
}

/** @param {Spending} total */
function totals({ requests, input, cached, output, cost }) {
  const cachedShare = Math.round((100 * cached) / (input || 1));
  return h('dl', 'figures',
    figure(t('Model calls', '模型调用'), count(requests)),
    figure(t('Input tokens', '输入 token'), compact(input), t(`${cachedShare}% cached`, `缓存命中 ${cachedShare}%`)),
    figure(t('Output tokens', '输出 token'), compact(output)),
    figure(t('Cost', '费用'), money(cost), !cost && t('No prices are configured', '未配置价格')));
}

/**
 * Says what the table covers, beside the link to all of it as a file.
 * @param {UsageReport} usage
 * @param {Query} parameters
 */
function summary(usage, parameters) {
  const shown = count(usage.items.length);
  return h('div', 'row spread',
    facts(periodText(usage), usage.next && t(`The first ${shown} of ${count(usage.rows)} rows`, `共 ${count(usage.rows)} 行，显示前 ${shown} 行`)),
    h('a', { class: 'button', href: address('usage', { ...parameters, format: 'csv' }), download: '' }, t('Download CSV', '下载 CSV')));
}

/**
 * Has a bar for every day of the period, used or not. A period that is too long for that has no chart.
 * @param {UsageReport} usage
 */
function chart({ items, from, to }) {
  const first = Date.parse(from);
  const last = Date.parse(to);
  if (last - first >= maxChartDays * dayLength) return undefined;
  const byDay = new Map(items.map((row) => [Date.parse(row.key), row]));
  const bars = [];
  for (let day = first; day <= last; day += dayLength) {
    const { input = 0, output = 0 } = byDay.get(day) ?? {};
    bars.push({ label: new Date(day).toISOString().slice(5, 10), values: [input, output] });
  }
  return panel(t('Tokens by day', '每日 token'), barChart([[t('Input', '输入'), 'second'], [t('Output', '输出'), 'first']], bars));
}

/**
 * @param {UsageRow[]} rows
 * @param {string} by
 */
function showRows(rows, by) {
  return table(rows, [
    [groups()[by] ?? by, (row) => h('div', 'row', rowTitle(row, by), facts(row.department, row.bot)), 'wide'],
    [t('Calls', '调用'), (row) => count(row.requests), 'number'],
    [t('Input', '输入'), (row) => count(row.input), 'number'],
    [t('Cached', '缓存'), (row) => count(row.cached), 'number'],
    [t('Output', '输出'), (row) => count(row.output), 'number'],
    [t('Cost', '费用'), (row) => money(row.cost), 'number'],
  ]);
}

/**
 * @param {UsageRow} row
 * @param {string} by
 * @returns {Child}
 */
function rowTitle({ key, name }, by) {
  if (key) return by === 'person' ? who({ id: key, name }) : key;
  return h('span', 'muted', by === 'person' ? t('Erased people', '已删除数据的用户') : t('No department', '无部门'));
}
