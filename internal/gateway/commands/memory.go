package commands

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gatewayd/internal/assistant"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
)

var (
	helpMemory   = i18n.Phrase{English: "List what I remember here, or forget it", Chinese: "列出或删除我在这里记住的内容"}
	noFacts      = i18n.Phrase{English: "I remember nothing here.", Chinese: "我在这里没有记住任何内容。"}
	howToForget  = i18n.Phrase{English: "To forget one: `/memory forget number`", Chinese: "删除某一条：`/memory forget 编号`"}
	forgotFact   = i18n.Phrase{English: "Forgot #%d.", Chinese: "已删除记忆 #%d。"}
	forgotOwn    = i18n.Phrase{English: "Forgot what you had me remember here: %d in all.", Chinese: "已删除你让我在这里记住的内容，共 %d 条。"}
	noSuchFact   = i18n.Phrase{English: "I remember no #%d here.", Chinese: "这里没有记忆 #%d。"}
	notYourFact  = i18n.Phrase{English: "Only an admin can forget what is kept for everyone.", Chinese: "只有管理员能删除对所有人生效的记忆。"}
	factHeadings = []struct {
		scope   assistant.Scope
		heading i18n.Phrase
	}{
		{assistant.Personal, i18n.Phrase{English: "**For you alone**", Chinese: "**仅对你**"}},
		{assistant.InChat, i18n.Phrase{English: "**For this chat**", Chinese: "**本会话**"}},
		{assistant.Shared, i18n.Phrase{English: "**For everyone**", Chinese: "**所有人**"}},
	}
)

// asker is the caller as the store knows them.
func (c *Call) asker() assistant.Caller {
	m := c.Item.Message
	return assistant.Caller{
		Bot: string(c.Bot.Name), Conversation: c.Conversation.ID, Chat: string(m.Chat), Direct: m.Direct,
		Person: string(m.Sender.ID), Admin: c.Bot.IsAdmin(m.Sender.ID),
	}
}

// order reads an argument such as "forget #3". The id is zero if the object is no number.
func (c *Call) order() (verb, object string, id int64) {
	verb, object, _ = strings.Cut(strings.Join(strings.Fields(strings.ToLower(c.argument())), " "), " ")
	if n, err := strconv.ParseInt(strings.TrimPrefix(object, "#"), 10, 64); err == nil && n > 0 {
		id = n
	}
	return verb, object, id
}

func memory(c *Call) error {
	switch verb, object, id := c.order(); {
	case verb == "" || verb == "list":
		return c.listFacts()
	case verb == "forget" && object == "all":
		count, err := c.Tx.ForgetOwn(c.asker())
		return errors.Join(err, c.say(forgotOwn, count))
	case verb == "forget" && id != 0:
		return c.forget(id)
	}
	return c.misused()
}

func (c *Call) forget(id int64) error {
	switch err := c.Tx.Forget(c.asker(), id); {
	case errors.Is(err, assistant.ErrNotFound):
		return c.say(noSuchFact, id)
	case errors.Is(err, assistant.ErrForbidden):
		return c.say(notYourFact)
	case err != nil:
		return err
	}
	return c.say(forgotFact, id)
}

func (c *Call) listFacts() error {
	facts, err := c.Tx.Facts(c.asker())
	if err != nil || len(facts) == 0 {
		return errors.Join(err, c.say(noFacts))
	}
	var sections []string
	for _, section := range factHeadings {
		var lines []string
		for _, f := range facts {
			if f.Scope == section.scope {
				lines = append(lines, fmt.Sprintf("- `#%d` %s (%s, %s)", f.ID, markdown.Escape(f.Text), markdown.Escape(f.Author), i18n.FormatTime(f.At)))
			}
		}
		if lines != nil {
			sections = append(sections, i18n.Lines(c.word(section.heading), i18n.Lines(lines...)))
		}
	}
	return c.answer(i18n.Paragraphs(append(sections, c.word(howToForget))...))
}
