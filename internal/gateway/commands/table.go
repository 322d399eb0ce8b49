package commands

import "gatewayd/internal/gateway/i18n"

// table lists every command, in the order of /help.
func table() []Command {
	return []Command{
		{Name: "help", Aliases: []string{"帮助"}, Help: i18n.HelpHelp, DuringTurn: true, Run: help},
		{Name: "status", Aliases: []string{"状态"}, Help: i18n.HelpStatus, DuringTurn: true, Run: status},
		{Name: "whoami", Aliases: []string{"id"}, Help: i18n.HelpWhoami, DuringTurn: true, Run: whoami},
		{Name: "usage", Help: i18n.HelpUsage, DuringTurn: true, Run: usage},
		{Name: "stop", Aliases: []string{"停止"}, Help: i18n.HelpStop, DuringTurn: true, Run: stop},

		{Name: "new", Aliases: []string{"reset", "clear"}, Usage: "[text]", Help: i18n.HelpNew, Run: startAfresh},
		{Name: "retry", Aliases: []string{"重试"}, Help: i18n.HelpRetry, BeginsTurn: true, Run: retry},
		{Name: "undo", Aliases: []string{"撤销"}, Usage: "[n]", Help: i18n.HelpUndo, Run: undo},
		{Name: "fork", Aliases: []string{"branch"}, Usage: "[n]", Help: i18n.HelpFork, Run: fork},
		{Name: "history", Help: i18n.HelpHistory, DuringTurn: true, Run: history},
		{Name: "resume", Usage: "[number]", Help: i18n.HelpResume, Run: resume},
		{Name: "compress", Aliases: []string{"compact"}, Usage: "[focus]", Help: i18n.HelpCompress, BeginsTurn: true, Run: compress},

		{Name: "busy", Usage: "[interrupt|queue|steer]", Help: i18n.HelpBusy, DuringTurn: true, Run: busy},
		{Name: "queue", Usage: "text", Help: i18n.HelpQueue, DuringTurn: true, Forwards: true, Run: queue},
		{Name: "steer", Usage: "text", Help: i18n.HelpSteer, DuringTurn: true, Forwards: true, Run: steer},
		{Name: "model", Usage: "[name]", Help: i18n.HelpModel, DuringTurn: true, Run: model},
		{Name: "moa", Usage: "question", Help: i18n.HelpMoa, DuringTurn: true, Forwards: true, Run: moa},
		{Name: "connections", Usage: "[revoke name]", Help: helpConnections, DuringTurn: true, Run: manageConnections},

		{Name: "memory", Aliases: []string{"记忆"}, Usage: "[forget number|all]", Help: helpMemory, DuringTurn: true, Run: memory},
		{Name: "schedules", Aliases: []string{"定时"}, Usage: "[pause|resume|remove number]", Help: helpSchedules, DuringTurn: true, Run: schedules},
		{Name: "skills", Aliases: []string{"技能"}, Help: helpSkills, DuringTurn: true, Run: skills},

		{Name: "approve", Aliases: []string{"批准"}, Usage: "[id]", Help: i18n.HelpApprove, Right: Approve, DuringTurn: true, Run: approve},
		{Name: "deny", Aliases: []string{"拒绝"}, Usage: "[id]", Help: i18n.HelpDeny, Right: Approve, DuringTurn: true, Run: deny},
		{Name: "admit", Usage: "[id]", Help: i18n.HelpAdmit, Right: Administer, DuringTurn: true, Run: admit},
		{Name: "revoke", Usage: "id", Help: i18n.HelpRevoke, Right: Administer, DuringTurn: true, Run: revoke},
		{Name: "resend", Help: i18n.HelpResend, Right: Administer, DuringTurn: true, Run: resend},
	}
}
