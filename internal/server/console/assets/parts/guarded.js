// Buttons that act on one row among others. A refresh or a decision can put another
// row under the pointer, and a click that was meant for the first must not act on it.

import { button } from './controls.js';

/** @import { Child } from '../lib/dom.js' */

/** How many milliseconds a person needs to notice that something else is under their pointer. */
export const noticeTime = 1000;
/** A button that moves fewer pixels than this has not taken another's place. */
const slack = 8;

/**
 * Where each button in the page stands, by its key, and since when. A redrawn button keeps its key, and so its place.
 * @type {Map<string, {x: number, y: number, since: number}>}
 */
let places = new Map();
let timer = 0;

/**
 * A button that ignores the second click of a double click, and any click just after it appeared or moved.
 * A key press always counts, since the focus stays with the button that was chosen.
 * @param {string} key Names the row and the action. No other button in the page has it.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string} [kind] As for `button`.
 */
export function guardedButton(key, label, action, kind) {
  const element = button(label, action, kind);
  element.dataset.guarded = key;
  ignoreHastyClicks(element);
  return element;
}

/**
 * Makes a button ignore the second click of a double click, and any click while it is `ariaDisabled`.
 * @param {HTMLElement} element
 */
export function ignoreHastyClicks(element) {
  element.addEventListener('click', (event) => {
    const clicks = event.detail; // zero for a key press
    if (clicks > 1 || (clicks === 1 && element.ariaDisabled)) event.stopImmediatePropagation();
  }, { capture: true });
}

/**
 * Notes where the buttons stand, and disables those that are new there.
 * @param {boolean} byReader Whether the reader caused the change, as by scrolling, and so expects what it moved.
 */
function measure(byReader) {
  const now = performance.now();
  const before = places;
  places = new Map();
  clearTimeout(timer);
  const buttons = Array.from(/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll('[data-guarded]')));
  const boxes = buttons.map((element) => element.getBoundingClientRect()); // all before any change, for one layout
  let soonest = Infinity;
  for (const [at, element] of buttons.entries()) {
    const key = element.dataset.guarded ?? '';
    const { x, y } = boxes[at] ?? new DOMRect();
    const old = before.get(key);
    const stayed = old && (byReader || Math.hypot(x - old.x, y - old.y) < slack);
    const since = stayed ? old.since : now;
    places.set(key, { x, y, since });
    const left = since + noticeTime - now;
    element.ariaDisabled = left > 0 ? 'true' : null;
    if (left > 0) soonest = Math.min(soonest, left);
  }
  if (soonest < Infinity) timer = setTimeout(() => measure(true), soonest);
}

new MutationObserver(() => measure(false)).observe(document.body, { subtree: true, childList: true, characterData: true });
document.addEventListener('load', () => measure(false), { capture: true }); // a picture takes its room
for (const change of ['scroll', 'resize', 'toggle', 'input']) addEventListener(change, () => measure(true), { capture: true });
