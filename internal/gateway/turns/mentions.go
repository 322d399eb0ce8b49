package turns

import (
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/mentions"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// markMentions returns the model's text with its links to people turned into names, and the people whom those names notify.
func (t *turn) markMentions(text string) (string, []chat.UserID) {
	if !t.bot.Config.Mentions {
		return mentions.AsNames(text), nil
	}
	linked := slices.DeleteFunc(mentions.Linked(text), t.hasReadLinkTo)
	return mentions.Mark(text, mentions.Members(t.runner.commits, t.bot, t.Request().ReplyAddress(), linked))
}

// hasReadLinkTo reports whether a link to a person is in what the model has been given to read, so that the model
// may only be repeating it. A link in a job's or the operator's prompt does not count, because it is there to be used.
func (t *turn) hasReadLinkTo(person chat.UserID) bool {
	link := markdown.MentionScheme + string(person)
	for _, e := range t.entries {
		if strings.Contains(t.foreignText(e), link) {
			return true
		}
	}
	return slices.ContainsFunc(t.taken, func(item store.InboxItem) bool {
		return item.Job == 0 && item.Message.Sender.ID != chat.Operator && strings.Contains(item.Message.Text, link)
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
