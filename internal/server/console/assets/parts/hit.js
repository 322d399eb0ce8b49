// Shows the place in a timeline that a search, or a link, leads to.

import { t } from '../lib/language.js';
import { notice } from './layout.js';

/** @param {string} jump The reason of the jump that left the turn behind. */
export function leftNotice(jump) {
  return notice('attention', ['undo', 'truncate', 'retry'].includes(jump)
    ? t('This turn was undone. The model no longer sees it.', '这一轮已被撤销，模型不再看到它。')
    : t('This turn is in a branch that the conversation has left. The model no longer sees it.', '这一轮位于会话已离开的分支，模型不再看到它。'));
}

/**
 * Outlines a turn, and highlights the words that were searched for in one of its entries.
 * @param {HTMLElement} turn
 * @param {number} entry
 * @param {string | null} words
 * @returns {Element} What to bring into view.
 */
export function markHit(turn, entry, words) {
  turn.classList.add('hit');
  const step = turn.querySelector(`[data-entry="${entry}"]`) ?? turn;
  const ranges = words ? rangesOf(words, step) : [];
  CSS.highlights?.set('hit', new Highlight(...ranges)); // some browsers lack it
  return ranges[0]?.startContainer.parentElement ?? step;
}

/**
 * @param {string} words
 * @param {Element} step
 */
function rangesOf(words, step) {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'giu');
  const walker = document.createTreeWalker(step, NodeFilter.SHOW_TEXT);
  const ranges = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (!node.parentElement?.closest('.prose, .plain')) continue;
    for (const match of node.textContent?.matchAll(pattern) ?? []) {
      ranges.push(new StaticRange({ startContainer: node, startOffset: match.index, endContainer: node, endOffset: match.index + match[0].length }));
    }
  }
  return ranges;
}
