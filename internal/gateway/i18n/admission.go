package i18n

// What a person is told about a message that starts no turn, or a reply that cannot be sent.
var (
	TooManyWaiting = Phrase{
		"This message was refused: %d others are already waiting here. Please send it again once I have caught up.",
		"这条消息未被接收：已有 %d 条消息在排队。请等我处理完后再发一次。"}
	TooFast = Phrase{
		"You are writing faster than I take messages, so this one was refused. Any more than one every %v will be too, without another notice.",
		"你发送得太快，这条消息未被接收。超过每 %v 一条的消息同样不会被接收，且不再提示。"}
	TooLong = Phrase{
		"This message was refused: it is over the limit of %d KB. Please send it in parts, or as a file.",
		"这条消息未被接收：长度超过了 %d KB 的上限。请分段发送，或以文件形式发送。"}
	Unreadable = Phrase{
		"Sorry, I cannot read this kind of message. Please send it as text.",
		"抱歉，我无法读取这种消息，请改用文字发送。"}
	Empty = Phrase{
		"I am here. What can I do for you?",
		"我在。有什么可以帮你？"}
	StaleCommand = Phrase{
		"I did not run /%s, because it reached me %s after you sent it. Please send it again if you still want it.",
		"我没有执行 /%s：它在你发出 %s 之后才送达。如果仍然需要，请再发一次。"}
	NoRight = Phrase{
		"You do not have the right to use /%s here. /whoami shows your rights.",
		"你没有权限在这里使用 /%s。用 /whoami 可以查看自己的权限。"}
	ButtonExpired = Phrase{
		"This button no longer does anything.",
		"这个按钮已失效。"}
	ReplyFiltered = Phrase{
		"Some of my reply was blocked by this platform's content rules, for instance those on phone numbers and email addresses.",
		"我的部分回复被平台的内容规则拦截了（例如涉及手机号或邮箱地址）。"}
	ReplyUndelivered = Phrase{
		"I wrote a reply but could not deliver it here. The operator can see why.",
		"我写好了回复，但没能发送到这里。管理员可以查看原因。"}
)
