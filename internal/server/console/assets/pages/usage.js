import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { compact, count, money } from '../lib/format.js';
import { t } from '../lib/language.js';
import { barChart, sum } from '../parts/chart.js';
import { select } from '../parts/controls.js';
import { botSelect, filters } from '../parts/filters.js';
import { empty, facts, figure, heading, panel } from '../parts/layout.js';
import { region } from '../parts/region.js';
import { table } from '../parts/table.js';

/** @import { UsageRow } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

const dayLength = 86_400_000;

/** @param {Visit} visit */
export function usagePage(visit) {
  const { signal, query } = visit;
  const report = region({
    signal,
    poll: 30_000,
    async load() {
      const by = query.get('by') ?? 'day';
      const days = Number(query.get('days') ?? 30);
      return { by, days, rows: (await get('usage', { by, days, bot: query.get('bot') })).items };
    },
    show: ({ by, days, rows }) => (rows.length
      ? [totals(rows), by === 'day' && chart(rows, days), h('div', 'panel', showRows(by === 'day' ? rows.toReversed() : rows, by))]
      : h('div', 'panel', empty(t('No model was called in this period', '这段时间没有模型调用')))),
  });
  return [
    heading(t('Usage', '用量'), t('Model calls and their tokens.', '模型调用及其消耗的 token。')),
    filters(visit, report.refresh, {
      by: select(t('Group by', '分组'), Object.entries(groups()).map(([by, title]) => [by, t(`By ${title.toLowerCase()}`, `按${title}`)]), query.get('by')),
      days: select(t('Period', '时间范围'), ['7', '30', '90'].map((n) => [n, t(`Last ${n} days`, `最近 ${n} 天`)]), query.get('days') ?? '30'),
      bot: botSelect(query.get('bot')),
    }),
    report.element,
  ];
}

/** @returns {Record<string, string>} */
const groups = () => ({ day: t('Day', '日期'), person: t('Person', '用户'), model: t('Model', '模型'), agent: t('Agent', '智能体') });

/** @param {UsageRow[]} rows */
function totals(rows) {
  const total = (/** @type {'requests' | 'input' | 'cached' | 'output' | 'cost'} */ field) => sum(rows.map((row) => row[field]));
  const cached = Math.round((100 * total('cached')) / (total('input') || 1));
  return h('dl', 'figures',
    figure(t('Model calls', '模型调用'), count(total('requests'))),
    figure(t('Input tokens', '输入 token'), compact(total('input')), t(`${cached}% cached`, `缓存命中 ${cached}%`)),
    figure(t('Output tokens', '输出 token'), compact(total('output'))),
    figure(t('Cost', '费用'), money(total('cost')), !total('cost') && t('No prices are configured', '未配置价格')));
}

/**
 * Has a bar for every day of the period, used or not.
 * @param {UsageRow[]} rows
 * @param {number} days
 */
function chart(rows, days) {
  const byDay = new Map(rows.map((row) => [Date.parse(row.key), row]));
  const now = new Date();
  const last = Math.max(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()), ...byDay.keys());
  const bars = [];
  for (let day = Math.min(last - (days - 1) * dayLength, ...byDay.keys()); day <= last; day += dayLength) {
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
    [groups()[by] ?? by, (row) => h('div', 'row', row.key, facts(row.bot)), 'wide'],
    [t('Calls', '调用'), (row) => count(row.requests), 'number'],
    [t('Input', '输入'), (row) => count(row.input), 'number'],
    [t('Cached', '缓存'), (row) => count(row.cached), 'number'],
    [t('Output', '输出'), (row) => count(row.output), 'number'],
    [t('Cost', '费用'), (row) => money(row.cost), 'number'],
  ]);
}
