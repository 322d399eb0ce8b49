// The actions of the audit log, in words.

import { t } from './language.js';

/** @import { Tone } from '../parts/layout.js' */

/** @returns {Record<string, [title: string, tone?: Tone]>} */
const actions = () => ({
  'admission.admitted': [t('Admitted', '已放行'), 'good'],
  'admission.declined': [t('Kept out', '已禁止使用'), 'bad'],
  'admission.refused': [t('Asked for access', '请求使用'), 'attention'],
  'answer.shared': [t('Answer shared', '分享回答')],
  'approval.approved': [t('Approved', '已批准'), 'good'],
  'approval.denied': [t('Denied', '已拒绝'), 'bad'],
  'approval.expired': [t('Approval expired', '审批已过期')],
  'approval.no_approver': [t('No approver', '没有审批人'), 'bad'],
  'approval.pending': [t('Approval requested', '请求审批'), 'attention'],
  'approval.withdrawn': [t('Approval withdrawn', '审批已撤回')],
  'connection.connected': [t('Account connected', '账号已连接'), 'good'],
  'connection.failed': [t('Connection failed', '连接失败'), 'bad'],
  'connection.installed': [t('Server installed', '服务已安装'), 'good'],
  'connection.lapsed': [t('Connection lapsed', '连接已失效')],
  'connection.requested': [t('Connection requested', '请求连接')],
  'connection.revoked': [t('Connection revoked', '连接已撤销')],
  'connection.settled': [t('Connection request closed', '连接请求已结束')],
  'conversation.forked': [t('Conversation forked', '分叉会话')],
  'conversation.stopped': [t('Turn stopped', '停止轮次')],
  'conversation.truncated': [t('Turns undone', '撤销轮次')],
  'feedback.read': [t('Feedback read', '查看反馈')],
  'message.posted': [t('Message posted by API', '通过 API 发送消息')],
  'message.sent': [t('Message sent', '发送消息')],
  'moderation.blocked': [t('Content blocked', '内容已拦截'), 'bad'],
  'moderation.masked': [t('Data masked', '数据已脱敏'), 'attention'],
  'person.departed': [t('Left the company', '已离职')],
  'person.erased': [t('Person erased', '删除个人数据'), 'bad'],
  'reply.dismissed': [t('Reply dismissed', '忽略回复')],
  'reply.resent': [t('Reply sent again', '重新发送回复')],
  'schedule.paused': [t('Schedule paused', '定时任务已暂停'), 'attention'],
  'session.ended': [t('Logged out', '退出登录')],
  'session.started': [t('Logged in', '登录')],
  'task.started': [t('Task started', '任务开始')],
  'tool.failed': [t('Tool failed', '工具失败'), 'bad'],
  'tool.finished': [t('Tool finished', '工具完成')],
  'tool.started': [t('Tool started', '工具开始')],
  'transcript.read': [t('Transcript read', '查看会话记录')],
  'transcripts.searched': [t('Transcripts searched', '搜索会话记录')],
});

/**
 * An action that has no words here is shown by its code.
 * @param {string} code
 */
export const action = (code) => actions()[code] ?? [code];
