// The messages that are on their way to the server.

import { Refusal, post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { languageCode, t } from '../lib/language.js';
import { prose } from '../lib/markdown.js';
import { randomName } from '../lib/random.js';
import { pause } from '../lib/timing.js';
import { button } from './controls.js';
import { checkReadable, fileLine, lostFilesNotice } from './files.js';
import { guardedButton } from './guarded.js';
import { describe } from './toast.js';

/** @import { Receipt } from '../../schema.js' */
/** @import { Draft, Unsent, Writing } from '../lib/drafts.js' */

const firstPause = 1000;
const longestPause = 30_000;

/**
 * Sends a draft's unsent messages one by one, in order, and shows each until the chat does.
 * A message whose answer did not come is sent again as it was. One that was refused waits for the person, and so do those behind it.
 * @param {object} options
 * @param {string} options.chat
 * @param {Draft} options.draft
 * @param {AbortSignal} options.signal Once it aborts, the first failure ends the sending until the chat is opened again.
 * @param {(receipt: Receipt) => void} options.sent
 * @param {(message: Writing) => void} options.edit
 */
export function unsentMessages({ chat, draft, signal, sent, edit }) {
  const element = h('div');
  const trouble = h('div', { class: 'row end trouble', role: 'status', hidden: true });
  /** @type {Map<string, HTMLElement>} */
  const bubbles = new Map();
  /** @type {Set<string>} */
  const inChat = new Set();
  let sending = false;
  let waiting = new AbortController();

  /** @param {Unsent} message */
  function show({ id, text, files }) {
    bubbles.set(id, element.appendChild(h('div', 'message user unsent', files.map((file) => fileLine(file)), prose({ text }))));
  }

  /** @param {Unsent} message */
  function forget(message) {
    draft.unsent = draft.unsent.filter((other) => other !== message);
    draft.save();
    trouble.hidden = true;
  }

  /** @param {Unsent} message */
  function discard(message) {
    forget(message);
    bubbles.get(message.id)?.remove();
    void sendAll();
  }

  /**
   * @param {Unsent} message
   * @param {unknown} error
   */
  function showTrouble(message, error) {
    const cause = describe(error);
    const text = isFinal(error) ? t(`Not sent: ${cause}`, `未发送：${cause}`) : t(`Not confirmed yet, still trying: ${cause}`, `尚未确认送达，仍在重试：${cause}`);
    if (!trouble.hidden && trouble.firstChild?.textContent === text) return; // the buttons keep the focus
    const takeBack = () => {
      discard(message);
      edit(message);
    };
    fill(trouble,
      h('span', 'bad toned', text),
      button(t('Try again', '重试'), () => void sendAll(), 'small'),
      isFinal(error)
        ? button(t('Edit', '编辑'), takeBack, 'small')
        : guardedButton(`give-up-${message.id}`, t('Give up', '放弃'), () => discard(message), 'small'));
    trouble.hidden = false;
    element.insertBefore(trouble, bubbles.get(draft.unsent[1]?.id ?? '') ?? null);
  }

  /** @param {Unsent} message */
  async function deliver(message) {
    const { id, files, lostFiles } = message;
    if (lostFiles.length && inChat.has(id)) return;
    if (lostFiles.length) throw new Unsendable(lostFilesNotice(lostFiles));
    await checkReadable(files).catch((error) => Promise.reject(new Unsendable(describe(error))));
    sent(await post('chats/{id}/messages', { id: chat }, formOf(message)));
  }

  /** Starts sending, or cuts short the pause before the next try. */
  async function sendAll() {
    waiting.abort();
    if (sending) return;
    sending = true;
    let delay = firstPause;
    for (let message = draft.unsent[0]; message; message = draft.unsent[0]) {
      try {
        await deliver(message);
        forget(message);
        delay = firstPause;
      } catch (error) {
        if (message !== draft.unsent[0]) continue; // it was given up meanwhile
        showTrouble(message, error);
        if (isFinal(error) || signal.aborted) break;
        waiting = new AbortController();
        await pause(delay, AbortSignal.any([waiting.signal, signal]));
        if (signal.aborted) break;
        delay = Math.min(2 * delay, longestPause);
      }
    }
    sending = false;
  }

  for (const message of draft.unsent) show(message);
  return {
    element,
    sendAll,
    /** @param {Writing} writing */
    add(writing) {
      const message = { ...writing, id: randomName() };
      draft.unsent.push(message);
      draft.save();
      show(message);
      void sendAll();
    },
    /**
     * Notes that the chat shows a message. It is still sent until the server confirms it: the server shows a message before it queues it.
     * @param {string} id
     */
    appeared(id) {
      inChat.add(id);
      bubbles.get(id)?.remove();
      bubbles.delete(id);
    },
  };
}

/** Says why a message cannot leave the browser. */
class Unsendable extends Error {}

/**
 * Whether the message was certainly not taken, and would not be on another try.
 * @param {unknown} error
 */
function isFinal(error) {
  const passing = [401, 408, 429];
  return error instanceof Unsendable || (error instanceof Refusal && error.status < 500 && !passing.includes(error.status));
}

/** @param {Unsent} message */
function formOf({ id, text, moa, files }) {
  const form = new FormData();
  for (const [name, value] of Object.entries({ id, text, moa, language: languageCode() })) form.append(name, String(value));
  for (const file of files) form.append('file', file);
  return form;
}
