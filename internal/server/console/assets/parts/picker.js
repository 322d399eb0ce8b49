// A field in which a person, a chat or a tool is found by name, and picked.

import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { randomName } from '../lib/random.js';
import { facts } from './layout.js';
import { identifier } from './names.js';
import { describe } from './toast.js';

/** @import { Name } from '../../schema.js' */
/** @typedef {HTMLElement & {value: string, picked?: Name}} Picker */

const typingPause = 200;
const pendingPause = 1000;
const mostOptions = 20;

/**
 * Its `value` is the id of what was picked, and is empty while the field holds any other text. It fires `input` when that changes.
 * @param {object} options
 * @param {'person' | 'chat' | 'tool'} options.kind
 * @param {string} options.label
 * @param {string | null} [options.chosen] The id to begin with.
 * @param {() => string} [options.bot] The bot among whose people or chats to search.
 * @param {boolean} [options.anyID] Offers a text that matches no name as an id, such as that of a key or of someone who was erased.
 * @returns {Picker}
 */
export function picker({ kind, label, chosen, bot, anyID }) {
  const id = `picker-${randomName()}`;
  const field = h('input', {
    role: 'combobox', 'aria-label': label, placeholder: label, 'aria-controls': id, 'aria-expanded': 'false', 'aria-autocomplete': 'list',
    type: 'search', maxlength: 200, autocomplete: 'off', spellcheck: 'false', value: chosen ?? '',
  });
  const list = h('ul', { id, role: 'listbox', 'aria-label': label });
  const hint = h('p', { class: 'facts', 'aria-live': 'polite' });
  const popup = h('div', { class: 'popup', hidden: true }, list, hint);
  // A press in the popup must not take the focus, which would close it, nor reach a label around it, which would open it again.
  for (const type of ['mousedown', 'click']) popup.addEventListener(type, (event) => event.preventDefault());
  /** @type {Picker} */
  const element = Object.assign(h('div', 'picker', field, popup), { value: chosen ?? '' });
  /** @type {Name[]} */
  let options = [];
  let active = -1;
  let latest = 0;
  let timer = 0;

  /** @param {Name} [name] */
  function setPicked(name) {
    const changed = element.value !== (name?.id ?? '');
    element.picked = name;
    element.value = name?.id ?? '';
    if (changed) element.dispatchEvent(new Event('input', { bubbles: true }));
  }

  /** @param {Name} name */
  function pick(name) {
    field.value = name.name ?? name.id;
    close();
    setPicked(name);
  }

  /** Forgets the options, and any search for them that is under way. */
  function close() {
    latest++;
    clearTimeout(timer);
    offer([], '');
  }

  /**
   * @param {Name[]} names
   * @param {string} note
   */
  function offer(names, note) {
    const highlighted = options[active];
    options = names;
    fill(list, names.map((name, at) => h('li', { id: `${id}-${at}`, role: 'option', onclick: () => pick(name) },
      h('div', '', name.name ?? t(`Use “${name.id}”`, `使用“${name.id}”`)), kind !== 'tool' && facts(name.direct && t('Direct chat', '单聊'), name.bot, identifier(name.id)))));
    fill(hint, note);
    popup.hidden = names.length === 0 && !note;
    field.ariaExpanded = String(!popup.hidden);
    highlight(names.findIndex((name) => name.id === highlighted?.id && name.bot === highlighted.bot));
  }

  /** @param {number} at */
  function highlight(at) {
    active = at;
    for (const [place, option] of Array.from(list.children).entries()) option.ariaSelected = String(place === at);
    field.setAttribute('aria-activedescendant', list.children[at]?.id ?? '');
    list.children[at]?.scrollIntoView({ block: 'nearest' });
  }

  async function search() {
    const mine = ++latest;
    const q = field.value.trim();
    try {
      const { items, names_pending } = await get('names', { kind, q, bot: bot?.(), limit: mostOptions + 1 });
      if (mine !== latest || !element.isConnected) return;
      const asID = anyID && items.length === 0 && /^[!-~]+$/.test(q);
      offer(asID ? [{ id: q }] : items.slice(0, mostOptions), noteOn(items.length, names_pending));
      if (names_pending) timer = setTimeout(search, pendingPause);
    } catch (error) {
      if (mine === latest) offer([], describe(error));
    }
  }

  field.addEventListener('input', (event) => {
    event.stopPropagation();
    close();
    setPicked();
    timer = setTimeout(search, typingPause);
  });
  field.addEventListener('click', () => popup.hidden && search());
  field.addEventListener('blur', close);
  field.addEventListener('keydown', (event) => {
    if (event.isComposing) return;
    // Among several options Enter takes only a highlighted one, since two people may have one name.
    const choice = options.length === 1 ? options[0] : options[active];
    if (event.key === 'ArrowDown' && popup.hidden) void search();
    else if (popup.hidden) return;
    else if (event.key === 'ArrowDown') highlight(Math.min(active + 1, options.length - 1));
    else if (event.key === 'ArrowUp') highlight(Math.max(active - 1, 0));
    else if (event.key === 'Escape') close();
    else if (event.key !== 'Enter') return;
    else if (choice) pick(choice);
    event.preventDefault();
  });

  if (chosen) {
    get('names', { kind, q: chosen, bot: bot?.() }).then(({ items }) => {
      const name = items.find((found) => found.id === chosen);
      if (name && element.value === chosen) pick(name);
    }, () => undefined); // the field goes on showing the id
  }
  return element;
}

/**
 * @param {number} found
 * @param {boolean} [pending]
 */
function noteOn(found, pending) {
  if (pending) return t('Some names are still being looked up…', '仍在查询部分名称…');
  if (found > mostOptions) return t('There are more. Type more of the name.', '还有更多结果，请继续输入。');
  return found === 0 ? t('No name matches', '没有匹配的名称') : '';
}
