package commands

import (
	"slices"
	"strings"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
)

var (
	helpIntro       = i18n.Phrase{English: "Ask in your own words. I can:", Chinese: "直接用你自己的话提问即可。我可以："}
	helpHowToAsk    = i18n.Phrase{English: "In this group, mention me to ask.", Chinese: "在本群中请 @我 提问。"}
	commandsHeading = i18n.Phrase{English: "Commands:", Chinese: "常用命令："}
	moreCommands    = i18n.Phrase{English: "`/help all` lists the others.", Chinese: "发送 `/help all` 查看全部命令。"}

	canAnswer = i18n.Phrase{English: "answer questions, write, translate and summarise", Chinese: "回答问题、写作、翻译和总结"}
	canListen = i18n.Phrase{English: "understand voice notes", Chinese: "听懂语音消息"}
	canLookUp = i18n.Phrase{English: "answer from the company's documents, with sources", Chinese: "根据公司文档回答问题，并给出来源"}
	canUseMCP = i18n.Phrase{English: "work with %s", Chinese: "使用这些系统：%s"}
)

// An ability is what a tool lets people ask for, and the command that goes with it, if any.
type ability struct {
	tool, command    string
	english, chinese string
}

// abilities are in the order of /help. Tools that only serve others, such as list_files, are left out.
var abilities = []ability{
	{"read_file", "", "read the documents that you send", "阅读你发来的文档"},
	{"send_file", "", "send you files", "把文件发给你"},
	{"web_search", "", "search the web", "搜索网络"},
	{"web_fetch", "", "read a web page", "阅读网页"},
	{"feishu_docs", "", "read, search and write Feishu documents", "阅读、搜索和撰写飞书文档"},
	{"feishu_tables", "", "read and fill in sheets and Bitables", "读写电子表格和多维表格"},
	{"feishu_calendar", "", "check your calendar and book meetings", "查看日程、预约会议"},
	{"feishu_tasks", "", "list, create and complete tasks", "查看、创建和完成任务"},
	{"feishu_people", "", "find colleagues", "查找同事"},
	{"feishu_messages", "", "search and summarise chats", "搜索和总结聊天记录"},
	{"send_message", "", "pass a message on to a colleague or a group", "替你给同事或群发消息"},
	{"schedule", "schedules", "remind you, and do things on a schedule", "设置提醒和定时任务"},
	{"memory", "memory", "remember what you ask me to", "记住你让我记的事"},
	{"search_history", "", "find what we said before", "查找我们之前聊过的内容"},
	{"delegate", "tasks", "work on long tasks in the background", "在后台处理耗时的任务"},
	{"shell", "", "run programs, such as to analyse data", "运行程序，例如分析数据"},
	{"skill", "skills", "follow the procedures that I have been taught", "按照预设的技能办事"},
	{"manage_connections", "connections", "use the accounts that you connect", "使用你连接的账号"},
}

// commonCommands are those that /help shows whatever the agent's tools.
var commonCommands = []string{"status", "stop", "new", "retry"}

// runHelp says what the agent can do and lists the common commands. With "all" it lists every command that the sender may use.
func runHelp(in *Invocation) error {
	if verb, _, _ := in.subcommand(); verb == "all" || verb == "全部" {
		return in.replyLines(in.commandLines(func(Command) bool { return true }))
	}
	can, common := in.abilitiesAndCommands()
	var howToAsk string
	if m := in.Item.Message.Envelope(); !in.Bot.IsAddressedBy(m) {
		howToAsk = in.text(helpHowToAsk)
	}
	return in.replyLines(i18n.Paragraphs(
		in.text(helpIntro), "- "+strings.Join(can, "\n- "), howToAsk,
		in.text(commandsHeading), in.commandLines(func(cmd Command) bool { return slices.Contains(common, cmd.Name) }),
		in.text(moreCommands),
	))
}

// abilitiesAndCommands returns what the chat's agent can do, and the names of the commands that are common with it.
func (in *Invocation) abilitiesAndCommands() (can, common []string) {
	config := in.agent().Config()
	can = []string{in.text(canAnswer)}
	common = slices.Clone(commonCommands)
	if len(config.Knowledge) > 0 {
		can = append(can, in.text(canLookUp))
	}
	if config.TranscriptionModel != "" {
		can = append(can, in.text(canListen))
	}
	for _, a := range abilities {
		elsewhere := strings.HasPrefix(a.tool, "feishu_") && in.Bot.Platform != "feishu"
		if in.hasTool(a.tool) && !elsewhere {
			can = append(can, in.Language.Pick(a.english, a.chinese))
			common = append(common, a.command)
		}
	}
	if len(config.MCP) > 0 {
		can = append(can, in.text(canUseMCP, markdown.Escape(strings.Join(config.MCP, ", "))))
	}
	return can, common
}

// commandLines lists the wanted commands that the sender has the right to use.
func (in *Invocation) commandLines(wanted func(Command) bool) string {
	var lines []string
	for _, cmd := range table() {
		if wanted(cmd) && cmd.existsFor(in.Bot) && cmd.Right.HeldBy(in.Bot, in.sender()) {
			lines = append(lines, in.helpLine(cmd))
		}
	}
	return i18n.Lines(lines...)
}

func (in *Invocation) helpLine(cmd Command) string {
	return "- `" + strings.TrimSpace("/"+cmd.Name+" "+cmd.Usage) + "` " + in.text(cmd.Help)
}
