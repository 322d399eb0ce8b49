package access

import "gatewayd/internal/gateway/i18n"

var (
	notAllowed = i18n.Phrase{
		English: "Sorry, you are not on this bot's allow-list. To be let in, give its operator your id: `%s`",
		Chinese: "抱歉，你不在这个机器人的使用名单中。如需开通，请把你的 ID 发给管理员：`%s`"}
	welcome  = i18n.Phrase{English: "You have been let in. What can I do for you?", Chinese: "你已获得使用权限。有什么可以帮你？"}
	knocking = i18n.Phrase{English: "Let this person in?", Chinese: "是否允许此人使用？"}
	wrote    = i18n.Phrase{
		English: "%s wrote to the bot, and is not on its allow-list.",
		Chinese: "%s 给机器人发了消息，但不在使用名单中。"}
	orType       = i18n.Phrase{English: "You can also type `/admit %s`.", Chinese: "也可以发送 `/admit %s`。"}
	admitLabel   = i18n.Phrase{English: "Approve", Chinese: "批准"}
	declineLabel = i18n.Phrase{English: "Deny", Chinese: "拒绝"}
	revokeLabel  = i18n.Phrase{English: "Revoke", Chinese: "撤销"}
	admitted     = i18n.Phrase{English: "Let in", Chinese: "已允许"}
	declined     = i18n.Phrase{English: "Kept out", Chinese: "已拒绝"}
	admittedBy   = i18n.Phrase{English: "%s was let in by `%s`.", Chinese: "%s 已由 `%s` 允许使用。"}
	declinedBy   = i18n.Phrase{English: "%s is kept out, by `%s`.", Chinese: "%s 已由 `%s` 拒绝使用。"}
)
