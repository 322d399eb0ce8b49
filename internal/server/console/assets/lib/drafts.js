// What a person has written in a chat that the server does not have yet. It belongs to this tab, and outlasts
// a change of page, a new login and a reload. Only the content of files does not outlast a reload.

import { currentSession } from './session.js';

/**
 * @typedef {object} Writing
 * @property {string} text
 * @property {boolean} moa
 * @property {File[]} files
 * @property {string[]} lostFiles The names of the files that it had before a reload.
 */

/** @typedef {Writing & { id: string }} Unsent A message keeps its id, so the server takes it once however often it is sent. */

/**
 * @typedef {object} Draft
 * @property {Writing} box What is being written.
 * @property {Unsent[]} unsent The oldest first.
 * @property {() => void} save Must be called after each change.
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

// The browser asks before it reloads or closes a tab that holds files or messages which the server does not have.
addEventListener('beforeunload', (event) => {
  if ([...drafts.values()].some(({ box, unsent }) => box.files.length || unsent.length)) event.preventDefault();
});

/** @returns {Writing} */
export const blank = () => ({ text: '', moa: false, files: [], lostFiles: [] });

/**
 * Each person has their own drafts, so whoever logs in next is not shown another's.
 * @param {string} chat
 */
export function draftOf(chat) {
  const key = `gatewayd.draft.${currentSession()?.person}.${chat}`;
  /** @type {Draft} */
  const draft = drafts.get(key) ?? { box: blank(), unsent: [], ...read(key), save: () => write(key, draft) };
  drafts.set(key, draft);
  return draft;
}

/**
 * @param {string} key
 * @returns {Partial<Draft>}
 */
function read(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? '{}');
  } catch {
    return {};
  }
}

/**
 * @param {string} key
 * @param {Draft} draft
 */
function write(key, { box, unsent }) {
  try {
    sessionStorage.removeItem(key); // if the new draft does not fit, the old one must not come back
    if (box.text || box.files.length || unsent.length) {
      sessionStorage.setItem(key, JSON.stringify({ box: withoutFiles(box), unsent: unsent.map(withoutFiles) }));
    }
  } catch {
    // Where storage is forbidden or full, the draft lasts until a reload.
  }
}

/** @param {Writing} writing */
function withoutFiles(writing) {
  return { ...writing, files: [], lostFiles: [...writing.lostFiles, ...writing.files.map(({ name }) => name)] };
}
