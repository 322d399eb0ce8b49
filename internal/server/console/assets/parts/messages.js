// What a web chat shows: messages, cards and files.

import { address, get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { prose } from '../lib/markdown.js';
import { addAbove, followEnd } from '../lib/scrolling.js';
import { button } from './controls.js';
import { storedFile } from './files.js';
import { guardedButton } from './guarded.js';
import { livePreview } from './preview.js';

/** @import { Button, Card, ChatMessage, Page } from '../../schema.js' */

/**
 * Loads a page of a chat's messages, the latest first.
 * @param {string} chat
 * @param {string} [cursor]
 */
export const loadMessages = (chat, cursor) => get('chats/{id}/messages', { id: chat, cursor, limit: 100 });

/**
 * @param {object} options
 * @param {string} options.chat
 * @param {Page<ChatMessage>} options.latest
 * @param {HTMLElement} options.welcome Is shown while there is no message.
 * @param {HTMLElement} options.unsent Is shown after the messages.
 * @param {AbortSignal} options.signal
 * @param {(action: string, message?: number) => Promise<void>} options.press
 */
export function messageLog({ chat, latest, welcome, unsent, signal, press }) {
  /**
   * By the id of the message that each bubble began as. `version` is the id of the one that it shows now.
   * @type {Map<number, {bubble: HTMLElement, version: number}>}
   */
  const shown = new Map();
  let cursor = latest.next;
  const earlier = h('div', 'earlier', button(t('Show earlier messages', '显示更早的消息'), showEarlier, 'small'));
  const list = h('div', { role: 'log', 'aria-label': t('Messages', '消息列表') });
  const preview = livePreview(list, press);
  const element = h('div', { class: 'messages', tabindex: 0 }, welcome, earlier, list, unsent, preview.controls);

  async function showEarlier() {
    const page = await loadMessages(chat, cursor);
    addAbove(element, () => addPage(page));
  }

  /** @param {Page<ChatMessage>} page */
  function addPage({ items, next }) {
    cursor = next;
    earlier.hidden = !next;
    for (const message of items) add(message);
  }

  /** @param {ChatMessage} message */
  function add(message) {
    const original = message.replaces ?? message.id;
    const known = shown.get(original);
    if (known && known.version >= message.id) return;
    const bubble = known?.bubble ?? list.insertBefore(h('div', `message ${message.role}`), bubbleAfter(original));
    shown.set(original, { bubble, version: message.id });
    fill(bubble, content(message, original));
  }

  /**
   * Returns the bubble before which a message belongs, or null for the end.
   * @param {number} id
   */
  function bubbleAfter(id) {
    let next = Infinity;
    for (const other of shown.keys()) {
      if (other > id && other < next) next = other;
    }
    return shown.get(next)?.bubble ?? preview.bubble() ?? null;
  }

  /**
   * @param {ChatMessage} message
   * @param {number} original
   */
  function content(message, original) {
    const { id, role, text, file, attachments = [], card } = message;
    const files = address(`chats/{id}/files/${id}`, { id: chat });
    return [
      attachments.map((attachment, index) => storedFile(attachment, `${files}/${index}`)),
      card ? showCard(card, original, (action) => press(action, original)) : prose(role === 'user' ? { text } : message),
      file && storedFile(file, files),
    ];
  }

  addPage(latest);
  return {
    element,
    toEnd: followEnd(element, signal),
    preview: preview.show,
    /** @param {ChatMessage} message One that has just been written. */
    addNew(message) {
      const bubble = message.role === 'bot' && message.text ? preview.become(message) : undefined;
      if (bubble) shown.set(message.id, { bubble, version: message.id });
      else add(message);
    },
    clear() {
      for (const { bubble } of shown.values()) bubble.remove();
      shown.clear();
      earlier.hidden = true;
    },
  };
}

/**
 * @param {Card} card
 * @param {number} message
 * @param {(action: string) => Promise<void>} press
 */
function showCard(card, message, press) {
  /** @param {Button} choice */
  function showButton({ label, tone, action, url = '' }) {
    if (action) return guardedButton(`${message}-${action}`, label, () => press(action), tone === 'good' ? 'primary' : '');
    return /^https?:\/\//i.test(url) ? h('a', { href: url, target: '_blank', rel: 'noopener noreferrer' }, label) : label;
  }

  return h('section', { class: `card ${card.tone ?? ''}`, 'aria-label': card.title },
    h('h2', '', card.title), prose(card), card.buttons && h('div', 'row', card.buttons.map(showButton)));
}
