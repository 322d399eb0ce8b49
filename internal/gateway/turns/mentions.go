package turns

import (
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/mentions"
	"gatewayd/internal/markdown"
	"gatewayd/internal/transcript"
)

// markMentions returns the model's text with its links to people turned into names, and the people whom those names notify.
func (t *turn) markMentions(text string) (string, []chat.UserID) {
	if !t.bot.Config.Mentions {
		return mentions.AsNames(text), nil
	}
	linked := t.withoutRepeatedLinks(mentions.Linked(text))
	return mentions.Mark(text, mentions.Members(t.runner.commits, t.bot, t.Request().ReplyAddress(), linked))
}

// withoutRepeatedLinks leaves out each person to whom a link is in what the model has been given to read, so that the model
// may only be repeating it. A link in a job's or the operator's prompt does not count, because it is there to be used.
func (t *turn) withoutRepeatedLinks(people []chat.UserID) []chat.UserID {
	for _, e := range t.entries {
		if len(people) == 0 {
			return nil
		}
		people = withoutLinkedIn(t.foreignText(e), people)
	}
	for _, item := range t.taken {
		if item.Job == 0 && !item.Message.Sender.ID.IsOperator() {
			people = withoutLinkedIn(item.Message.Text, people)
		}
	}
	return people
}

// withoutLinkedIn resolves the escapes of text first, since Markdown reads ou\_1 in a link's target as ou_1.
func withoutLinkedIn(text string, people []chat.UserID) []chat.UserID {
	text = markdown.Unescape([]byte(text))
	return slices.DeleteFunc(people, func(person chat.UserID) bool {
		return strings.Contains(text, markdown.MentionScheme+string(person))
	})
}

// foreignText returns the text of an entry that neither the model nor the person who asked has written.
func (t *turn) foreignText(e transcript.Entry) string {
	switch {
	case e.User != nil:
		return e.User.Context
	case e.Result != nil:
		return t.WholeText(t.runner.commits, e.ID, e.Result)
	case e.Caption != nil:
		return e.Caption.Text
	}
	return ""
}
