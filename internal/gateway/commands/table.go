package commands

import "gatewayd/internal/gateway/i18n"

// table lists every command, in the order of /help.
func table() []Command {
	return []Command{
		{
			Name: "help", Aliases: []string{"帮助"}, Usage: "[all]",
			Help:       i18n.Phrase{English: "What I can do, or every command", Chinese: "查看我能做什么，或列出所有命令"},
			DuringTurn: true, Run: runHelp,
		},
		{
			Name: "status", Aliases: []string{"状态"},
			Help: i18n.Phrase{
				English: "What is running, and how full the model's window is",
				Chinese: "查看正在运行的任务和上下文用量",
			},
			DuringTurn: true, Run: runStatus,
		},
		{
			Name: "whoami", Aliases: []string{"id"},
			Help:       i18n.Phrase{English: "Your id and rights", Chinese: "查看你的 ID 和权限"},
			DuringTurn: true, Run: runWhoami,
		},
		{
			Name: "usage",
			Help: i18n.Phrase{
				English: "Tokens used by this conversation, and by you today",
				Chinese: "查看本对话和你今天的 token 用量",
			},
			DuringTurn: true, Run: runUsage,
		},
		{
			Name: "stop", Aliases: []string{"停止"},
			Help: i18n.Phrase{
				English: "Stop what is running, and cancel your waiting messages",
				Chinese: "停止当前任务，并取消你排队中的消息",
			},
			DuringTurn: true, Run: runStop,
		},
		{
			Name: "new", Aliases: []string{"reset", "clear"}, Usage: "[text]",
			Help: i18n.Phrase{
				English: "Start afresh; the old conversation can be resumed",
				Chinese: "开始新对话；旧对话可以恢复",
			},
			Run: runNew,
		},
		{
			Name: "retry", Aliases: []string{"重试"},
			Help:       i18n.Phrase{English: "Answer the last request again", Chinese: "重新回答上一条请求"},
			BeginsTurn: true, Run: runRetry,
		},
		{
			Name: "undo", Aliases: []string{"撤销"}, Usage: "[n]",
			Help: i18n.Phrase{English: "Forget the last request, or the last n", Chinese: "撤销上一条（或最近 n 条）请求"},
			Run:  runUndo,
		},
		{
			Name: "fork", Aliases: []string{"branch"}, Usage: "[n]",
			Help: i18n.Phrase{
				English: "Go on in a copy, from here or from n requests back",
				Chinese: "从这里（或 n 条请求之前）分出一个副本继续",
			},
			Run: runFork,
		},
		{
			Name: "history",
			Help: i18n.Phrase{
				English: "The latest requests, and conversations to resume",
				Chinese: "查看最近的请求和可恢复的对话",
			},
			DuringTurn: true, Run: runHistory,
		},
		{
			Name: "resume", Usage: "[number]",
			Help: i18n.Phrase{English: "Go back to an earlier conversation", Chinese: "回到之前的某个对话"},
			Run:  runResume,
		},
		{
			Name: "compress", Aliases: []string{"compact"}, Usage: "[focus]",
			Help:       i18n.Phrase{English: "Summarise the conversation so far, to make room", Chinese: "把目前的对话压缩成摘要"},
			BeginsTurn: true, Run: runCompress,
		},
		{
			Name: "busy", Usage: "[interrupt|queue|steer]",
			Help:       i18n.Phrase{English: "What your messages do while I am working", Chinese: "设置我忙碌时如何处理你的新消息"},
			DuringTurn: true, Run: runBusy,
		},
		{
			Name: "queue", Usage: "text",
			Help:       i18n.Phrase{English: "Ask this once the running request is done", Chinese: "等当前请求结束后再处理这条消息"},
			DuringTurn: true, Forwards: true, Run: runQueue,
		},
		{
			Name: "steer", Usage: "text",
			Help: i18n.Phrase{
				English: "Guide the running request at its next step",
				Chinese: "在下一步把这条消息补充给当前请求",
			},
			DuringTurn: true, Forwards: true, Run: runSteer,
		},
		{
			Name: "model", Usage: "[name]",
			Help:       i18n.Phrase{English: "Show or switch the model", Chinese: "查看或切换模型"},
			DuringTurn: true, Run: runModel,
		},
		{
			Name: hereCommand, Usage: "question",
			Help: i18n.Phrase{
				English: "Answer in this group, even with what only you have access to",
				Chinese: "即使用到你个人的访问权限，也在群里回答",
			},
			DuringTurn: true, Forwards: true, Run: runHere,
		},
		{
			Name: "moa", Usage: "question",
			Help: i18n.Phrase{
				English: "Ask several models, and answer with their advice",
				Chinese: "先询问多个模型，再综合它们的意见回答",
			},
			DuringTurn: true, Forwards: true, Run: runMoa,
		},
		{
			Name: "connections", Usage: "[revoke name]",
			Help: i18n.Phrase{
				English: "List the accounts and servers you have connected, or revoke one",
				Chinese: "查看或撤销你已连接的账号和服务",
			},
			DuringTurn: true, Run: runConnections,
		},
		{
			Name: "memory", Aliases: []string{"记忆"}, Usage: "[forget number|all]",
			Help:       i18n.Phrase{English: "List what I remember here, or forget it", Chinese: "列出或删除我在这里记住的内容"},
			DuringTurn: true, Run: runMemory,
		},
		{
			Name: "schedules", Aliases: []string{"定时"}, Usage: "[pause|resume|remove number]",
			Help:       i18n.Phrase{English: "List your schedules, or change one", Chinese: "列出或更改你的定时任务"},
			DuringTurn: true, Run: runSchedules,
		},
		{
			Name: "background", Aliases: []string{"bg", "后台"}, Usage: "text",
			Help:       i18n.Phrase{English: "Do this in the background, and report when it is done", Chinese: "在后台处理这件事，完成后汇报"},
			DuringTurn: true, Run: runBackground,
		},
		{
			Name: "tasks", Aliases: []string{"任务"}, Usage: "[stop number|all]",
			Help:       i18n.Phrase{English: "List your open tasks, or stop them", Chinese: "列出或停止你进行中的任务"},
			DuringTurn: true, Run: runTasks,
		},
		{
			Name: "timezone", Aliases: []string{"时区"}, Usage: "[zone|default]",
			Help:       i18n.Phrase{English: "Show or set your time zone", Chinese: "查看或设置你的时区"},
			DuringTurn: true, Run: runTimezone,
		},
		{
			Name: "skills", Aliases: []string{"技能"},
			Help:       i18n.Phrase{English: "List the skills that I can use", Chinese: "列出我能使用的技能"},
			DuringTurn: true, Run: runSkills,
		},
		{
			Name: "feedback", Aliases: []string{"反馈"}, Usage: "reason",
			Help:       i18n.Phrase{English: "Say why you gave an answer 👍 or 👎", Chinese: "说明你给某条回答点 👍 或 👎 的原因"},
			DuringTurn: true, Enabled: hasFeedback, Run: runFeedback,
		},
		{
			Name: "approve", Aliases: []string{"批准"}, Usage: "[id]",
			Help:  i18n.Phrase{English: "Let a waiting tool call run", Chinese: "批准等待中的工具调用"},
			Right: Approve, DuringTurn: true, Run: runApprove,
		},
		{
			Name: "deny", Aliases: []string{"拒绝"}, Usage: "[id]",
			Help:  i18n.Phrase{English: "Refuse a waiting tool call", Chinese: "拒绝等待中的工具调用"},
			Right: Approve, DuringTurn: true, Run: runDeny,
		},
		{
			Name: "admit", Usage: "[id]",
			Help:  i18n.Phrase{English: "Let a person in, or list those let in", Chinese: "允许某人使用，或列出已允许的人"},
			Right: Administer, DuringTurn: true, Run: runAdmit,
		},
		{
			Name: "revoke", Usage: "id",
			Help:  i18n.Phrase{English: "Take that back", Chinese: "撤销某人的使用权限"},
			Right: Administer, DuringTurn: true, Run: runRevoke,
		},
		{
			Name: "resend",
			Help: i18n.Phrase{
				English: "Try again the replies of the last 24 hours that could not be delivered",
				Chinese: "重新发送最近 24 小时内未能送达的回复",
			},
			Right: Administer, DuringTurn: true, Run: runResend,
		},
	}
}
