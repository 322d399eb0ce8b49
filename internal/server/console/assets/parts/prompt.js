// The version of an agent's system prompt, and the dialog that shows its text.

import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { moment } from '../lib/format.js';
import { t } from '../lib/language.js';
import { may } from '../lib/session.js';
import { button } from './controls.js';
import { verbatim } from './layout.js';

const shownDigits = 7;

/**
 * A version, which opens the prompt for those who may read it.
 * @param {string} [version] Missing for a turn that an older release stored.
 * @param {string} [kind] The button's classes.
 */
export function promptVersion(version, kind = 'small') {
  if (!version) return undefined;
  const short = version.slice(0, shownDigits);
  const label = t(`Prompt ${short}`, `提示词 ${short}`);
  return may('operate') ? button(label, () => showPrompt(version, label), kind) : h('span', '', label);
}

/**
 * @param {string} version
 * @param {string} title
 */
async function showPrompt(version, title) {
  const prompt = await get('prompts/{id}', { id: version });
  /** @type {HTMLDialogElement} */
  const dialog = h('dialog', { class: 'prompt', 'aria-label': title },
    h('div', 'stack',
      h('div', '', h('h2', '', title), h('div', 'muted', t('First configured: ', '首次配置：'), moment(prompt.added_at))),
      verbatim(prompt.text),
      h('div', 'row end', button(t('Close', '关闭'), () => dialog.close()))));
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
