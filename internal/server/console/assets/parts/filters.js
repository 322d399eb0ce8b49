// Controls that narrow a list. What they hold is in the address, so a view can be reloaded or passed on.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { select } from './controls.js';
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
    history.replaceState(null, '', `#/${visit.name}?${visit.query}`);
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
