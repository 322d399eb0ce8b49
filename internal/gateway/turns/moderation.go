package turns

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/agent"
	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/moderation"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// What a person is told. No phrase repeats the blocked word, which only the audit log has.
var (
	requestBlocked = i18n.Phrase{
		English: "Your message was blocked by the company's content rules, so I have not read it. Please put it another way.",
		Chinese: "你的消息不符合公司的内容规则，已被拦截，我没有读取。请换一种说法。",
	}
	requestUnchecked = i18n.Phrase{
		English: "The company's content check is not answering, so I have not read your message. Please try again later.",
		Chinese: "公司的内容审核服务暂时不可用，所以我没有读取你的消息。请稍后再试。",
	}
	answerBlocked = i18n.Phrase{
		English: "My answer was blocked by the company's content rules.",
		Chinese: "我的回答不符合公司的内容规则，已被拦截。",
	}
	answerUnchecked = i18n.Phrase{
		English: "The company's content check is not answering, so I cannot show my answer. Please try again later.",
		Chinese: "公司的内容审核服务暂时不可用，所以无法显示我的回答。请稍后再试。",
	}
	materialBlocked = i18n.Phrase{
		English: "(A file, a quote or a tool's result was blocked by the company's content rules, so I have not read it.)",
		Chinese: "（有文件、引用内容或工具结果不符合公司的内容规则，已被拦截，我没有读取。）",
	}
	materialUnchecked = i18n.Phrase{
		English: "(The company's content check did not answer, so I have not read a file, a quote or a tool's result.)",
		Chinese: "（公司的内容审核服务没有响应，所以有文件、引用内容或工具结果我没有读取。）",
	}
	fileBlocked = i18n.Phrase{
		English: "(A file was blocked by the company's content rules, so I have not sent it.)",
		Chinese: "（有文件不符合公司的内容规则，已被拦截，没有发送。）",
	}
	fileUnchecked = i18n.Phrase{
		English: "(The company's content check did not answer, so I have not sent a file.)",
		Chinese: "（公司的内容审核服务没有响应，所以有文件没有发送。）",
	}
	dataMasked = i18n.Phrase{
		English: "(Hidden from the model by the company's rules: %s.)",
		Chinese: "（按公司规则，以下内容已对模型隐藏：%s。）",
	}
)

func maskedPhrase(kind moderation.Kind) i18n.Phrase {
	switch kind {
	case moderation.CNID:
		return i18n.Phrase{English: "identity-card numbers", Chinese: "身份证号"}
	case moderation.Phone:
		return i18n.Phrase{English: "phone numbers", Chinese: "电话号码"}
	case moderation.BankCard:
		return i18n.Phrase{English: "bank-card numbers", Chinese: "银行卡号"}
	default:
		return i18n.Phrase{English: "e-mail addresses", Chinese: "邮箱地址"}
	}
}

// moderator returns the turn's rules, or nil. A task that runs as another agent keeps those of the chat's agent too.
func (t *turn) moderator() *moderator.Moderator { return moderatorOf(t.bot, t.conversation) }

func moderatorOf(bot *bots.Bot, c store.Conversation) *moderator.Moderator {
	own := bot.AgentOf(c.Key).ModerationRules()
	if c.Parent == 0 {
		return own
	}
	return moderator.Join(own, bot.Agent(c.Key.Chat).ModerationRules())
}

// moderateRequests masks and checks requests that are not stored yet. It may wait for the moderation service.
func (t *turn) moderateRequests(ctx context.Context, entries []transcript.Entry) {
	if t.moderator() == nil {
		return
	}
	for i := range entries {
		entries[i].EditTexts(t.bot.Secrets.String) // the service must not see a secret either
		entries[i].Moderation = t.moderator().Request(ctx, entries[i].User)
	}
}

