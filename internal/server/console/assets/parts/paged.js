import { currentView } from '../lib/history.js';
import { button } from './controls.js';
import { region } from './region.js';

/** @import { Page } from '../../schema.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Decidable } from './decided.js' */

/**
 * A region over a list that comes in pages. A refresh fetches all that is shown, so that none of it is stale.
 * @template Row
 * @template {Page<Row>} [First=Page<Row>]
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {(cursor?: string) => Promise<Page<Row> & First>} options.load
 * @param {(rows: Decidable<Row>[], more: Child, refresh: () => Promise<void>, first: First) => Child} options.show `first` is the first page.
 * @param {string} options.more The label of the button that shows another page.
 * @param {boolean} [options.backwards] Later pages go before earlier ones.
 * @param {number} [options.poll]
 * @param {{merge: (rows: Row[]) => Decidable<Row>[]}} [options.decided] Keeps decided rows in the list.
 */
export function paged({ signal, load, show, more, backwards, poll, decided }) {
  const view = currentView();
  let latest = 0;

  async function loadAll() {
    const mine = ++latest;
    const first = await load();
    const pages = first.items.length > 0 ? [first.items] : [];
    let { next } = first;
    while (next && pages.length < view.pages && mine === latest && !signal.aborted) {
      const page = await load(next);
      if (page.items.length > 0) pages.push(page.items); // a long search comes in pages of which many are empty
      next = page.next;
    }
    const rows = /** @type {Decidable<Row>[]} */ ((backwards ? pages.reverse() : pages).flat());
    return { first, hasMore: Boolean(next), rows: decided && mine === latest ? decided.merge(rows) : rows };
  }

  return region({
    signal,
    poll,
    load: loadAll,
    show({ first, rows, hasMore }, refresh) {
      const another = button(more, () => {
        view.pages++;
        return refresh();
      }, 'more');
      another.id = 'more';
      return show(rows, hasMore && another, refresh, first);
    },
  });
}
