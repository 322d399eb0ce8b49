// How people and conversations are named and linked.

import { h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { badge } from './layout.js';

/** @import { Conversation, Person, Place } from '../../schema.js' */

/**
 * A platform's id: cut short to the eye, and whole for a click and a copy.
 * @param {string} [id]
 */
export const identifier = (id) => id && h('code', { class: 'id', title: id }, id);

/** @param {Person} person A person, or a group. */
export const who = ({ id, name }) => (name ? h('span', { title: id }, name) : identifier(id));

/**
 * @param {number} [id]
 * @param {string} [text]
 */
export const conversationLink = (id, text = t('Conversation', '查看会话')) => (id ? h('a', { href: `#/conversations/${id}` }, text) : undefined);

/**
 * The name of a row's chat, as a link to its conversation if it has one.
 * @param {Place} place
 */
export function chatLink({ bot, conversation, chat, chat_name, direct }) {
  const unnamed = direct ? t('Direct chat', '单聊') : undefined;
  const name = chat && bot === 'web' ? t('Web chat', '网页聊天') : chat_name ?? unnamed;
  return conversationLink(conversation, name) ?? (chat && who({ id: chat, name }));
}

/** @param {Conversation} conversation */
export function chatName({ bot, chat_name, direct, sender }) {
  if (bot === 'web') return t('Web chat', '网页聊天');
  return direct ? sender?.name ?? t('Direct chat', '单聊') : chat_name ?? t('Group', '群聊');
}

/** @param {Conversation} conversation */
export const activity = ({ running, awaits_approval, waiting }) => [
  awaits_approval ? badge(t('Waits for approval', '等待审批'), 'attention') : running && badge(t('Running', '进行中'), 'accent'),
  waiting > 0 && badge(t(`${waiting} waiting`, `${waiting} 条等待中`), 'attention'),
];
