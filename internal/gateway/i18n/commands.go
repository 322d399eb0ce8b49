package i18n

import "gatewayd/internal/store"

// The lines of /help.
var (
	HelpHelp     = Phrase{"List the commands", "列出所有命令"}
	HelpStatus   = Phrase{"What is running, and how full the model's window is", "查看正在运行的任务和上下文用量"}
	HelpWhoami   = Phrase{"Your id and rights", "查看你的 ID 和权限"}
	HelpUsage    = Phrase{"Tokens used by this conversation, and by you today", "查看本对话和你今天的 token 用量"}
	HelpStop     = Phrase{"Stop what is running, and cancel your waiting messages", "停止当前任务，并取消你排队中的消息"}
	HelpNew      = Phrase{"Start afresh; the old conversation can be resumed", "开始新对话；旧对话可以恢复"}
	HelpRetry    = Phrase{"Answer the last request again", "重新回答上一条请求"}
	HelpUndo     = Phrase{"Forget the last request, or the last n", "撤销上一条（或最近 n 条）请求"}
	HelpFork     = Phrase{"Go on in a copy, from here or from n requests back", "从这里（或 n 条请求之前）分出一个副本继续"}
	HelpHistory  = Phrase{"The latest requests, and conversations to resume", "查看最近的请求和可恢复的对话"}
	HelpResume   = Phrase{"Go back to an earlier conversation", "回到之前的某个对话"}
	HelpCompress = Phrase{"Summarise the conversation so far, to make room", "把目前的对话压缩成摘要"}
	HelpBusy     = Phrase{"What your messages do while I am working", "设置我忙碌时如何处理你的新消息"}
	HelpQueue    = Phrase{"Ask this once the running request is done", "等当前请求结束后再处理这条消息"}
	HelpSteer    = Phrase{"Guide the running request at its next step", "在下一步把这条消息补充给当前请求"}
	HelpModel    = Phrase{"Show or switch the model", "查看或切换模型"}
	HelpApprove  = Phrase{"Let a waiting tool call run", "批准等待中的工具调用"}
	HelpDeny     = Phrase{"Refuse a waiting tool call", "拒绝等待中的工具调用"}
	HelpAdmit    = Phrase{"Let a person in, or list those let in", "允许某人使用，或列出已允许的人"}
	HelpRevoke   = Phrase{"Take that back", "撤销某人的使用权限"}
	HelpResend   = Phrase{"Try again the replies of the last 24 hours that could not be delivered", "重新发送最近 24 小时内未能送达的回复"}
	HelpMoa      = Phrase{"Ask several models, and answer with their advice", "先询问多个模型，再综合它们的意见回答"}
)

