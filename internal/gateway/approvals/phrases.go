package approvals

import (
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// A wording holds the words of a card that depend on who decides.
type wording struct {
	title, howToAnswer      i18n.Phrase
	approveLabel, denyLabel i18n.Phrase
	approved, denied        i18n.Phrase
	approvedBy, deniedBy    i18n.Phrase
}

var approverWording = wording{
	title: i18n.Phrase{English: "Approve this call?", Chinese: "是否批准这次调用？"},
	howToAnswer: i18n.Phrase{
		English: "An approver can answer until %s, here or with `/approve %s` or `/deny %s`. Silence denies.",
		Chinese: "审批人可在 %s 之前点击按钮，或发送 `/approve %s`、`/deny %s`。超时视为拒绝。"},
	approveLabel: i18n.Phrase{English: "Approve", Chinese: "批准"},
	denyLabel:    i18n.Phrase{English: "Deny", Chinese: "拒绝"},
	approved:     i18n.Phrase{English: "Approved", Chinese: "已批准"},
	denied:       i18n.Phrase{English: "Denied", Chinese: "已拒绝"},
	approvedBy:   i18n.Phrase{English: "Approved by %s.", Chinese: "由 %s 批准。"},
	deniedBy:     i18n.Phrase{English: "Denied by %s.", Chinese: "由 %s 拒绝。"},
}

var askerWording = wording{
	title: i18n.Phrase{English: "Go ahead with this?", Chinese: "是否继续？"},
	howToAnswer: i18n.Phrase{
		English: "Nothing happens unless the person who asked confirms by %s, here or with `/approve %s`. `/deny %s` cancels.",
		Chinese: "需要提问者本人在 %s 之前点击按钮或发送 `/approve %s` 确认，否则不会执行。发送 `/deny %s` 可以取消。"},
	approveLabel: i18n.Phrase{English: "Confirm", Chinese: "确认"},
	denyLabel:    i18n.Phrase{English: "Cancel", Chinese: "取消"},
	approved:     i18n.Phrase{English: "Confirmed", Chinese: "已确认"},
	denied:       i18n.Phrase{English: "Cancelled", Chinese: "已取消"},
	approvedBy:   i18n.Phrase{English: "Confirmed by %s.", Chinese: "由 %s 确认。"},
	deniedBy:     i18n.Phrase{English: "Cancelled by %s.", Chinese: "由 %s 取消。"},
}

func wordingOf(a store.Approval) wording {
	if a.ByAsker {
		return askerWording
	}
	return approverWording
}

// The rest of a card's text.
var (
	asksToRun   = i18n.Phrase{English: "For %s, the assistant asks to run `%s`:", Chinese: "助手想为 %s 运行 `%s`："}
	askedBy     = i18n.Phrase{English: "Asked for by %s.", Chinese: "由 %s 提出。"}
	callAbove   = i18n.Phrase{English: "The whole call is in the message above.", Chinese: "完整的调用内容见上一条消息。"}
	mayDisclose = i18n.Phrase{
		English: "This request has read private data. Others in the group could read whatever this call stores.",
		Chinese: "这个请求读取过私人数据。这次调用保存的内容，群里的其他人也可能读到。"}
	sentToApprovers = i18n.Phrase{English: "I have sent this to the approvers.", Chinese: "已转发给审批人。"}
	notRun          = i18n.Phrase{English: "Not run", Chinese: "未执行"}
	expired         = i18n.Phrase{English: "Expired: nobody answered in time.", Chinese: "已过期：没有人及时审批。"}
	withdrawn       = i18n.Phrase{English: "Withdrawn: the request ended first.", Chinese: "已撤回：请求已经结束。"}
)

// The replies to an answer that decides nothing.
var (
	notApprover = i18n.Phrase{
		English: "Only an approver of this bot can answer that, and you are not one.",
		Chinese: "只有这个机器人的审批人才能审批，你不是审批人。"}
	notAsker       = i18n.Phrase{English: "Only the person who asked can answer that.", Chinese: "只有提问者本人才能确认。"}
	noSuchApproval = i18n.Phrase{English: "No such call is waiting for approval here.", Chinese: "这里没有等待审批的对应调用。"}
	ambiguous      = i18n.Phrase{
		English: "Several calls are waiting. Add the id that the card shows.",
		Chinese: "有多个调用在等待审批，请加上卡片上的 ID。"}
	alreadySettled = i18n.Phrase{
		English: "That call was decided already, or has expired.",
		Chinese: "这次调用已经处理过或已过期。"}
)

// The reminder to a person whose message is queued behind an approval.
var (
	queuedBehindApproval = i18n.Phrase{
		English: "I will get to this once the call of `%s` is approved or denied, by %s at the latest.",
		Chinese: "对 `%s` 的调用正在等待审批（最迟到 %s），之后我会处理这条消息。"}
	youMayAnswer = i18n.Phrase{
		English: "To decide, use the card's buttons, `/approve %s` or `/deny %s`.",
		Chinese: "如需审批，请点击卡片上的按钮，或发送 `/approve %s`、`/deny %s`。"}
	youMayStop = i18n.Phrase{
		English: "If you have changed your mind, send `/stop` and then ask again.",
		Chinese: "如果改变了主意，请先发送 `/stop`，再重新提问。"}
)

var noApprover = i18n.Phrase{
	English: "I did not run `%s`: it needs approval, and this bot has no approver. The operator can name some in `%s`.",
	Chinese: "我没有运行 `%s`：它需要审批，但这个机器人没有审批人。管理员可以在 `%s` 中设置。"}
