// Controls that narrow a list. What they hold is in the address, so a view can be reloaded or passed on.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { currentView } from '../lib/history.js';
import { t } from '../lib/language.js';
import { select } from './controls.js';
import { picker } from './picker.js';
import { complain } from './toast.js';

/** @import { Visit } from '../lib/route.js' */

const typingPause = 250;

/**
 * Keeps the visit's query as the named controls have it, without leaving the page or moving the focus.
 * @param {Visit} visit
 * @param {() => unknown} changed
 * @param {Record<string, HTMLElement & {value: string}>} controls
 */
export function filters(visit, changed, controls) {
  let timer = 0;

  function apply() {
    if (visit.signal.aborted) return;
    history.replaceState(history.state, '', `#/${visit.name}?${visit.query}`);
    currentView().pages = 1;
    changed();
  }

  for (const [name, control] of Object.entries(controls)) {
    control.addEventListener('input', () => {
      if (control.value) visit.query.set(name, control.value);
      else visit.query.delete(name);
      clearTimeout(timer);
      timer = setTimeout(apply, control instanceof HTMLInputElement ? typingPause : 0);
    });
  }
  return h('div', { class: 'row filters', role: 'search' }, Object.values(controls));
}

/**
 * A choice among the bots, which fills itself.
 * @param {string | null} chosen
 * @param {string} [none] What no choice means.
 */
export function botSelect(chosen, none = t('All bots', '全部机器人')) {
  const element = select(t('Bot', '机器人'), [['', none]], '');
  get('bots').then(({ items }) => {
    element.append(...items.map(({ name }) => h('option', { selected: name === chosen }, name)));
  }, complain);
  return element;
}

/**
 * The controls that narrow a list of records by person, chat, tool, bot and date.
 * @param {URLSearchParams} query
 */
export function recordControls(query) {
  return {
    person: picker({ kind: 'person', label: t('Person', '用户'), chosen: query.get('person'), anyID: true }),
    chat: picker({ kind: 'chat', label: t('Chat', '聊天'), chosen: query.get('chat'), anyID: true }),
    tool: picker({ kind: 'tool', label: t('Tool', '工具'), chosen: query.get('tool'), anyID: true }),
    bot: botSelect(query.get('bot')),
    since: dayField(t('From', '从'), query.get('since')),
    until: dayField(t('To', '到'), query.get('until')),
  };
}

/**
 * The API's parameters for what `recordControls` hold. Days are the reader's, and both ends count.
 * @param {URLSearchParams} query
 */
export function recordQuery(query) {
  return {
    person: query.get('person'), chat: query.get('chat'), tool: query.get('tool'), bot: query.get('bot'),
    since: midnight(query.get('since'), 0), until: midnight(query.get('until'), 1),
  };
}

/**
 * @param {string} label
 * @param {string | null} chosen
 */
function dayField(label, chosen) {
  const field = h('input', { type: 'date', max: '2999-12-31', value: chosen ?? '' });
  const element = Object.assign(h('label', 'day', label, field), { value: field.value });
  field.addEventListener('input', () => {
    element.value = field.value;
  });
  return element;
}

/**
 * The start of a day, or nothing if the text is no date.
 * @param {string | null} day As in 2026-01-31.
 * @param {number} daysLater
 */
function midnight(day, daysLater) {
  const at = new Date(`${day}T00:00`);
  at.setDate(at.getDate() + daysLater);
  return Number.isNaN(at.getTime()) ? undefined : at.toISOString();
}
