// The choice of a report's period: some days up to today, a calendar month, or two dates.

import { h } from '../lib/dom.js';
import { locale, t } from '../lib/language.js';
import { select } from './controls.js';

/** @import { Query } from '../lib/route.js' */

const monthsOffered = 13;

/**
 * Reads the address. Its `period` is a number of days, a month or `dates`. An older bookmark has `days` in its place.
 * @param {URLSearchParams} query
 */
const chosenPeriod = (query) => query.get('period') ?? query.get('days') ?? '30';

/**
 * The API's parameters for the period in an address.
 * @param {URLSearchParams} query
 * @returns {Query}
 */
export function periodParameters(query) {
  const period = chosenPeriod(query);
  if (period === 'dates') return { from: query.get('from'), to: query.get('to') };
  return period.includes('-') ? { month: period } : { days: period };
}

/**
 * The controls to pass to `filters`. The two dates show only while they are chosen.
 * @param {URLSearchParams} query
 */
export function periodControls(query) {
  const chosen = chosenPeriod(query);
  const periods = new Set(['7', '30', '90', ...latestMonths(), chosen, 'dates']);
  const period = select(t('Period', '时间范围'), Array.from(periods, (value) => [value, periodTitle(value)]), chosen);
  const from = dateInput(t('First day', '开始日期'), query.get('from'));
  const to = dateInput(t('Last day', '结束日期'), query.get('to'));
  const showDates = () => {
    from.hidden = period.value !== 'dates';
    to.hidden = from.hidden;
  };
  period.addEventListener('input', showDates);
  showDates();
  return { period, from, to };
}

/** This month and those before it, each written like 2026-01. */
function latestMonths() {
  const now = new Date();
  return Array.from({ length: monthsOffered }, (_, ago) => new Date(Date.UTC(now.getFullYear(), now.getMonth() - ago)).toISOString().slice(0, 7));
}

/** @param {string} period */
function periodTitle(period) {
  if (period === 'dates') return t('Between two dates', '自选日期');
  if (period.includes('-')) return new Date(period).toLocaleDateString(locale(), { year: 'numeric', month: 'long', timeZone: 'UTC' });
  return t(`Last ${period} days`, `最近 ${period} 天`);
}

/**
 * @param {string} label
 * @param {string | null} value
 */
const dateInput = (label, value) => h('input', { type: 'date', 'aria-label': label, title: label, max: '9999-12-31', value: value ?? '' });

/**
 * The days that a report covers, in words.
 * @param {{from: string, to: string}} dates
 */
export function periodText({ from, to }) {
  return new Intl.DateTimeFormat(locale(), { dateStyle: 'medium', timeZone: 'UTC' }).formatRange(new Date(from), new Date(to));
}
