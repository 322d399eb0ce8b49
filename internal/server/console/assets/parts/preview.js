// The answer that is being written, and the button that stops it.

import { fill, h } from '../lib/dom.js';
import { duration } from '../lib/format.js';
import { t } from '../lib/language.js';
import { prose } from '../lib/markdown.js';
import { patch } from '../lib/patch.js';
import { button } from './controls.js';
import { ignoreHastyClicks, noticeTime } from './guarded.js';
import { icon } from './icon.js';
import { facts } from './layout.js';

/** @import { Preview, Prose } from '../../schema.js' */

/** How long the text of a preview that has ended waits for its answer, or for the stream to resume. */
const linger = 1000;

/**
 * The text is changed in place and at last becomes the answer, so the reader keeps their scroll positions and selection.
 * The Stop button outlives each update, which would else swallow a click or take the focus.
 * @param {HTMLElement} list The text is its last child.
 * @param {(action: string) => Promise<void>} press
 */
export function livePreview(list, press) {
  /** @type {HTMLElement | undefined} */
  let bubble;
  let stopAction = '';
  let removal = 0;
  let enabling = 0;
  const progress = h('span', 'row progress');
  const stop = button(t('Stop', '停止'), () => press(stopAction), 'small');
  ignoreHastyClicks(stop);
  const controls = h('div', { class: 'row running', hidden: true }, stop, progress);

  /**
   * Binds Stop to a turn. A click that was meant for the turn before must not stop the one that follows it.
   * @param {string} action
   */
  function bindStop(action) {
    if (stopAction && action !== stopAction) {
      stop.ariaDisabled = 'true';
      clearTimeout(enabling);
      enabling = setTimeout(() => stop.removeAttribute('aria-disabled'), noticeTime);
    }
    stopAction = action;
  }

  /** @param {Preview} [preview] */
  function show(preview) {
    clearTimeout(removal);
    controls.hidden = !preview;
    if (!preview) {
      removal = setTimeout(remove, linger);
      return;
    }
    bindStop(preview.stop.action ?? '');
    bubble ??= list.appendChild(h('div', { class: 'message bot preview', 'aria-busy': 'true' }));
    patch(bubble, h('div', '', prose(preview)));
    fill(progress, preview.tool && [icon('tool'), h('code', '', preview.tool)], facts(duration(Math.max(1, Math.round(preview.elapsed_ms / 1000)))));
  }

  function remove() {
    bubble?.remove();
    bubble = undefined;
  }

  /**
   * Turns the text of a preview that has ended into an answer, and returns its element. Without such a text it returns nothing.
   * @param {Prose} answer
   */
  function become(answer) {
    const ended = bubble;
    if (!ended || !controls.hidden) return undefined;
    bubble = undefined;
    patch(ended, h('div', '', prose(answer)));
    ended.classList.remove('preview');
    ended.ariaBusy = null;
    return ended;
  }

  return { controls, show, become, bubble: () => bubble };
}
