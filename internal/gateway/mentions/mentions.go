// Package mentions turns the links to people in a reply's text into mentions of a group's members.
package mentions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/markdown"
)

const (
	// lookupTimeout bounds how long a reply waits to learn who is in its group.
	lookupTimeout = 10 * time.Second
	// maxCandidates bounds the people who are looked up for one reply, of whom some may be no members.
	maxCandidates = 2 * chat.MaxMentions
)

// Linked returns the people to whom text links outside code, quotations and tables, in order and each once.
func Linked(text string) (ids []chat.UserID) {
	seen := map[string]bool{}
	markdown.ReplaceMentions(text, func(m markdown.Mention) string {
		if m.InProse && !seen[m.ID] {
			seen[m.ID] = true
			ids = append(ids, chat.UserID(m.ID))
		}
		return ""
	})
	return ids
}

// Members returns the first [chat.MaxMentions] of these people who are in the group at an address. Nobody
// is mentioned on trust, so it leaves out whoever the platform does not confirm. It must not run inside a transaction.
func Members(ctx context.Context, bot *bots.Bot, to chat.Address, ids []chat.UserID) (members []chat.Person) {
	finder, ok := bot.Adapter.(chat.MemberFinder)
	if !ok || to.Direct || len(ids) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	ids = ids[:min(len(ids), maxCandidates)]
	found, err := finder.FindMembers(ctx, to.Chat, ids...)
	if err != nil {
		bot.Log.Warn("cannot tell who is in a group, so a reply may name people without mentioning them", zap.Error(err))
	}
	for _, id := range ids {
		if i := indexOf(found, id); i >= 0 && len(members) < chat.MaxMentions {
			members = append(members, found[i])
		}
	}
	return members
}

// Mark returns text with each link to a person turned into their name, and the value for [chat.Reply.Mentions].
// Each of members is mentioned once: at the first link to them in prose, or else at the start of the text.
func Mark(text string, members []chat.Person) (string, []chat.UserID) {
	if len(members) > 0 {
		text = chat.WithoutMentionMarks(text)
	}
	marked := make([]bool, len(members))
	text = markdown.ReplaceMentions(text, func(m markdown.Mention) string {
		i := indexOf(members, chat.UserID(m.ID))
		if i < 0 || marked[i] || !m.InProse {
			return label(cmp.Or(m.Label, m.ID))
		}
		marked[i] = true
		return chat.MarkMention(i, label(cmp.Or(members[i].Name, m.Label, m.ID)))
	})
	var ids []chat.UserID
	var unlinked []string
	for i, member := range members {
		ids = append(ids, member.ID)
		if !marked[i] {
			unlinked = append(unlinked, chat.MarkMention(i, label(cmp.Or(member.Name, string(member.ID)))))
		}
	}
	if unlinked != nil {
		text = strings.Join(unlinked, " ") + "\n\n" + text
	}
	return text, ids
}

// AsNames returns text with each link to a person turned into their name, which notifies nobody.
func AsNames(text string) string {
	text, _ = Mark(text, nil)
	return text
}

// label returns "@name" as Markdown on one line.
func label(name string) string {
	oneLine := strings.Join(strings.Fields(chat.WithoutMentionMarks(name)), " ")
	return "@" + markdown.Escape(strings.TrimPrefix(oneLine, "@"))
}

func indexOf(people []chat.Person, id chat.UserID) int {
	return slices.IndexFunc(people, func(p chat.Person) bool { return p.ID == id })
}
