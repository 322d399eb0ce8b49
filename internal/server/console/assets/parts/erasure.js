// What an erasure removes and what it leaves, in words. docs/reference/data.md says the same at more length.

import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { t } from '../lib/language.js';
import { panel } from './layout.js';

/** @import { Erasure, ErasureCounts } from '../../schema.js' */
/** @import { Child } from '../lib/dom.js' */

/**
 * @param {string} title
 * @param {ErasureCounts & Partial<Erasure>} counts
 */
export function whatGoes(title, counts) {
  /** @type {[number | undefined, string][]} */
  const kinds = [
    [counts.conversations, t('Their own conversations and tasks, with their files', '本人的会话和任务，连同其中的文件')],
    [counts.turns, t('Their turns in shared conversations', '本人在共享会话中的轮次')],
    [counts.messages, t('Their messages', '本人的消息')],
    [counts.quotes, t('Quotes and forwards of their words, or of the bot’s answers to them', '对本人发言或相关回答的引用和转发')],
    [counts.answers, t('Other people’s turns in which the bot had their words in view: its answer and tool calls go, and the question stays',
      '其他人的轮次中，机器人看到过本人发言后写下的回答和工具调用（提问保留）')],
    [counts.summaries, t('Summaries written with their words in view', '看到过本人发言后写下的总结')],
    [counts.tasks, t('Other people’s tasks that had their words in view: the results and files go', '看到过本人发言的他人任务的结果和文件')],
    [counts.memories, t('Remembered facts: theirs, and those that the bot worded with their words in view', '记忆：本人的，以及机器人看到过本人发言后写下的')],
    [counts.schedules, t('Their schedules', '本人的定时任务')],
    [counts.replies, t('Replies that had not been delivered', '尚未送达的回复')],
    [counts.files, t('Files in shared workspaces', '共享工作区中的文件')],
  ];
  return panel(title, list(
    ...kinds.map(([number, text]) => (number ? [text, t(': ', '：'), h('strong', '', count(number))] : undefined)),
    counts.turns + counts.answers > 0 && t('The reasons that others gave for rating those turns, and the titles of later branches', '其他人评价这些轮次时写下的理由，以及之后各分支的标题'),
    t('Their attachments, name, admission, connections, ratings and unsent replies, and the search index’s record of all that goes',
      '本人的附件、姓名、放行记录、已连接账号、评价和未发出的回复，以及搜索索引中的相应内容')));
}

/** @param {ErasureCounts} counts */
export function whatStays({ schedules_kept }) {
  return panel(t('What stays', '仍会保留'), list(
    t('Everything on the chat platform, the bot’s answers included, and what is at the model’s provider, in logs and in backups',
      '聊天平台上的全部内容（包括机器人的回答），以及模型服务商、日志和备份中的内容'),
    t('What other people wrote themselves and what hooks posted, even about this person', '其他人自己写下的内容和钩子发来的消息，即使与本人有关'),
    t('The arguments of other people’s tool calls in the audit log, even where the bot took them from this person’s words',
      '审计日志中其他人的工具调用参数，即使取自本人的发言'),
    t('What tools did or saved: files in a shared workspace, documents, and messages to other chats', '工具已做的操作和保存的内容：共享工作区中的文件、文档、发往其他聊天的消息'),
    t('Answers in other chats that drew on a fact which this person shared with everyone, or on a private answer',
      '其他聊天中，依据本人共享给所有人的记忆或某条私聊回答写下的回答'),
    t('Their words where no author is recorded: in forwards that an earlier release stored, and in WeCom’s quotes in other chats',
      '未记录作者的本人发言：旧版本保存的合并转发，以及企业微信其他聊天中的引用'),
    schedules_kept > 0 && [
      t('Other people’s schedules that the bot worded with their words in view: ', '机器人看到过本人发言后为其他人写下的定时任务：'),
      h('strong', '', count(schedules_kept)),
    ],
    t('Their id in the audit log and on what they approved, and their usage under nobody’s name', '审计日志和其批准记录中本人的 ID，以及不再记名的用量')));
}

/** @param {...Child} items */
const list = (...items) => h('ul', 'points', items.filter(Boolean).map((item) => h('li', '', item)));
