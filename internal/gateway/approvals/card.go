package approvals

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
)

// The kinds of this package's button actions.
const (
	ApproveAction = "approve"
	DenyAction    = "deny"
)

// maxInline leaves a card room for its other words.
const maxInline = chat.MaxCardText - 1100

func cardKey(a store.Approval, n int) string { return fmt.Sprintf("approval/%s/%d", a.ID, n) }

// show posts an approval's cards, or once it is decided, overwrites them. A call
// too long for a card goes before it in full: nobody is asked to approve what they cannot see.
func show(tx *store.Tx, bot *bots.Bot, a store.Approval, decider chat.Person) error {
	call, before := markdown.CodeBlock("json", FormatArguments(a.Arguments)), ""
	if len(call) > maxInline {
		call, before = callAbove.In(a.Language), call
	}
	for n, to := range a.Cards {
		reply := chat.Reply{Key: cardKey(a, n), To: to, Language: a.Language, Text: before, Card: card(a, call, decider)}
		if a.Decision != store.Pending {
			reply.Key, reply.Replaces, reply.Text = reply.Key+"/decided", reply.Key, ""
		} else if n == 0 && len(a.Cards) > 1 {
			reply.Card.Text = i18n.Paragraphs(reply.Card.Text, passedOn.In(a.Language))
		}
		if err := bot.Outbox.Post(tx, a.Conversation, reply); err != nil {
			return err
		}
	}
	return nil
}

func card(a store.Approval, call string, decider chat.Person) *chat.Card {
	requester := i18n.Who(chat.Person{ID: a.Requester, Name: a.RequesterName})
	language, what := a.Language, i18n.Paragraphs(wants.In(a.Language, requester, a.Tool), call)
	switch a.Decision {
	case store.Pending:
		return &chat.Card{
			Title: asking.In(language), Tone: chat.Attention,
			Text: i18n.Paragraphs(what, howToAnswer.In(language, i18n.FormatTime(a.Expires), a.ID, a.ID)),
			Buttons: []chat.Button{
				{Label: approveLabel.In(language), Tone: chat.Good, Action: ApproveAction + ":" + a.ID},
				{Label: denyLabel.In(language), Tone: chat.Bad, Action: DenyAction + ":" + a.ID},
			},
		}
	case store.Approved:
		return &chat.Card{Title: approved.In(language), Tone: chat.Good, Text: i18n.Paragraphs(what, approvedBy.In(language, i18n.Who(decider)))}
	case store.Denied:
		return &chat.Card{Title: denied.In(language), Tone: chat.Bad, Text: i18n.Paragraphs(what, deniedBy.In(language, i18n.Who(decider)))}
	case store.Expired:
		return &chat.Card{Title: notRun.In(language), Text: i18n.Paragraphs(what, expired.In(language))}
	}
	return &chat.Card{Title: notRun.In(language), Text: i18n.Paragraphs(what, withdrawn.In(language))}
}

// FormatArguments lays JSON out for reading without changing its meaning, and spells out
// the characters that would be invisible or would reorder the text.
func FormatArguments(arguments string) string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(arguments), "", "  ") == nil {
		arguments = indented.String()
	}
	var out strings.Builder
	for _, r := range arguments {
		if r == '\n' || unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
