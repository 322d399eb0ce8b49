import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { ago, count, duration } from '../lib/format.js';
import { locale, t } from '../lib/language.js';
import { may } from '../lib/session.js';
import { barChart, sum } from '../parts/chart.js';
import { select } from '../parts/controls.js';
import { filters } from '../parts/filters.js';
import { badge, facts, figure, heading, notice, panel } from '../parts/layout.js';
import { region } from '../parts/region.js';
import { table } from '../parts/table.js';

/** @import { Bot, Overview, Point, Queue } from '../../schema.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Visit } from '../lib/route.js' */

/** A queue whose oldest item has waited this many milliseconds is marked. */
const longWait = 60_000;

/** @param {Visit} visit */
export function overviewPage(visit) {
  const { signal, query } = visit;
  const daily = () => query.get('step') === 'day';
  const present = region({ signal, poll: 2000, load: () => get('overview'), show: showPresent });
  const past = region({
    signal,
    poll: 30_000,
    load: () => get('activity', daily() ? { step: 'day', points: 30 } : {}),
    show: ({ items }) => showPast(items, daily()),
  });
  const step = select(t('Period', '时间范围'), [['', t('Last 24 hours', '最近 24 小时')], ['day', t('Last 30 days', '最近 30 天')]], query.get('step'));
  return [
    heading(t('Overview', '概览'), t('Whether the bots can hear and answer, and how busy they are.', '机器人能否收发消息，以及当前的负载。')),
    present.element,
    h('div', 'row spread', h('h2', '', t('Activity', '活动')), filters(visit, past.refresh, { step })),
    past.element,
  ];
}

/**
 * @param {boolean} ready
 * @param {string[]} problems
 */
function headline(ready, problems) {
  if (!ready) return t('Not ready', '未就绪');
  if (problems.length) return t('Messages still arrive, but something is failing', '消息仍可接收，但存在故障');
  return t('Ready: messages can arrive and replies can leave', '已就绪：可以正常收发消息');
}

/**
 * A link to one of an operator's pages, or nothing for a viewer.
 * @param {string} href
 * @param {Child} content
 */
const operatorLink = (href, content) => (may('operate') ? h('a', { href }, content) : undefined);

/** @param {Overview} overview */
function showPresent({ ready, problems, version, started, bots, meter, open_turns, pending_approvals }) {
  const undelivered = sum(bots.map((bot) => bot.undelivered.count));
  return [
    notice(problems.length ? 'bad' : 'good',
      h('div', 'row spread',
        h('strong', '', headline(ready, problems)),
        facts(version, [t('started ', '启动时间：'), ago(started)])),
      problems.length > 0 && h('ul', '', problems.map((problem) => h('li', '', problem)))),
    h('dl', 'figures',
      figure(t('Open turns', '进行中的轮次'), count(open_turns), operatorLink('#/conversations', t('See conversations', '查看会话'))),
      figure(t('Tokens per second', '每秒 token'), count(Math.round(meter.tokens_per_second)),
        t(`Active streams: ${meter.active_streams}`, `活跃的流：${meter.active_streams}`)),
      figure(t('Waiting for approval', '等待审批'), count(pending_approvals),
        operatorLink('#/approvals', t('Decide', '去审批')), pending_approvals ? 'attention' : ''),
      figure(t('Undelivered replies', '未送达的回复'), count(undelivered),
        operatorLink('#/unanswered?view=replies', t('See why', '查看原因')), undelivered ? 'bad' : '')),
    panel(t('Bots', '机器人'), table(bots, [
      [t('Bot', '机器人'), showBot, 'wide'],
      [t('Health', '状态'), (bot) => (bot.problems.length ? badge(t('Down', '异常'), 'bad') : badge(t('Healthy', '正常'), 'good'))],
      [t('Messages waiting', '待处理消息'), (bot) => showQueue(bot.inbox), 'number'],
      [t('Replies waiting', '待发送回复'), (bot) => showQueue(bot.outbox), 'number'],
    ])),
  ];
}

/** @param {Bot} bot */
function showBot({ name, platform, agent, problems, no_approver }) {
  const defaultAgent = platform === 'web' ? [] : [agent]; // each web chat chooses its own
  const title = h('strong', '', name);
  return [
    h('div', 'row', operatorLink(`#/conversations?bot=${encodeURIComponent(name)}`, title) ?? title, facts(platform, ...defaultAgent)),
    problems.map((problem) => h('p', 'toned bad', problem)),
    no_approver && h('p', 'facts', t('It has no approvers or admins, so it refuses any call that needs one.', '未设置审批人或管理员，需要审批的调用会被直接拒绝。')),
  ];
}

/** @param {Queue} queue */
function showQueue(queue) {
  const age = duration(queue.oldest_age_ms / 1000);
  return [queue.count > 0 && badge(t(`oldest ${age}`, `最久 ${age}`), queue.oldest_age_ms > longWait ? 'attention' : ''), ' ', count(queue.count)];
}

/**
 * @param {Point[]} points
 * @param {boolean} daily
 */
function showPast(points, daily) {
  // A day is the server's, as its timestamp spells it. An hour is the reader's.
  const label = (/** @type {Point} */ { at }) => (daily ? at.slice(5, 10) : new Date(at).toLocaleTimeString(locale(), { timeStyle: 'short' }));
  return h('div', 'pair',
    panel(t('Turns', '轮次'), barChart(
      [[t('Ended well', '正常结束'), 'first'], [t('Failed', '失败'), 'bad']],
      points.map((point) => ({ label: label(point), values: [point.turns - point.failed, point.failed] })))),
    panel(t('Tokens', 'Token'), barChart(
      [[t('Input and output', '输入与输出'), 'first']],
      points.map((point) => ({ label: label(point), values: [point.tokens] })))));
}
