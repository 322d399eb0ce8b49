import { fill, h } from '../lib/dom.js';
import { blank } from '../lib/drafts.js';
import { t } from '../lib/language.js';
import { iconButton } from './controls.js';
import { checkLimits, checkReadable, chosenFile, lostFilesNotice } from './files.js';
import { complain, toast } from './toast.js';

/** @import { Agent } from '../../schema.js' */
/** @import { Draft, Writing } from '../lib/drafts.js' */

/** Safari ends an input method's composition before it reports the Enter that did so, with this code. */
const composingKey = 229;

/**
 * Where a message is written. It shows the draft's box, and keeps that up to date.
 * @param {Agent} agent
 * @param {Draft} draft
 * @param {(message: Writing) => void} send
 */
export function composer(agent, draft, send) {
  const touch = matchMedia('(pointer: coarse)').matches;
  const text = h('textarea', { rows: 1, 'aria-label': t('Message', '消息'), placeholder: t('Message, or /help', '输入消息，或 /help') });
  const moa = h('input', { type: 'checkbox' });
  const chosen = h('ul', { class: 'row chosen', 'aria-label': t('Attached files', '已添加的文件') });
  const chooser = h('input', { type: 'file', multiple: true, hidden: true });

  /** @param {Partial<Writing>} change */
  function keep(change) {
    Object.assign(draft.box, change);
    draft.save();
  }

  /** @param {Partial<Writing>} change */
  function keepAndShow(change) {
    keep(change);
    const { files } = draft.box;
    text.value = draft.box.text;
    moa.checked = agent.moa && draft.box.moa;
    fill(chosen, files.map((file) => chosenFile(file, () => keepAndShow({ files: files.filter((other) => other !== file) }))));
    if (!touch) text.focus();
  }

  /** @param {File[]} files */
  async function attach(files) {
    try {
      await checkReadable(files);
      const all = [...draft.box.files, ...files];
      checkLimits(all);
      keepAndShow({ files: all });
    } catch (error) {
      complain(error);
    }
  }

  /**
   * Puts a message that was not sent back into the box, ahead of what is there.
   * @param {Writing} message
   */
  function takeBack(message) {
    const { box } = draft;
    keepAndShow({ text: [message.text, box.text].filter(Boolean).join('\n'), files: [...message.files, ...box.files] });
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const message = { ...draft.box, moa: moa.checked };
    if (!message.text.trim() && !message.files.length) return;
    keepAndShow({ ...blank(), moa: moa.checked });
    send(message);
  }

  const element = h('form', { class: 'composer', onsubmit: submit },
    chosen,
    chooser,
    iconButton('attach', t('Attach files', '添加文件'), () => chooser.click()),
    text,
    agent.moa && h('label', 'row', moa, t('Ask advisors', '咨询顾问')),
    h('button', { type: 'submit', class: 'primary' }, t('Send', '发送')));
  text.addEventListener('input', () => keep({ text: text.value }));
  moa.addEventListener('input', () => keep({ moa: moa.checked }));
  chooser.addEventListener('change', () => {
    void attach([...chooser.files ?? []]);
    chooser.value = ''; // so that the same file can be chosen again
  });
  text.addEventListener('paste', (event) => {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // An office program copies text together with a picture of it, and the text is what is meant.
    const isRichText = types.includes('text/plain') && types.includes('text/html');
    if (!files.length || isRichText) return;
    event.preventDefault();
    void attach([...files]);
  });
  text.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === composingKey || touch) return;
    event.preventDefault();
    element.requestSubmit();
  });
  if (draft.box.lostFiles.length) toast(lostFilesNotice(draft.box.lostFiles), 'bad');
  keepAndShow({ lostFiles: [] });
  if (!touch) requestAnimationFrame(() => text.focus());
  return { element, attach, takeBack };
}
