// Why a message got no answer, and how a turn ended, in words that say what to do about it.

import { t } from './language.js';

/** @typedef {[title: string, explanation: string]} Reason */

/** @returns {Record<string, Reason>} */
export const reasons = () => ({
  not_mentioned: t(
    ['Not mentioned', 'In a group the bot answers only when mentioned, unless require_mention is off.'],
    ['未被 @', '群聊中机器人只在被 @ 时回答，除非关闭 require_mention。']),
  from_bot: t(
    ['Sent by a bot', 'Other bots are ignored unless they are allowed.'],
    ['来自其他机器人', '未经允许的机器人消息会被忽略。']),
  too_many_hops: t(
    ['Bots in a loop', 'Bots had answered each other too often with no person between.'],
    ['机器人互相回复', '机器人之间连续回复的次数已达上限。']),
  not_allowed: t(
    ['Not allowed', 'The sender is not in allow_users. Admit them under Approvals.'],
    ['不在允许名单', '发送者不在 allow_users 中，可在“审批”页放行。']),
  no_right: t(
    ['No right', 'The command needs a right that the sender lacks.'],
    ['没有权限', '发送者没有执行该命令的权限。']),
  not_a_command: t(
    ['Not a command', 'It was a mistyped command, or a plain yes or no to an approval. The sender was told what to type.'],
    ['不是命令', '这是拼错的命令，或对审批的文字回复，已告知正确的写法。']),
  stale_command: t(
    ['Stale command', 'The command arrived more than an hour after it was sent.'],
    ['命令已过期', '命令发出一小时后才送达。']),
  too_fast: t(
    ['Too fast', 'The sender went over the bot’s rate_limit, and was told so once.'],
    ['发送过快', '发送者超出了机器人的 rate_limit，已提示过一次。']),
  queue_full: t(
    ['Queue full', 'Too many messages were waiting in this conversation.'],
    ['队列已满', '该会话中等待的消息过多。']),
  too_long: t(['Too long', 'The text is over 1 MiB.'], ['消息过长', '文本超过 1 MiB。']),
  unreadable: t(['Unreadable', 'The bot cannot read this type of message.'], ['无法读取', '机器人无法读取这种消息。']),
  damaged: t(
    ['Damaged', 'The stored message could not be read. The sender was asked to send it again.'],
    ['已损坏', '存储的消息无法读取，已请发送者重发。']),
  no_route: t(
    ['Department unknown', 'The sender’s department, which chooses the agent, could not be looked up. They were asked to try again later.'],
    ['查不到部门', '查不到发送者所在的部门，无法选择智能体，已请对方稍后重发。']),
  empty: t(['Empty', 'The message held nothing to answer.'], ['空消息', '消息中没有可回答的内容。']),
  recalled: t(['Recalled', 'The sender took it back while it waited.'], ['已撤回', '发送者在等待期间撤回了消息。']),
  stopped: t(['Stopped', 'A person stopped the turn.'], ['已停止', '有人停止了这一轮。']),
  failed: t(['Failed', 'The model gave no usable answer.'], ['失败', '模型没有给出可用的回答。']),
  halted: t(['Halted', 'The guardrail ended a turn that made no progress.'], ['被护栏终止', '护栏终止了没有进展的一轮。']),
  blocked: t(['Blocked', 'Moderation stopped the request or the answer. The audit log has the rule.'], ['已拦截', '内容审核拦截了请求或回答，规则见审计日志。']),
  out_of_steps: t(['Out of steps', 'The turn reached max_iterations.'], ['步数用尽', '这一轮达到了 max_iterations。']),
  out_of_time: t(['Out of time', 'The turn reached its time limit.'], ['超时', '这一轮达到了时间上限。']),
  out_of_tokens: t(['Out of tokens', 'A token budget is spent.'], ['额度用尽', 'token 预算已用完。']),
  out_of_room: t(['Out of room', 'The conversation does not fit the model’s window.'], ['上下文已满', '会话超出了模型的上下文窗口。']),
  crashed: t(
    ['Crashed', 'The turn met a fault in gatewayd three times. The log has the cause.'],
    ['内部错误', 'gatewayd 在这一轮中三次出现故障，原因见日志。']),
  set_aside: t(
    ['Set aside', 'The model refused its content, or its stored record is damaged.'],
    ['已搁置', '模型拒绝了其中的内容，或其存储记录已损坏。']),
});

/**
 * A code that the console does not know is shown as it is.
 * @param {string} code
 * @returns {Reason}
 */
export const reason = (code) => reasons()[code] ?? [code, ''];