// refusalOfCommand checks the requests of a turn that a command such as /retry began. The command has stored
// them unchecked, so if one is blocked, it returns an ending that leaves the whole turn out of the model's view.
func (t *turn) refusalOfCommand(ctx context.Context) *agent.Ending {
	if t.moderator() == nil || t.taken[0].Command == "" {
		return nil
	}
	open := transcript.OpenTurn(t.entries)
	if open.CountRounds() > 0 {
		return nil
	}
	for _, e := range open {
		if e.User == nil || e.Moderation.Blocks() {
			continue
		}
		if record := t.moderator().Request(ctx, new(*e.User)); record.Blocks() {
			record.Refused = true
			return &agent.Ending{End: transcript.End{Outcome: transcript.Blocked, Cause: string(record.Rule)}, Blocked: record}
		}
	}
	return nil
}

// moderateHistory masks and checks all that the client sent as one text, and records that on the
// turn's requests. The client holds the history, so no part of it is known to have been checked before.
func (s *statelessState) moderateHistory(ctx context.Context) error {
	if s.moderator() == nil {
		return nil
	}
	texts := []string{s.input.Prompt}
	for _, message := range s.input.History {
		texts = append(texts, message.Text)
		for _, call := range message.Calls {
			texts = append(texts, moderation.JSONText(call.Arguments))
		}
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	// The comma keeps the end of one message and the start of the next from being read as one word.
	record := s.moderator().Request(ctx, &transcript.User{Text: s.bot.Secrets.String(strings.Join(texts, ",\n\n"))})
	open := transcript.OpenTurn(s.entries)
	for i := range open {
		open[i].Moderation = record
	}
	rows := s.moderationRows(open[0])
	if rows == nil {
		return nil
	}
	return s.write(ctx, func(tx *store.Tx) error { return writeAudit(tx, rows) })
}

// moderationRows returns the audit rows for what moderation did to an entry. They never hold what was masked.
func (t *turn) moderationRows(e transcript.Entry) (rows []store.AuditRecord) {
	if e.Moderation == nil {
		return nil
	}
	place := "answer"
	switch {
	case e.User != nil || e.IsRefused():
		place = "request"
	case e.Moderation.Unsent:
		place = "sent file"
	case e.Result != nil:
		place = "tool result"
	}
	row := store.AuditRecord{Bot: t.bot.Name, Conversation: t.conversation.ID}
	if e.User != nil { // the turn may not have taken its first message yet
		row.Person = chat.UserID(e.User.Sender)
	} else {
		row.Person = t.Request().Sender.ID
	}
	if masked := e.Moderation.Masked; masked != nil {
		row.Action = "moderation.masked"
		row.Subject = strings.Join(masked, ", ")
		row.Detail = place
		rows = append(rows, row)
	}
	if e.Moderation.Blocks() {
		row.Action = "moderation.blocked"
		row.Subject = string(e.Moderation.Rule)
		row.Detail = strings.TrimSuffix(place+": "+e.Moderation.Match, ": ")
		rows = append(rows, row)
	}
	return rows
}

// moderationNotice tells the person what moderation has blocked in the turn, and what it has masked in their messages.
func (t *turn) moderationNotice(ending agent.Ending) string {
	language := t.Language()
	var lines, masked []string
	tell := func(record *transcript.Moderation, blocked, unchecked i18n.Phrase) {
		if record.Rule == transcript.RuleServiceFailed {
			blocked = unchecked
		}
		lines = appendNew(lines, blocked.In(language))
	}
	switch {
	case ending.Blocked == nil:
	case ending.Blocked.Refused:
		tell(ending.Blocked, requestBlocked, requestUnchecked)
	default:
		tell(ending.Blocked, answerBlocked, answerUnchecked)
	}
	for _, e := range transcript.OpenTurn(t.entries) {
		switch {
		case e.IsRefused():
			tell(e.Moderation, requestBlocked, requestUnchecked)
		case e.Moderation.Blocks() && e.Moderation.Unsent:
			tell(e.Moderation, fileBlocked, fileUnchecked)
		case e.Moderation.Blocks():
			tell(e.Moderation, materialBlocked, materialUnchecked)
		case e.Moderation != nil && e.User != nil && !t.isUnattended():
			for _, kind := range e.Moderation.Masked {
				masked = appendNew(masked, maskedPhrase(moderation.Kind(kind)).In(language))
			}
		}
	}
	if masked != nil {
		lines = append(lines, dataMasked.In(language, strings.Join(masked, language.Pick(", ", "、"))))
	}
	return i18n.Paragraphs(lines...)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
