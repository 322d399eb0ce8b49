package accounts

import "gatewayd/internal/gateway/i18n"

// The titles, advice and buttons of a card.
var (
	openTitle        = i18n.Phrase{English: "Connect to go on", Chinese: "连接后继续"}
	closedTitle      = i18n.Phrase{English: "Connection request closed", Chinese: "连接请求已结束"}
	keepLinksPrivate = i18n.Phrase{
		English: "The links are for you alone. Do not pass them on.",
		Chinese: "链接仅供你本人使用，请勿转发。"}
	sentPrivately = i18n.Phrase{English: "The links go to %s in a direct message.", Chinese: "链接会通过私信发给 %s。"}
	waitsUntil    = i18n.Phrase{
		English: "I wait until %s, and go on by myself once this is done.",
		Chinese: "我会等到 %s，完成后自动继续。"}
	feishuAccount = i18n.Phrase{
		English: "Feishu account, so that I can do this with your own access",
		Chinese: "飞书账号（以你本人的权限来处理）"}
	connectLabel  = i18n.Phrase{English: "Connect", Chinese: "连接"}
	skipLabel     = i18n.Phrase{English: "Skip", Chinese: "跳过"}
	retryLabel    = i18n.Phrase{English: "Try again", Chinese: "重试"}
	continueLabel = i18n.Phrase{English: "Continue", Chinese: "继续"}
)

// The status of one target.
var (
	preparing       = i18n.Phrase{English: "Getting ready", Chinese: "正在准备"}
	awaitingConsent = i18n.Phrase{English: "Waiting for consent", Chinese: "等待授权"}
	connected       = i18n.Phrase{English: "Connected", Chinese: "已连接"}
	notConnected    = i18n.Phrase{English: "Not connected", Chinese: "未连接"}
	skipped         = i18n.Phrase{English: "Skipped", Chinese: "已跳过"}
	linkExpired     = i18n.Phrase{English: "The link has expired", Chinese: "链接已过期"}
	failed          = i18n.Phrase{English: "Failed: %s", Chinese: "失败：%s"}
	declined        = i18n.Phrase{English: "consent was declined", Chinese: "授权被拒绝"}
	wrongAccount    = i18n.Phrase{English: "the link was confirmed with someone else's account", Chinese: "确认链接的不是你本人的账号"}
)

// How an operation ended.
var (
	completed   = i18n.Phrase{English: "Done.", Chinese: "已完成。"}
	continuing  = i18n.Phrase{English: "Going on without the rest.", Chinese: "不再等待其余连接，继续处理。"}
	timedOut    = i18n.Phrase{English: "The time ran out.", Chinese: "已超时。"}
	stopped     = i18n.Phrase{English: "The request ended first.", Chinese: "请求已经结束。"}
	unreachable = i18n.Phrase{
		English: "I cannot send you a direct message, and links go nowhere else. Write to me directly, and ask again there.",
		Chinese: "我无法给你发私信，而链接只能通过私信发送。请私聊我并重新提出请求。"}
)

// queuedBehindOperation is the reminder to a person whose message is queued behind an operation.
var queuedBehindOperation = i18n.Phrase{
	English: "I will read that once the connection request above is done, at %s at the latest. " +
		"Whoever was asked can press Continue to end it now.",
	Chinese: "上面的连接请求结束后我会处理这条消息，最迟在 %s。被请求的人可以点击“继续”立即结束。"}

// The toasts that answer a press.
var (
	retrying       = i18n.Phrase{English: "Trying again.", Chinese: "正在重试。"}
	notYours       = i18n.Phrase{English: "Only the person who was asked can answer that.", Chinese: "只有被请求的人才能操作。"}
	unknownTarget  = i18n.Phrase{English: "That is not part of this request.", Chinese: "这个请求里没有这一项。"}
	mixedKinds     = i18n.Phrase{English: "Those are of different kinds. Try them one at a time.", Chinese: "这些项的类型不同，请逐个重试。"}
	linkValid      = i18n.Phrase{English: "The latest link has not expired yet.", Chinese: "最新的链接尚未过期。"}
	alreadySettled = i18n.Phrase{
		English: "This request has ended. Ask me again if you need it.",
		Chinese: "这个请求已经结束，如有需要请重新提出。"}
	notAllowed      = i18n.Phrase{English: "That cannot be done as it stands now.", Chinese: "当前状态下无法这样操作。"}
	retryCannotHelp = i18n.Phrase{English: "Trying again cannot help. Tell the operator.", Chinese: "重试无法解决，请联系管理员。"}

	retryCannotHelpOperator = i18n.Phrase{
		English: "Trying again cannot help. Mend the cause that the card names first.",
		Chinese: "重试无法解决，请先处理卡片上写明的原因。"}
)
