// The frame around every page: the menu, and what each address leads to.

import { logOut } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { may } from '../lib/session.js';
import { approvalsPage } from '../pages/approvals.js';
import { auditPage } from '../pages/audit.js';
import { chatPage } from '../pages/chat.js';
import { conversationPage } from '../pages/conversation.js';
import { conversationsPage } from '../pages/conversations.js';
import { erasePage } from '../pages/erase.js';
import { feedbackPage } from '../pages/feedback.js';
import { knowledgePage } from '../pages/knowledge.js';
import { overviewPage } from '../pages/overview.js';
import { unansweredPage } from '../pages/unanswered.js';
import { usagePage } from '../pages/usage.js';
import { account } from './account.js';
import { button, iconButton } from './controls.js';
import { icon } from './icon.js';
import { heading } from './layout.js';
import { brand, settings } from './settings.js';
import { showWaiting } from './waiting.js';

/** @import { Right } from '../../schema.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Visit } from '../lib/route.js' */
/** @import { IconName } from './icon.js' */
/** @typedef {[name: IconName, title: string, right: Right, page: (visit: Visit) => Child]} Entry */

/** @returns {Entry[]} */
const entries = () => [
  ['overview', t('Overview', '概览'), 'view', overviewPage],
  ['chat', t('Chat', '聊天'), 'chat', chatPage],
  ['conversations', t('Conversations', '会话'), 'operate', (visit) => (visit.id ? conversationPage(visit) : conversationsPage(visit))],
  ['unanswered', t('Not answered', '未回复'), 'operate', unansweredPage],
  ['approvals', t('Approvals', '审批'), 'operate', approvalsPage],
  ['knowledge', t('Knowledge', '知识库'), 'administer', knowledgePage],
  ['usage', t('Usage', '用量'), 'view', usagePage],
  ['feedback', t('Feedback', '反馈'), 'view', feedbackPage],
  ['audit', t('Audit log', '审计日志'), 'govern', auditPage],
  ['erase', t('Erase a person', '删除个人数据'), 'govern', erasePage],
];

/** @param {boolean} hasOthers Whether the role has any page. */
function forbiddenPage(hasOthers) {
  return heading(t('No access', '无权访问'), hasOthers
    ? t('Your role does not include this page.', '你的角色无权查看此页面。')
    : t('Your role has no page in the console: it can only send messages through the API.', '你的角色在控制台中没有可用页面，只能通过 API 发送消息。'));
}

/**
 * @param {Visit} visit
 * @param {() => void} redraw
 */
export function shell(visit, redraw) {
  const allowed = entries().filter(([, , right]) => may(right));
  const [current, , right, page] = entries().find(([name]) => name === visit.name) ?? allowed[0] ?? [];
  const content = page && right && may(right) ? page(visit) : forbiddenPage(allowed.length > 0);
  const main = h('main', { class: `stack page-${current}`, tabindex: -1 }, content);
  const opener = iconButton('menu', t('Menu', '菜单'), () => {
    opener.ariaExpanded = String(opener.ariaExpanded !== 'true');
  });
  opener.classList.add('opener');
  opener.ariaExpanded = 'false';
  const links = new Map(allowed.map(([name, title]) => [name, h('a', { href: `#/${name}`, 'aria-current': name === current && 'page' }, icon(name), title)]));
  showWaiting(links, visit.signal);
  return h('div', 'shell',
    button(t('Skip to the content', '跳到正文'), () => main.focus(), 'skip'),
    h('header', 'side',
      h('div', 'row spread', brand(), opener),
      h('div', 'menu',
        h('nav', { 'aria-label': t('Pages', '页面') }, [...links.values()]),
        h('div', '', account(), settings(redraw, iconButton('leave', t('Log out', '退出登录'), logOut))))),
    main);
}
