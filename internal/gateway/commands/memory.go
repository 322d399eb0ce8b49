package commands

import (
	"errors"
	"fmt"

	"gatewayd/internal/assistant"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
)

var (
	noFacts     = i18n.Phrase{English: "I remember nothing here.", Chinese: "我在这里没有记住任何内容。"}
	howToForget = i18n.Phrase{
		English: "To forget one: `/memory forget number`",
		Chinese: "删除某一条：`/memory forget 编号`",
	}
	forgotFact = i18n.Phrase{English: "Forgot #%d.", Chinese: "已删除记忆 #%d。"}
	forgotOwn  = i18n.Phrase{
		English: "Forgot what you had me remember here: %d in all.",
		Chinese: "已删除你让我在这里记住的内容，共 %d 条。",
	}
	noSuchFact  = i18n.Phrase{English: "I remember no #%d here.", Chinese: "这里没有记忆 #%d。"}
	notYourFact = i18n.Phrase{
		English: "Only an admin can forget what is kept for everyone.",
		Chinese: "只有管理员能删除对所有人生效的记忆。",
	}
)

// factSections are the sections of /memory's list, in order.
var factSections = []struct {
	scope   assistant.Scope
	heading i18n.Phrase
}{
	{assistant.ScopePerson, i18n.Phrase{English: "**For you alone**", Chinese: "**仅对你**"}},
	{assistant.ScopeChat, i18n.Phrase{English: "**For this chat**", Chinese: "**本会话**"}},
	{assistant.ScopeEveryone, i18n.Phrase{English: "**For everyone**", Chinese: "**所有人**"}},
}

func runMemory(in *Invocation) error {
	verb, object, id := in.subcommand()
	switch {
	case verb == "" || verb == "list":
		return in.listFacts()
	case verb == "forget" && object == "all":
		return in.forgetOwnFacts()
	case verb == "forget" && id != 0:
		return in.forgetFact(id)
	}
	return in.replyUsage()
}

func (in *Invocation) forgetOwnFacts() error {
	count, err := in.Tx.ForgetOwn(in.caller())
	if err != nil {
		return err
	}
	return in.reply(forgotOwn, count)
}

func (in *Invocation) forgetFact(id int64) error {
	err := in.Tx.Forget(in.caller(), id)
	switch {
	case errors.Is(err, assistant.ErrNotFound):
		return in.reply(noSuchFact, id)
	case errors.Is(err, assistant.ErrForbidden):
		return in.reply(notYourFact)
	case err != nil:
		return err
	}
	return in.reply(forgotFact, id)
}

func (in *Invocation) listFacts() error {
	facts, err := in.Tx.Facts(in.caller())
	if err != nil {
		return err
	}
	if len(facts) == 0 {
		return in.reply(noFacts)
	}
	var paragraphs []string
	for _, section := range factSections {
		var lines []string
		for _, fact := range facts {
			if fact.Scope == section.scope {
				lines = append(lines, factLine(fact))
			}
		}
		if len(lines) > 0 {
			paragraphs = append(paragraphs, i18n.Lines(in.text(section.heading), i18n.Lines(lines...)))
		}
	}
	paragraphs = append(paragraphs, in.text(howToForget))
	return in.replyLines(i18n.Paragraphs(paragraphs...))
}

func factLine(f assistant.Fact) string {
	return fmt.Sprintf("- `#%d` %s (%s, %s)", f.ID, markdown.Escape(f.Text), markdown.Escape(f.Author), i18n.FormatTime(f.At))
}
