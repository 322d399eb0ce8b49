import { get } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { ago, count, moment } from '../lib/format.js';
import { locale, t } from '../lib/language.js';
import { may } from '../lib/session.js';
import { sum } from '../parts/chart.js';
import { botSelect, filters } from '../parts/filters.js';
import { badge, empty, facts, figure, heading, panel } from '../parts/layout.js';
import { who } from '../parts/names.js';
import { paged } from '../parts/paged.js';
import { periodControls, periodParameters } from '../parts/period.js';
import { promptVersion } from '../parts/prompt.js';
import { region } from '../parts/region.js';
import { table } from '../parts/table.js';

/** @import { RatedTurn, Rating, RatingCount } from '../../schema.js' */
/** @import { Query, Visit } from '../lib/route.js' */
/** @import { Column } from '../parts/table.js' */
/** @typedef {{good: number, bad: number}} Tally */

const poll = 30_000;

/** @param {Visit} visit */
export function feedbackPage(visit) {
  const { signal, query } = visit;
  const parameters = () => ({ ...periodParameters(query), bot: query.get('bot') });
  const counts = region({ signal, poll, load: async () => (await get('feedback', parameters())).items, show: showCounts });
  const turns = may('operate') ? poorlyRatedTurns(signal, parameters) : undefined;
  return [
    heading(t('Feedback', '反馈'), t('How people rated answers, with the thumbs or with a reaction.', '用户通过按钮或表情回复给回答的评价。')),
    filters(visit, () => Promise.all([counts.refresh(), turns?.refresh()]), { ...periodControls(query), bot: botSelect(query.get('bot')) }),
    counts.element,
    turns?.element,
  ];
}

/** @param {RatingCount[]} counts */
function showCounts(counts) {
  if (counts.length === 0) {
    return h('div', 'panel', empty(t('No answer was rated in this period', '这段时间没有评价'),
      t('A bot with “feedback: true” puts thumbs under its answers.', '为机器人设置“feedback: true”后，回答下方会显示评价按钮。')));
  }
  const total = tally(counts);
  const names = new Set(counts.map((row) => row.agent));
  const agents = Array.from(names, (agent) => ({ agent, ...tally(counts.filter((row) => row.agent === agent)) }));
  return [
    h('dl', 'figures',
      figure(t('Rated good', '好评率'), goodShare(total)),
      figure(t('Good ratings', '好评'), count(total.good)),
      figure(t('Bad ratings', '差评'), count(total.bad))),
    panel(t('By agent', '按智能体'), table(agents, [[t('Agent', '智能体'), (row) => row.agent || notRecorded(), 'wide'], ...tallyColumns()])),
    panel(t('By version of the prompt', '按提示词版本'), table(counts, [
      [t('Version', '版本'), (row) => h('div', 'row', row.agent, promptVersion(row.prompt_version) ?? notRecorded()), 'wide'],
      [t('First configured', '首次配置'), (row) => row.prompt_added_at && moment(row.prompt_added_at)],
      ...tallyColumns(),
    ])),
  ];
}

/** Stands for the agent or the prompt of a turn that an older release stored. */
const notRecorded = () => h('span', 'muted', t('Not recorded', '未记录'));

/** @param {Tally[]} rows */
const tally = (rows) => ({ good: sum(rows.map((row) => row.good)), bad: sum(rows.map((row) => row.bad)) });

/** @param {Tally} ratings */
const goodShare = ({ good, bad }) => (good / (good + bad)).toLocaleString(locale(), { style: 'percent' });

/** @returns {Column<Tally>[]} */
const tallyColumns = () => [
  [t('Good', '好评'), (row) => count(row.good), 'number'],
  [t('Bad', '差评'), (row) => count(row.bad), 'number'],
  [t('Rated good', '好评率'), (row) => h('strong', '', goodShare(row)), 'number'],
];

/**
 * @param {AbortSignal} signal
 * @param {() => Query} parameters
 */
function poorlyRatedTurns(signal, parameters) {
  return paged({
    signal,
    poll,
    more: t('Show more', '显示更多'),
    load: (cursor) => get('feedback/turns', { ...parameters(), cursor }),
    show: (rows, more) => rows.length > 0 && [
      panel(t('Poorly rated turns', '收到差评的回答'), table(rows, [
        [t('Request and answer', '提问与回答'), exchange, 'wide'],
        [t('Agent', '智能体'), (row) => [row.agent, ' ', facts(row.bot)]],
        [t('Version', '版本'), (row) => promptVersion(row.prompt_version)],
      ])),
      more,
    ],
  });
}

/** @param {RatedTurn} row */
function exchange({ conversation, turn, deleted, request, answer, ratings }) {
  const link = h('a', { href: `#/conversations/${conversation}?at=${turn}` }, request ?? t('A request without text', '没有文字的提问'));
  return [
    h('div', 'clamped', deleted ? h('span', 'muted', t('This turn has been deleted', '这一轮已被删除')) : link),
    answer && h('div', 'clamped muted', answer),
    ratings.map(showRating),
  ];
}

/** @param {Rating} given */
function showRating({ person, name, rating, reason, at }) {
  const verdict = rating === 'good' ? badge(t('Good', '好评'), 'good') : badge(t('Bad', '差评'), 'bad');
  return h('div', 'rating', h('div', 'row', verdict, who({ id: person, name }), facts(ago(at))), reason && h('div', 'plain', reason));
}
