// Numbers and times, as the reader's language writes them.

import { h } from './dom.js';
import { locale, t } from './language.js';

/** @param {number} n */
export const count = (n) => n.toLocaleString(locale());

/** @param {number} n */
export const compact = (n) => n.toLocaleString(locale(), { notation: 'compact', maximumFractionDigits: 1 });

/** @param {number} n */
export const tokens = (n) => t(`${count(n)} tokens`, `${count(n)} token`);

/** @param {number} n */
export const bytes = (n) => (n < 1e6 ? `${count(Math.ceil(n / 1e3))} kB` : `${count(Math.round(n / 1e5) / 10)} MB`);

/**
 * A cost is in whatever currency the models' prices are.
 * @param {number} cost
 */
export const money = (cost) => (cost ? cost.toLocaleString(locale(), { minimumFractionDigits: 2, maximumFractionDigits: cost < 1 ? 4 : 2 }) : '–');

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [['day', 86400], ['hour', 3600], ['minute', 60], ['second', 1]];

/** @param {number} seconds */
export function duration(seconds) {
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ['millisecond', 0.001];
  const maximumFractionDigits = size < 1 ? 0 : 1;
  return (seconds / size).toLocaleString(locale(), { style: 'unit', unit, unitDisplay: 'narrow', maximumFractionDigits });
}

/**
 * A moment, relative to now, with the exact time as its tooltip.
 * @param {string} at
 */
export function ago(at) {
  const element = time(at, relative(at));
  element.className = 'ago';
  return element;
}

/** Keeps what `ago` made true as time passes. */
export function updateTimes() {
  for (const element of document.querySelectorAll('time')) {
    if (element.className === 'ago') element.textContent = relative(element.dateTime);
  }
}

/** @param {string} at */
function relative(at) {
  const seconds = (Date.parse(at) - Date.now()) / 1000;
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size) ?? ['second', 1];
  if (size === 1 && seconds < 5) return t('just now', '刚刚');
  return new Intl.RelativeTimeFormat(locale(), { style: 'short' }).format(Math.trunc(seconds / size), unit);
}

/** @param {string} at */
export function moment(at) {
  return time(at, new Date(at).toLocaleString(locale(), { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit' }));
}

/**
 * @param {string} at
 * @param {string} text
 */
function time(at, text) {
  return h('time', { datetime: at, title: new Date(at).toLocaleString(locale(), { dateStyle: 'full', timeStyle: 'long' }) }, text);
}

/**
 * Indents JSON, and leaves any other text as it is.
 * @param {string} text
 */
export function indented(text) {
  try {
    const pretty = JSON.stringify(JSON.parse(text), null, 2);
    // Parsing rounds large numbers and drops repeated keys, and an approver must see what will run.
    return pretty.replace(/\s/g, '') === text.replace(/\s/g, '') ? pretty : text;
  } catch {
    return text;
  }
}
