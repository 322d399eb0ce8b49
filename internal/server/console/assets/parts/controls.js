import { h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { icon } from './icon.js';
import { complain } from './toast.js';

/** @import { Child } from '../lib/dom.js' */
/** @import { IconName } from './icon.js' */

/**
 * A button that ignores clicks while its action runs, and shows the action's error.
 * It is never `disabled`, which would drop the keyboard's focus.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string} [kind] Classes, of `primary`, `danger`, `quiet` and `small`.
 */
export function button(label, action, kind = '') {
  const element = h('button', { type: 'button', class: kind }, label);
  element.addEventListener('click', () => busy(element, action));
  return element;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} action
 */
export function iconButton(name, label, action) {
  return Object.assign(button(icon(name), action, 'quiet'), { title: label, ariaLabel: label });
}

/**
 * A form whose action runs once at a time, and shows its error.
 * @param {string} kind
 * @param {() => unknown} action
 * @param {...Child} content
 */
export function form(kind, action, ...content) {
  const element = h('form', kind, content);
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    void busy(element, action);
  });
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {() => unknown} action
 */
async function busy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = 'true';
  try {
    await action();
  } catch (error) {
    complain(error);
  } finally {
    element.ariaBusy = null;
  }
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string | null} chosen
 */
export function select(label, options, chosen) {
  return h('select', { 'aria-label': label }, options.map(([value, text]) => h('option', { value, selected: value === chosen }, text)));
}

/**
 * Links to the views of one page.
 * @param {[address: string, text: string, current: boolean][]} views
 */
export function tabs(views) {
  return h('nav', { class: 'tabs', 'aria-label': t('Views', '视图') },
    views.map(([href, text, current]) => h('a', { href, 'aria-current': current && 'true' }, text)));
}

/**
 * Asks before something that is hard to take back.
 * @param {string} title
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(title, consequence, verb) {
  /** @type {HTMLDialogElement} */
  const dialog = h('dialog', { 'aria-labelledby': 'question', 'aria-describedby': 'consequence' },
    h('h2', { id: 'question' }, title),
    h('p', { id: 'consequence', class: 'muted' }, consequence),
    h('div', 'row end', button(t('Cancel', '取消'), () => dialog.close()), button(verb, () => dialog.close('yes'), 'danger')));
  // The second click of the double click that opened the dialog must not answer it.
  dialog.addEventListener('click', (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener('close', () => {
    dialog.remove();
    resolve(dialog.returnValue === 'yes');
  }));
}
