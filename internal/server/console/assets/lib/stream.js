// A web chat's server-sent events.

import { address, get } from './api.js';

/** @import { ChatMessage, Meter, Preview } from '../../schema.js' */

/**
 * @typedef {object} Listener
 * @property {(message: ChatMessage) => void} message
 * @property {(preview?: Preview) => void} preview Without one, no turn is known to run.
 * @property {() => void} reset The chat's messages were erased.
 * @property {(meter: Meter) => void} meter
 * @property {(live: boolean) => void} live
 */

const retryAfter = 2000;

/**
 * Follows a chat until the signal aborts, giving each message once however often the stream breaks.
 * A tab out of view gives up its connection, since a browser has only six for one server.
 * @param {string} chat
 * @param {number} after The id of the last message that the caller has, or 0.
 * @param {AbortSignal} signal
 * @param {Listener} listener
 */
export function follow(chat, after, signal, listener) {
  /** @type {EventSource | undefined} */
  let source;
  let retry = 0;

  function reopen() {
    clearTimeout(retry);
    source?.close();
    listener.preview();
    if (signal.aborted || document.hidden) return;
    source = new EventSource(address('chats/{id}/events', { id: chat, after }));
    source.addEventListener('message', (event) => {
      /** @type {ChatMessage} */
      const message = JSON.parse(event.data);
      after = message.id;
      listener.message(message);
    });
    source.addEventListener('ready', () => listener.live(true));
    source.addEventListener('preview', (event) => listener.preview(JSON.parse(event.data)));
    source.addEventListener('preview_end', () => listener.preview());
    source.addEventListener('reset', listener.reset);
    source.addEventListener('meter', (event) => listener.meter(JSON.parse(event.data)));
    source.addEventListener('error', broke);
  }

  // EventSource would give up for good on a proxy's 502, and does not tell of a 401 or a 403. A plain request does.
  function broke() {
    source?.close();
    listener.live(false);
    retry = setTimeout(() => get('chats/{id}/messages', { id: chat, limit: 1 }).then(reopen, () => signal.aborted || broke()), retryAfter);
  }

  document.addEventListener('visibilitychange', reopen, { signal });
  signal.addEventListener('abort', reopen);
  reopen();
}
