// Erasing one person: what would go and what would stay, and afterwards what went.

import { get, post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { t } from '../lib/language.js';
import { button, confirmed } from '../parts/controls.js';
import { whatGoes, whatStays } from '../parts/erasure.js';
import { botSelect } from '../parts/filters.js';
import { facts, heading, notice } from '../parts/layout.js';
import { identifier } from '../parts/names.js';
import { picker } from '../parts/picker.js';
import { region } from '../parts/region.js';

/** @import { Erasure, ErasurePreview } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */
/** @typedef {{bot: string, person: string}} Target */

/** @param {Visit} visit */
export function erasePage({ signal }) {
  const bot = botSelect(null, t('Choose a bot', '选择机器人'));
  const person = picker({ kind: 'person', label: t('Name or id', '姓名或 ID'), bot: () => bot.value, anyID: true });
  const outcome = h('div', 'stack');

  function preview() {
    if (!bot.value || !person.value) return fill(outcome);
    const target = { bot: bot.value, person: person.value };
    const load = () => get('erasures/preview', target);
    return fill(outcome, region({ signal, load, show: (found) => showPreview(target, found, () => erase(target, found)) }).element);
  }

  /**
   * @param {Target} target
   * @param {ErasurePreview} found
   */
  async function erase(target, { name, answers }) {
    const named = name ?? target.person;
    const consequence = t(
      `This erases ${target.person} from the bot ${target.bot}${answers ? `, with what the bot wrote in ${answers} of other people’s turns` : ''}. It cannot be undone.`,
      `将从机器人 ${target.bot} 中删除 ${target.person} 的数据${answers ? `，以及机器人在其他人的 ${answers} 个轮次中写下的内容` : ''}。此操作无法撤销。`);
    if (!await confirmed(t(`Erase the data of ${named}?`, `删除 ${named} 的数据？`), consequence, t('Erase', '删除'))) return;
    fill(outcome, showReport(named, await post('erasures', {}, target)));
  }

  bot.addEventListener('input', preview);
  person.addEventListener('input', () => {
    if (person.picked?.bot) bot.value = person.picked.bot;
    preview();
  });
  return [
    heading(t('Erase a person', '删除个人数据'),
      t('Deletes what one bot has stored about one person. You see what goes and what stays first.', '删除某个机器人保存的某个人的数据。删除前会先列出哪些会删除、哪些会保留。')),
    h('div', 'panel padded stack narrow', h('label', 'field', t('Bot', '机器人'), bot), h('label', 'field', t('Person', '用户'), person)),
    outcome,
  ];
}

const nothingFound = () => notice('attention', t('Nothing is stored under this id for this bot.', '该机器人下没有这个 ID 的数据。'));

/**
 * @param {Target} target
 * @param {ErasurePreview} found
 * @param {() => Promise<void>} erase
 */
function showPreview(target, found, erase) {
  if (!found.found) return nothingFound();
  return [
    h('div', 'row spread',
      h('div', '', h('h2', '', found.name ?? target.person), facts(target.bot, identifier(target.person))),
      button(t('Erase', '删除'), erase, 'danger')),
    found.answers > 0 && notice('attention',
      h('strong', '', t(`Other people lose answers too: ${count(found.answers)}.`, `其他人也会失去 ${count(found.answers)} 条回答。`)),
      h('p', '', t('In a shared conversation, every answer since this person first spoke there goes, up to a /new, whether or not it repeats their words.',
        '在共享会话中，从此人首次发言到下一次 /new 之间的所有回答都会删除，无论是否复述了其发言。'))),
    h('div', 'pair', whatGoes(t('What goes', '将被删除'), found), whatStays(found)),
  ];
}

/**
 * @param {string} named
 * @param {Erasure} erasure
 */
function showReport(named, erasure) {
  if (!erasure.found) return nothingFound();
  return [
    h('div', { role: 'status' }, notice('good',
      h('strong', '', t(`Erased the data of ${named}, except for what stays.`, `已删除 ${named} 的数据，“仍会保留”中列出的除外。`)),
      !erasure.overwritten && h('p', 'muted', t('The database’s files may hold traces until their space is reused.', '在空间被复用之前，数据库文件中可能仍有残留。')))),
    h('div', 'pair', whatGoes(t('What went', '已删除'), erasure), whatStays(erasure)),
  ];
}
