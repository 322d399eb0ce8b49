// Files in a chat: those that a message has, and those that are about to be sent.

import { h } from '../lib/dom.js';
import { bytes } from '../lib/format.js';
import { t } from '../lib/language.js';
import { iconButton } from './controls.js';
import { icon } from './icon.js';
import { facts } from './layout.js';

/** @import { ChatFile } from '../../schema.js' */
/** @import { Child } from '../lib/dom.js' */

// The server's limits on one message.
const maxFiles = 30;
const maxMiB = 100;

/**
 * SVG is left out: the server does not name a file's type, and a browser recognises only these by their content.
 * @param {ChatFile} file
 */
const isPicture = ({ name }) => /\.(png|jpe?g|gif|webp|avif|bmp)$/i.test(name);

/**
 * @param {ChatFile} file
 * @param {Child} [name]
 */
export const fileLine = (file, name = file.name) => h('div', 'attachment', icon('file'), name, facts(bytes(file.size)));

/**
 * Shows a picture in place, and any other file by its name. A click downloads either.
 * @param {ChatFile} file
 * @param {string} href
 */
export function storedFile(file, href) {
  const line = fileLine(file, h('a', { href, download: file.name }, file.name));
  if (!isPicture(file)) return line;
  /** @type {HTMLElement} */
  const picture = h('a', { href, download: file.name, title: file.name, class: 'picture' },
    h('img', { loading: 'lazy', src: href, alt: file.name, onerror: () => picture.replaceWith(line) }));
  return picture;
}

/**
 * @param {File} file
 * @param {() => void} remove
 */
export function chosenFile(file, remove) {
  return h('li', 'attachment',
    isPicture(file) ? thumbnail(file) : icon('file'),
    h('span', { class: 'gist', title: file.name }, file.name),
    facts(bytes(file.size)),
    iconButton('remove', t(`Remove ${file.name}`, `移除 ${file.name}`), remove));
}

/** @param {File} file */
function thumbnail(file) {
  const image = h('img', { src: URL.createObjectURL(file), alt: '' });
  void image.decode().catch(() => image.replaceWith(icon('file'))).finally(() => URL.revokeObjectURL(image.src));
  return image;
}

/**
 * Throws if one message cannot have all of these files.
 * @param {File[]} files
 */
export function checkLimits(files) {
  if (files.length > maxFiles) {
    throw new Error(t(`Not attached: a message can have ${maxFiles} files at most.`, `未添加：一条消息最多附带 ${maxFiles} 个文件。`));
  }
  if (files.reduce((sum, { size }) => sum + size, 0) > maxMiB * 2 ** 20) {
    throw new Error(t(`Not attached: the files of a message can have ${maxMiB} MiB in all.`, `未添加：一条消息的文件总共不能超过 ${maxMiB} MiB。`));
  }
}

/**
 * Throws if a file cannot be read, as when it is a folder, or has changed on the disk since it was chosen.
 * @param {File[]} files
 */
export async function checkReadable(files) {
  for (const file of files) {
    const reader = file.stream().getReader();
    await reader.read().catch(() => {
      throw new Error(t(`${file.name} cannot be read. It may be a folder, or have changed.`, `无法读取 ${file.name}：它可能是文件夹，或已被改动。`));
    });
    await reader.cancel();
  }
}

/** @param {string[]} names */
export function lostFilesNotice(names) {
  return t(`Files do not outlast a reload. Attach again: ${names.join(', ')}`, `页面重新加载后文件不会保留，请重新添加：${names.join('、')}`);
}

/**
 * Lets files be dropped on an element.
 * @param {HTMLElement} area
 * @param {(files: File[]) => unknown} take
 */
export function acceptDrops(area, take) {
  area.addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    area.classList.add('dropping');
  });
  area.addEventListener('dragleave', () => area.classList.remove('dropping'));
  area.addEventListener('drop', (event) => {
    area.classList.remove('dropping');
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  });
}
