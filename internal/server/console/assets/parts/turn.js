// A turn as a timeline: who said what, each tool call, and how it ended.

import { h } from '../lib/dom.js';
import { count, duration, indented, moment, tokens } from '../lib/format.js';
import { t } from '../lib/language.js';
import { prose } from '../lib/markdown.js';
import { reason } from '../lib/reasons.js';
import { badge, facts, notice, verbatim } from './layout.js';
import { identifier, who } from './names.js';
import { promptVersion } from './prompt.js';
import { showTasks } from './tasks.js';

/** @import { Item, Turn, Usage } from '../../schema.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Tone } from './layout.js' */

/**
 * @param {Turn} turn
 * @param {Child} actions
 */
export function showTurn(turn, actions) {
  const { at, outcome, items } = turn;
  const steps = h('ol', 'steps', items.map((item, place) => step(item, `${turn.id}-${place}`)));
  if (!outcome && items.every((item) => item.kind === 'jump')) return h('div', 'between', steps);
  return h('article', 'panel turn',
    h('header', 'row spread',
      h('div', 'row', outcomeBadges(turn), facts(moment(at), took(turn.took_ms), spent(turn.usage))),
      h('div', 'row', promptVersion(turn.prompt_version, 'small quiet'), actions)),
    steps,
    turn.tasks && showTasks(turn.tasks),
    turn.delivery === 'undelivered' && undelivered(),
    ending(turn));
}

/** @param {Turn} turn */
function outcomeBadges({ outcome, delivery }) {
  if (!delivery) return outcome && outcomeBadge(outcome);
  return [
    outcome && outcome !== 'answered' && outcomeBadge(outcome),
    delivery === 'sending' ? badge(t('Not delivered yet', '尚未送达'), 'attention') : badge(t('Not delivered', '未送达'), 'bad'),
  ];
}

const undelivered = () => notice('bad', h('p', '',
  t('All or part of this turn’s reply never reached the chat. ', '这一轮的回复全部或部分未能送达。'),
  h('a', { href: '#/unanswered?view=replies' }, t('Undelivered replies', '未送达的回复'))));

/** @param {string} outcome */
function outcomeBadge(outcome) {
  if (outcome === 'answered') return badge(t('Answered', '已回答'), 'good');
  if (outcome === 'compressed') return badge(t('Compressed', '已压缩'), 'good');
  return badge(reason(outcome)[0], outcome === 'stopped' ? '' : 'bad');
}

/** @param {Turn} turn */
function ending({ outcome = '', delivery, cause, error, notice: told }) {
  const [, explanation] = reason(outcome);
  if (!explanation && !cause && !told) return undefined;
  return notice(explanation && outcome !== 'stopped' ? 'bad' : '',
    h('p', '', explanation),
    cause && h('p', 'plain', h('code', '', error ?? cause)),
    told && h('p', 'plain muted', delivery ? t('The chat was to be told: ', '要告知用户的内容：') : t('The chat was told: ', '已告知用户：'), told));
}

/**
 * @param {Item} item
 * @param {string} key Tells the item from all others on the page.
 */
function step(item, key) {
  return h('li', { class: item.kind, 'data-entry': item.id }, item.kind === 'tool' ? toolCall(item, key) : words(item, key));
}

/**
 * @param {Item} item
 * @param {string} key
 * @returns {Child}
 */
function words(item, key) {
  const costs = facts(item.model, took(item.took_ms), spent(item.usage));
  switch (item.kind) {
    case 'user':
      return [
        sender(item),
        prose(item),
        files(item),
        item.context && folded(`context-${key}`, t('Context', '附带的上下文'), verbatim(item.context)),
      ];
    case 'assistant':
      return [
        h('div', 'row', h('strong', '', t('Agent', '智能体')), costs, status(item)),
        item.reasoning && folded(`reasoning-${key}`, t('Reasoning', '思考过程'), verbatim(item.reasoning)),
        item.erased ? erased() : prose(item),
      ];
    case 'jump':
      return facts(jumps()[item.text ?? ''] ?? item.text, moment(item.at));
    default: {
      const title = [asides()[item.kind] ?? item.kind, costs, status(item)];
      return item.text ? folded(`aside-${key}`, title, files(item), prose(item)) : h('div', 'row muted', title);
    }
  }
}

