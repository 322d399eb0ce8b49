package commands

import (
	"fmt"
	"time"

	"gatewayd/internal/gateway/budgets"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/skill"
	"gatewayd/internal/transcript"
)

// maxSkillDescription bounds, in characters, each description that /skills shows.
const maxSkillDescription = 160

var (
	yes     = i18n.Phrase{English: "yes", Chinese: "是"}
	no      = i18n.Phrase{English: "no", Chinese: "否"}
	running = i18n.Phrase{
		English: "Running: %s, for %s, at step %d.",
		Chinese: "正在运行：%s，已用时 %s，第 %d 步。",
	}
	statusLines = i18n.Phrase{
		English: "- Waiting messages: %d\n- Window: %d%% full (about %d of %d tokens)\n- Model: `%s`\n- Busy mode: `%s`",
		Chinese: "- 排队消息：%d 条\n- 上下文：已用 %d%%（约 %d / %d 个 token）\n- 模型：`%s`\n- 忙碌模式：`%s`",
	}
	whoamiLines = i18n.Phrase{
		English: "- Your id: `%s`\n- This chat: `%s`\n- May approve: %s\n- Admin: %s",
		Chinese: "- 你的 ID：`%s`\n- 当前会话：`%s`\n- 可以审批：%s\n- 管理员：%s",
	}
	usageHere  = i18n.Phrase{English: "- This conversation: %s", Chinese: "- 本对话：%s"}
	usageToday = i18n.Phrase{English: "- You, today: %s", Chinese: "- 你今天：%s"}
	spending   = i18n.Phrase{
		English: "%d tokens in (%d cached), %d out, in %d model calls",
		Chinese: "输入 %d 个 token（缓存 %d），输出 %d 个，共 %d 次模型调用",
	}
	cost     = i18n.Phrase{English: ", costing %.4f", Chinese: "，费用 %.4f"}
	noSkills = i18n.Phrase{English: "I have no skills here.", Chinese: "我在这里没有可用的技能。"}
)

func runStatus(in *Invocation) error {
	entries, err := in.Tx.RecentEntries(in.Conversation)
	if err != nil {
		return err
	}
	waiting, err := in.Tx.CountWaiting(in.Conversation.ID)
	if err != nil {
		return err
	}
	activity := in.text(nothingRunning)
	if turn := transcript.OpenTurn(entries); turn != nil {
		elapsed := in.Tx.Now().Sub(turn[0].At).Round(time.Second)
		description, err := in.describe(turn)
		if err != nil {
			return err
		}
		activity = in.text(running, description, elapsed, turn.CountRounds()+1)
	}
	used, window := in.agent().ContextUsage(entries, in.Conversation.Model)
	details := in.text(statusLines, waiting, used*100/window, used, window, in.modelName(), in.Bot.BusyMode(in.Conversation))
	return in.replyLines(activity, details)
}

func runWhoami(in *Invocation) error {
	person := in.sender()
	return in.reply(whoamiLines, person, in.Conversation.Key.Chat, in.yesOrNo(in.Bot.IsApprover(person)), in.yesOrNo(in.Bot.IsAdmin(person)))
}

func (in *Invocation) yesOrNo(value bool) string {
	if value {
		return in.text(yes)
	}
	return in.text(no)
}

func runUsage(in *Invocation) error {
	payer := in.Bot.Payer(in.Conversation, in.sender())
	here, err := in.Tx.SpentInConversation(payer)
	if err != nil {
		return err
	}
	today, err := in.Tx.SpentByPerson(payer)
	if err != nil {
		return err
	}
	lines := []string{in.text(usageHere, in.formatSpending(here)), in.text(usageToday, in.formatSpending(today))}
	for _, budget := range budgets.Of(in.agent(), payer) {
		if !budget.PerPerson {
			continue
		}
		line, err := budget.DescribeLeft(in.Tx.Queries, in.Language)
		if err != nil {
			return err
		}
		lines = append(lines, line)
	}
	return in.replyLines(lines...)
}

func (in *Invocation) formatSpending(s store.Spending) string {
	text := in.text(spending, s.Input, s.Cached, s.Output, s.Requests)
	if s.Cost > 0 {
		text += in.text(cost, s.Cost)
	}
	return text
}

func runSkills(in *Invocation) error {
	if !in.hasTool(skill.Name) {
		return in.reply(noSkills)
	}
	var lines []string
	for _, entry := range in.agent().Index(skill.Name) {
		description := i18n.Shorten(entry.Description, maxSkillDescription)
		lines = append(lines, fmt.Sprintf("- **%s**: %s", markdown.Escape(entry.Name), markdown.Escape(description)))
	}
	if len(lines) == 0 {
		return in.reply(noSkills)
	}
	return in.replyLines(lines...)
}