// The commands' answers.
var (
	Usage = Phrase{"Use it like this:", "用法："}
	Yes   = Phrase{"yes", "是"}
	No    = Phrase{"no", "否"}

	StopLabel        = Phrase{"Stop", "停止"}
	StopToast        = Phrase{"Stopped.", "已停止。"}
	Stopped          = Phrase{"Stopped: %s.", "已停止：%s。"}
	AtTool           = Phrase{"%s, at the tool %s", "%s，正在使用工具 %s"}
	CancelledWaiting = Phrase{"Waiting messages of yours that I cancelled: %d.", "已取消你排队中的 %d 条消息。"}
	NothingRunning   = Phrase{"Nothing is running.", "当前没有正在运行的任务。"}
	NotYourTurn      = Phrase{
		"That request is someone else's. Only they or an admin can stop it.",
		"这是别人的请求，只有本人或管理员可以停止。"}

	StartedAfresh  = Phrase{"Started afresh. /history lists earlier conversations.", "已开始新对话。用 /history 可以查看之前的对话。"}
	NoRequests     = Phrase{"Nothing has been asked here yet.", "这里还没有任何请求。"}
	Undone         = Phrase{"Undone. What tools did stays done, but I have forgotten:", "已撤销。工具做过的事不会回退，但我已忘记："}
	Forked         = Phrase{"This is now conversation %d, a copy. `/resume %d` goes back to the original.", "现在是对话 %d（副本）。用 `/resume %d` 可以回到原对话。"}
	AlreadyThere   = Phrase{"This is conversation %d already.", "当前已经是对话 %d。"}
	NoSuchBranch   = Phrase{"There is no such conversation. /history lists them.", "没有这个对话。用 /history 可以查看列表。"}
	Resumed        = Phrase{"Back in conversation %d. Its last request was %s.", "已回到对话 %d，它的最后一条请求是 %s。"}
	LatestRequests = Phrase{"This is conversation %d. Its latest requests, newest first:", "当前是对话 %d。最近的请求（从新到旧）："}
	OtherBranches  = Phrase{"Earlier conversations:", "之前的对话："}

	NoAdvisors = Phrase{
		"/moa is not set up here: the operator has configured no `advisors` for this agent.",
		"/moa 尚未启用：管理员没有为这个助手配置 `advisors`。"}
	CurrentModel  = Phrase{"The model is `%s`. You can choose from: %s.", "当前模型是 `%s`。可选：%s。"}
	NoSuchModel   = Phrase{"There is no model %s here. You can choose from: %s.", "这里没有模型 %s。可选：%s。"}
	SwitchedModel = Phrase{"From the next request on, the model is `%s`.", "从下一条请求起使用模型 `%s`。"}

	Done           = Phrase{"Done.", "已完成。"}
	AdminsOnly     = Phrase{"Only an admin of this bot can do that, and you are not one.", "只有这个机器人的管理员可以操作，你不是管理员。"}
	Admitted       = Phrase{"`%s` is let in.", "已允许 `%s` 使用。"}
	Revoked        = Phrase{"`%s` is no longer let in, unless the configuration lists them.", "已撤销 `%s` 的使用权限（配置文件中列出的除外）。"}
	AdmittedPeople = Phrase{"People let in by an admin: %d", "由管理员允许使用的人：%d"}
	Resent         = Phrase{"Replies that I am sending again: %d.", "正在重新发送 %d 条回复。"}

	Running = Phrase{"Running: %s, for %s, at step %d.", "正在运行：%s，已用时 %s，第 %d 步。"}
	Status  = Phrase{
		"- Waiting messages: %d\n- Window: %d%% full (about %d of %d tokens)\n- Model: `%s`\n- Busy mode: `%s`",
		"- 排队消息：%d 条\n- 上下文：已用 %d%%（约 %d / %d 个 token）\n- 模型：`%s`\n- 忙碌模式：`%s`"}
	Whoami = Phrase{
		"- Your id: `%s`\n- This chat: `%s`\n- May approve: %s\n- Admin: %s",
		"- 你的 ID：`%s`\n- 当前会话：`%s`\n- 可以审批：%s\n- 管理员：%s"}
	UsageHere  = Phrase{"- This conversation: %s", "- 本对话：%s"}
	UsageToday = Phrase{"- You, today: %s", "- 你今天：%s"}
	Spending   = Phrase{"%d tokens in (%d cached), %d out, in %d model calls", "输入 %d 个 token（缓存 %d），输出 %d 个，共 %d 次模型调用"}
	Cost       = Phrase{", costing %.4f", "，费用 %.4f"}
	BudgetLeft = Phrase{"- Left of your daily budget: %d of %d tokens, until %s", "- 今日预算剩余：%d / %d 个 token，将于 %s 重置"}
)

// BusyMode explains a mode.
func BusyMode(mode store.Mode) Phrase {
	switch mode {
	case store.Queue:
		return Phrase{
			"Busy mode: `queue`. A message that you send while I am working waits for a turn of its own.",
			"忙碌模式：`queue`。我处理请求时，你的新消息会排队，之后单独处理。"}
	case store.Steer:
		return Phrase{
			"Busy mode: `steer`. A message that you send while I am working guides my next step.",
			"忙碌模式：`steer`。我处理请求时，你的新消息会在下一步补充进来。"}
	}
	return Phrase{
		"Busy mode: `interrupt`. A message that you send while I am working is taken up at once, together with the earlier one.",
		"忙碌模式：`interrupt`。我处理请求时，你的新消息会立即和之前的请求一起处理。"}
}
