// What the reader had in view at each entry of the tab's history, so that Back returns to it.

import { randomName } from './random.js';

/** @import { Visit } from './route.js' */

/**
 * @typedef {object} View
 * @property {number} pages How many pages of its list were shown.
 * @property {number} [scroll] How far it was scrolled when it was left.
 * @property {string | null} [link] The address of the link that had the focus then.
 * @property {Visit} [from] The visit that comes before it in the history.
 */

/** @type {Map<string, View>} */
const views = new Map();
/** @type {View} */
let view = { pages: 1 };
/** @type {Visit | undefined} */
let lastVisit;

history.scrollRestoration = 'manual'; // the browser would scroll before the list has loaded

export const currentView = () => view;

/**
 * Notes how the page that is still shown was left, and turns to the view of the address bar's entry.
 * @param {Visit} visit
 */
export function enterView(visit) {
  if (!document.querySelector('main .loading')) {
    view.scroll = scrollY;
    view.link = document.querySelector('main a:focus')?.getAttribute('href');
  }
  const isNew = typeof history.state !== 'string';
  if (isNew) history.replaceState(randomName(), '');
  view = views.get(history.state) ?? { pages: 1, from: isNew ? lastVisit : undefined };
  views.set(history.state, view);
  lastVisit = visit;
}

/**
 * Scrolls to where the view was left, once all of the page has loaded.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function restoreView(root, signal) {
  const { scroll, link } = view;
  if (scroll === undefined) return;
  const observer = new MutationObserver(() => {
    if (root.querySelector('.loading')) return;
    observer.disconnect();
    scrollTo(0, scroll);
    const links = /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll('main a'));
    Array.from(links).find((a) => a.getAttribute('href') === link && a.getBoundingClientRect().bottom > 0)?.focus({ preventScroll: true });
  });
  observer.observe(root, { subtree: true, childList: true });
  signal.addEventListener('abort', () => observer.disconnect());
}
