package approvals

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
)

// A button's action is one of these words, a colon, and the approval's id.
const (
	approveAction = "approve"
	denyAction    = "deny"
)

// maxInlineCall is the longest call that is shown on the card itself. It leaves room for the card's other text.
const maxInlineCall = chat.MaxCardText - 1100

// cardKey is the reply key of an approval's nth card.
func cardKey(a store.Approval, n int) string { return fmt.Sprintf("approval/%s/%d", a.ID, n) }

// postCards posts the cards of a pending approval, or replaces them once it is decided. A call that is too
// long for a card is posted in full before the card, so that nobody is asked to approve what they cannot see.
func postCards(tx *store.Tx, bot *bots.Bot, a store.Approval, decider chat.Person) error {
	call := markdown.CodeBlock("json", FormatArguments(a.Arguments))
	if a.Title != "" {
		call = a.Details
	}
	var textBeforeCard string
	if len(call)+len(a.Task) > maxInlineCall {
		textBeforeCard = call
	}
	requestersLanguage := a.Language
	for n, to := range a.Cards {
		if n > 0 { // an approver's own copy
			var err error
			a.Language, err = bot.LanguageFor(tx.Queries, to.User, requestersLanguage)
			if err != nil {
				return err
			}
		}
		if textBeforeCard != "" {
			call = callAbove.In(a.Language)
		}
		reply := chat.Reply{To: to, Language: a.Language, Card: renderCard(a, call, decider)}
		if a.Decision == store.Pending {
			reply.Key = cardKey(a, n)
			reply.Text = textBeforeCard
			if n == 0 && len(a.Cards) > 1 {
				reply.Card.Text = i18n.Paragraphs(reply.Card.Text, sentToApprovers.In(a.Language))
			}
		} else {
			reply.Key = cardKey(a, n) + "/decided"
			reply.Replaces = cardKey(a, n)
		}
		if err := bot.Outbox.Post(tx, a.Conversation, reply); err != nil {
			return err
		}
	}
	return nil
}

func renderCard(a store.Approval, call string, decider chat.Person) *chat.Card {
	language := a.Language
	words := wordingOf(a)
	newCard := func(title i18n.Phrase, status string) *chat.Card {
		return &chat.Card{Title: title.In(language), Text: i18n.Paragraphs(waits.FromTask(a.Task, language), introduction(a), call, status)}
	}
	switch a.Decision {
	case store.Pending:
		card := newCard(words.title, words.howToAnswer.In(language, i18n.FormatTime(a.Expires), a.ID, a.ID))
		card.Title = cmp.Or(a.Title, card.Title)
		if a.Discloses {
			card.Text = i18n.Paragraphs(card.Text, mayDisclose.In(language))
		}
		card.Tone = chat.Attention
		card.Buttons = []chat.Button{
			{Label: words.approveLabel.In(language), Tone: chat.Good, Action: approveAction + ":" + a.ID},
			{Label: words.denyLabel.In(language), Tone: chat.Bad, Action: denyAction + ":" + a.ID},
		}
		return card
	case store.Approved:
		card := newCard(words.approved, words.approvedBy.In(language, nameOf(a, decider)))
		card.Tone = chat.Good
		return card
	case store.Denied:
		card := newCard(words.denied, words.deniedBy.In(language, nameOf(a, decider)))
		card.Tone = chat.Bad
		return card
	case store.Expired:
		return newCard(notRun, expired.In(language))
	}
	return newCard(notRun, withdrawn.In(language))
}

// introduction returns what a card says above the call. Once the card's title shows the decision, it holds the tool's question.
func introduction(a store.Approval) string {
	requester := nameOf(a, chat.Person{ID: a.Requester})
	var question string
	if a.Decision != store.Pending {
		question = markdown.Escape(a.Title)
	}
	switch {
	case a.Title == "":
		return asksToRun.In(a.Language, requester, a.Tool)
	case a.ByAsker && a.Cards[0].Direct:
		return question
	}
	return i18n.Paragraphs(question, askedBy.In(a.Language, requester))
}

// nameOf identifies a person on a card. An approver must see the requester's id, since anyone can take any name. An asker need not.
func nameOf(a store.Approval, person chat.Person) string {
	if person.ID != a.Requester {
		return i18n.Who(person)
	}
	person.Name = cmp.Or(person.Name, a.RequesterName)
	if a.ByAsker && person.Name != "" {
		return i18n.Quote(person.Name)
	}
	return i18n.Who(person)
}

// FormatArguments indents a call's JSON arguments for reading, without changing their meaning.
// It escapes the characters that would be invisible or would reorder the text.
func FormatArguments(arguments string) string {
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(arguments), "", "  "); err == nil {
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
