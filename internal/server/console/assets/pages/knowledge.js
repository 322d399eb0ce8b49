import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { ago, count } from '../lib/format.js';
import { t } from '../lib/language.js';
import { form, select } from '../parts/controls.js';
import { badge, empty, facts, heading, notice } from '../parts/layout.js';
import { region } from '../parts/region.js';
import { table } from '../parts/table.js';

/** @import { KnowledgeBase, KnowledgeResults, Passage } from '../../schema.js' */
/** @import { Visit } from '../lib/route.js' */

/** @param {Visit} visit */
export function knowledgePage({ signal }) {
  const search = h('div');
  const bases = region({
    signal,
    poll: 5_000,
    load: () => get('knowledge'),
    show({ items }) {
      if (items.length === 0) {
        return h('div', 'panel', empty(t('There is no knowledge base', '还没有知识库'),
          t('Add a folder or a Feishu wiki under knowledge in the configuration.', '请在配置的 knowledge 下添加文件夹或飞书知识空间。')));
      }
      // The box is made once and lies outside the region, so that a refresh keeps what was typed.
      if (!search.hasChildNodes()) fill(search, searchBox(items.map(({ name }) => name)));
      return [h('h2', '', t('Bases', '全部知识库')), items.map(showBase)];
    },
  });
  return [heading(t('Knowledge', '知识库'), t('The documents that agents answer from.', '智能体回答时所依据的文档。')), search, bases.element];
}

/**
 * Searches when the form is sent, and not at each key, since an embedding model may charge for every query.
 * @param {string[]} names
 */
function searchBox(names) {
  const label = t('Try a question', '输入问题试试');
  const query = h('input', { type: 'search', required: true, maxlength: 500, 'aria-label': label, placeholder: label });
  const base = select(t('Base', '知识库'), [['', t('All bases', '全部知识库')]], '');
  base.append(...names.map((name) => h('option', {}, name)));
  const results = h('div', { class: 'stack', 'aria-live': 'polite' });

  async function search() {
    fill(results);
    fill(results, showResults(await get('knowledge/search', { q: query.value, base: base.value })));
  }

  return form('stack', search,
    h('div', { class: 'row filters', role: 'search' }, query, base, h('button', { type: 'submit', class: 'primary' }, t('Search', '搜索'))),
    results);
}

/** @param {KnowledgeResults} results */
function showResults({ items, failed_stages: failed = [] }) {
  /** @type {Record<string, string>} */
  const failures = {
    embedding: t('The embedding model failed, so only words were compared.', '向量模型调用失败，本次只按词语匹配。'),
    rerank: t('The reranker failed, so the order may be worse.', '重排序失败，排序可能不够准确。'),
    index: t('A part of the index is damaged. The next sync rebuilds it.', '部分索引已损坏，下次同步时会重建。'),
  };
  return [
    [...new Set(failed)].map((stage) => notice('attention', failures[stage] ?? stage, t(' The log has the cause.', '原因见日志。'))),
    items.length === 0
      ? h('div', 'panel', empty(t('No passage matches', '没有匹配的段落'), t('Try the words that the documents use.', '试试文档里的用词。')))
      : h('p', 'muted', t('Best first. Limits on who may search do not apply here.', '最相关的在前。此处不受知识库访问范围的限制。')),
    items.map(showPassage),
  ];
}

/** @param {Passage} passage */
function showPassage({ base, source, title, section, page, link = '', text }) {
  const linked = /^https?:\/\//i.test(link) ? h('a', { href: link, target: '_blank', rel: 'noopener noreferrer' }, title) : title;
  return h('article', 'panel padded stack',
    h('div', '', h('h2', '', linked), facts(base, source, section, page && t(`page ${page}`, `第 ${page} 页`))),
    h('div', 'plain', text));
}

/** @param {KnowledgeBase} base */
function showBase(base) {
  const { name, description, documents, chunks, embedded, synced_at: synced, problems } = base;
  return h('section', { class: 'panel padded stack', 'aria-label': name },
    h('div', '',
      h('div', 'row', h('h3', '', name), showState(base)),
      h('p', 'muted', description),
      facts(
        t(`Documents: ${count(documents)}`, `文档：${count(documents)}`),
        t(`Passages: ${count(chunks)}`, `段落：${count(chunks)}`),
        embedded !== undefined && t(`Embedded: ${count(embedded)}`, `已向量化：${count(embedded)}`),
        synced && [t('Last sync: ', '上次同步：'), ago(synced)])),
    problems.length > 0 && notice('attention',
      h('strong', '', t('The last sync had problems. The next one tries again.', '上次同步有以下问题，下次会重试。')),
      h('ul', '', problems.map((problem) => h('li', '', problem)))),
    base.skipped > 0 && showSkipped(base));
}

/** @param {KnowledgeBase} base */
function showState({ synced_at: synced, syncing, problems }) {
  if (!synced) return badge(t('Being indexed', '首次索引中'), 'accent');
  if (problems.length > 0) return badge(t('Has problems', '有问题'), 'attention');
  return syncing ? badge(t('Syncing', '同步中'), 'accent') : badge(t('Synced', '已同步'), 'good');
}

/** @param {KnowledgeBase} base */
function showSkipped({ name, skipped, skipped_documents: listed }) {
  const more = skipped - listed.length;
  return h('details', '',
    h('summary', { id: `skipped-${name}` }, t(`Skipped: ${count(skipped)}`, `已跳过：${count(skipped)}`)),
    table(listed, [[t('Document and reason', '文档及原因'), (row) => [h('div', '', row.source), facts(row.reason)], 'wide']]),
    more > 0 && h('p', 'muted', t(`And ${count(more)} more.`, `另有 ${count(more)} 个。`)));
}
