// The menu's counts of what waits for an operator.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { t } from '../lib/language.js';
import { may } from '../lib/session.js';
import { every } from '../lib/timing.js';

/**
 * The latest counts by page. They outlast a visit, so that the menu does not flicker between pages.
 * @type {Record<string, number>}
 */
let counts = {};

/** Its event `change` says that the operator has decided something, so that the counts are out of date. */
export const waiting = new EventTarget();

/**
 * Keeps a count on each link of the menu whose page has something waiting.
 * @param {Map<string, HTMLElement>} links By the names of their pages.
 * @param {AbortSignal} signal
 */
export function showWaiting(links, signal) {
  if (!may('operate')) return;

  function show() {
    for (const [page, link] of links) {
      const n = counts[page] ?? 0;
      const text = n > 0 ? count(n) : undefined;
      const badge = link.querySelector('.count');
      if (badge?.textContent === text) continue;
      badge?.remove();
      if (text) link.append(h('span', { class: 'count badge attention', 'aria-hidden': 'true' }, text));
      link.ariaDescription = text ? t(`${text} waiting`, `${text} 项待处理`) : null;
    }
  }

  async function refresh() {
    const latest = await get('waiting').catch(() => undefined); // the page itself says if the daemon is away
    if (!latest || signal.aborted) return;
    counts = { approvals: latest.approvals + latest.admissions, unanswered: latest.undelivered };
    show();
  }

  show();
  void refresh();
  void every(5000, signal, refresh);
  waiting.addEventListener('change', refresh, { signal });
}