/** @param {Item} item */
function sender({ sender: id, sender_name, speaker }) {
  const name = sender_name ?? speaker;
  return h('div', 'row', h('strong', { title: id }, name ?? t('Person', '用户')), !name && facts(identifier(id)));
}

/**
 * @param {Item} item
 * @param {string} key
 */
function toolCall(item, key) {
  const { tool, arguments: given = '', text, approved_by, approved_by_name, verdict } = item;
  return [
    folded(`tool-${key}`,
      [h('code', 'name', tool), h('code', 'gist', !item.erased && given.slice(0, 200)), facts(took(item.took_ms)), status(item)],
      h('p', 'facts', t('Arguments', '参数')), item.erased ? erased() : verbatim(indented(given)),
      text && [h('p', 'facts', t('Result', '结果')), verbatim(text)]),
    approved_by && facts([t('Approved by ', '批准人 '), who({ id: approved_by, name: approved_by_name })]),
    files(item),
    verdict && notice(verdict.halt ? 'bad' : 'attention', h('strong', '', t('Guardrail: ', '护栏：'), verdict.detector), h('p', '', verdict.note)),
  ];
}

/**
 * @param {string} id By which a redraw keeps it open.
 * @param {Child} summary
 * @param {...Child} content
 */
const folded = (id, summary, ...content) => h('details', '', h('summary', { id }, summary), h('div', '', content));

const erased = () => h('p', 'muted', t('Erased: this was written with an erased person’s words in view.', '已删除：这是在看到过被删除用户的发言后写下的。'));

/** @param {Item} item */
const files = (item) => item.files && h('div', 'row', item.files.map((file) => h('code', 'file', file)));

/** @param {number} [milliseconds] */
const took = (milliseconds) => (milliseconds ? duration(milliseconds / 1000) : '');

/** @param {Usage} [usage] */
function spent({ input = 0, cached = 0, output = 0, estimated } = {}) {
  const title = t(`${count(input)} in, of which ${count(cached)} cached; ${count(output)} out`,
    `输入 ${count(input)}（缓存 ${count(cached)}），输出 ${count(output)}`);
  return input + output > 0 && h('span', { title }, estimated && '≈', tokens(input + output));
}

/** @param {Item} item */
function status(item) {
  /** @type {Record<NonNullable<Item['status']>, [string, Tone]>} */
  const badges = {
    pending: [t('Not run yet', '尚未运行'), ''],
    started: [t('Running', '运行中'), 'accent'],
    waiting: item.tool === 'delegate' ? [t('Waits for tasks', '等待任务'), 'accent'] : [t('Waits for a person', '等待确认'), 'attention'],
    ok: [t('Done', '完成'), 'good'],
    failed: [t('Failed', '失败'), 'bad'],
    denied: [t('Denied', '已拒绝'), 'bad'],
    blocked: [t('Blocked', '已拦截'), 'bad'],
    not_run: [t('Not run', '未运行'), ''],
    interrupted: [t('Interrupted, outcome unknown', '已中断，结果未知'), 'attention'],
    incomplete: [t('Cut short', '未完成'), 'attention'],
  };
  return item.status && badge(...badges[item.status]);
}

/** @returns {Partial<Record<Item['kind'], string>>} */
const asides = () => ({
  advice: t('Advice', '顾问意见'),
  caption: t('An image, described', '图片描述'),
  summary: t('Earlier turns were summarised', '较早的轮次已总结'),
  shrink: t('Old tool output was shortened', '旧的工具输出已截短'),
  clip: t('A long text was saved to a file', '长文本已存为文件'),
  setback: t('A setback', '遇到问题'),
  omit: t('Earlier turns were left out of the prompt', '较早的轮次未放入提示词'),
});

/** @returns {Record<string, string>} */
const jumps = () => ({
  new: t('Started afresh', '重新开始'),
  undo: t('Later turns were undone', '之后的轮次已撤销'),
  truncate: t('Later turns were undone', '之后的轮次已撤销'),
  retry: t('Asked again', '重新回答'),
  fork: t('Forked here', '从这里分叉'),
  resume: t('Resumed here', '从这里恢复'),
});
