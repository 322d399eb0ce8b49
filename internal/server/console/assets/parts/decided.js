// Keeps the rows that the operator has decided in their list, so that no other row takes their place.

import { h } from '../lib/dom.js';
import { waiting } from './waiting.js';

/**
 * @template Row
 * @typedef {Row & {decision?: string}} Decidable
 */

/**
 * @template Row
 * @param {(row: Row) => string | number} keyOf
 */
export function decidedRows(keyOf) {
  /**
   * What was decided about each row. It is undefined while the request is on its way.
   * @type {Map<string | number, string | undefined>}
   */
  const decisions = new Map();
  /** @type {Row[]} */
  let shown = [];

  return {
    /**
     * Runs the request that decides a row. From then on the row stays, unless the request fails.
     * @param {Row} row
     * @param {string} outcome What the row says afterwards, such as "Approved".
     * @param {() => Promise<unknown>} request
     */
    async decide(row, outcome, request) {
      const key = keyOf(row);
      if (decisions.has(key)) return;
      decisions.set(key, undefined);
      try {
        await request();
        decisions.set(key, outcome);
        waiting.dispatchEvent(new Event('change'));
      } catch (error) {
        decisions.delete(key);
        throw error;
      }
    },

    /**
     * Puts each decided row that the server no longer lists back after the row that it followed.
     * @param {Row[]} listed
     * @returns {Decidable<Row>[]}
     */
    merge(listed) {
      const rows = [...listed];
      const keys = rows.map(keyOf);
      let place = 0;
      for (const row of shown) {
        const key = keyOf(row);
        if (!keys.includes(key) && decisions.has(key)) {
          rows.splice(place, 0, row);
          keys.splice(place, 0, key);
        }
        if (keys.includes(key)) place = keys.indexOf(key) + 1;
      }
      shown = rows;
      return rows.map((row) => ({ ...row, decision: decisions.get(keyOf(row)) }));
    },

    /** Lets the decided rows go. Call it when a filter changes. */
    clear: () => decisions.clear(),
  };
}

/**
 * What stands in place of a decided row's buttons, and is as tall as they were.
 * @param {string} outcome
 */
export const decision = (outcome) => h('span', { class: 'decision', role: 'status' }, outcome);
