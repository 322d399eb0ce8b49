// A part of a page that shows what it fetched, and its loading and error states.

import { Refusal } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { noteReading } from '../lib/reading.js';
import { every, pause } from '../lib/timing.js';
import { button } from './controls.js';
import { notice } from './layout.js';
import { describe } from './toast.js';

/** @import { Child } from '../lib/dom.js' */

/** How many milliseconds after the pointer's last move a click may still be on its way. */
const aimTime = 1500;

/**
 * Fetches at once. A refresh redraws only if the data changed, which keeps focus and selection.
 * If it fails, the last data stays in view under the error, unless the server says that it is gone or forbidden.
 * `update` is a refresh that the reader has not asked for. It moves no row while they are aiming at one.
 * @template Data
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {() => Promise<Data>} options.load
 * @param {(data: Data, refresh: () => Promise<void>) => Child} options.show
 * @param {number} [options.poll] Milliseconds between refreshes.
 * @param {() => void} [options.gone] Called when the server says that the data is gone or forbidden.
 */
export function region({ signal, load, show, poll, gone }) {
  const trouble = h('div', { role: 'alert' });
  const content = h('div', 'stack', h('div', { class: 'loading', role: 'status' }, t('Loading…', '加载中…')));
  let shown = '';
  let latest = 0;
  let underWay = 0;
  let aimedAt = -Infinity;
  for (const type of ['pointermove', 'pointerdown']) {
    content.addEventListener(type, () => {
      aimedAt = performance.now();
    });
  }

  const refresh = () => fetchAndShow(load);

  async function update() {
    if (underWay > 0) return;
    await fetchAndShow(async () => {
      const data = await load();
      while (performance.now() < aimedAt + aimTime && !signal.aborted) await pause(aimedAt + aimTime - performance.now(), signal);
      return data;
    });
  }

  /** @param {() => Promise<Data>} fetchData */
  async function fetchAndShow(fetchData) {
    const mine = ++latest;
    underWay++;
    try {
      const data = await fetchData();
      if (mine !== latest || signal.aborted) return;
      const fingerprint = JSON.stringify(data);
      if (fingerprint !== shown) redraw(content, show(data, refresh));
      shown = fingerprint;
      fill(trouble);
    } catch (error) {
      if (mine !== latest || signal.aborted) return;
      if (error instanceof Refusal && (error.status === 404 || error.status === 403)) {
        shown = '';
        gone?.();
      }
      if (!shown) fill(content);
      if (!trouble.textContent.includes(describe(error))) {
        fill(trouble, notice('bad', h('div', 'row spread', describe(error), button(t('Try again', '重试'), refresh, 'small'))));
      }
    } finally {
      underWay--;
    }
  }

  void refresh();
  if (poll) void every(poll, signal, update);
  return { element: h('div', 'region', trouble, content), refresh, update };
}

/**
 * Keeps open what the reader unfolded, and the focus on a link, a guarded button or an element with an id.
 * Any other button loses it: a key meant for one approval must not fall on the one that took its place.
 * @param {HTMLElement} content
 * @param {Child} view
 */
function redraw(content, view) {
  const identity = (/** @type {Element} */ element) => element.id || element.getAttribute('data-guarded') || element.getAttribute('href');
  const focused = content.querySelector(':focus');
  const unfolded = Array.from(content.querySelectorAll('[open] > summary'), identity);
  const restoreReading = noteReading(content);
  fill(content, view);
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (content.querySelectorAll('[id], [data-guarded], a'))) {
    if (unfolded.includes(element.id)) element.parentElement?.toggleAttribute('open', true);
    if (focused && identity(element) === identity(focused)) element.focus({ preventScroll: true });
  }
  restoreReading();
}
