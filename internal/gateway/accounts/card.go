package accounts

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
)

// maxReasonsText bounds all reasons for failures on one card together, which leaves room for its other text.
const maxReasonsText = chat.MaxCardText / 2

// cardKey is the reply key of an operation's nth card. The first card is in the turn's own chat, and the last has the links.
func cardKey(o store.Operation, n int) string { return fmt.Sprintf("connection/%s/%d", o.ID, n) }

func isPosted(card store.OperationCard) bool { return card.Digest != "" }

// nameTask has the cards of a task's operation name that task. It does nothing for any other conversation.
func nameTask(tx *store.Tx, c store.Conversation, cards []store.OperationCard) error {
	if c.Parent == 0 {
		return nil
	}
	running, err := tasks.Load(tx.Queries, c)
	if err != nil {
		return err
	}
	for i, card := range cards {
		cards[i].Task = tasks.NameInChat(running.Of, running.Task)
		if card.To.Direct {
			cards[i].Task = tasks.Name(running.Task)
		}
	}
	return nil
}

// postChangedCards posts an operation's new cards, and replaces those whose content has changed.
func postChangedCards(tx *store.Tx, bot *bots.Bot, o *store.Operation) error {
	name, err := tx.Name(bot.Name, string(o.Person))
	if err != nil {
		return err
	}
	for n := range o.Cards {
		stored := &o.Cards[n]
		// No new card is posted for a settled operation. A second card exists only to carry links.
		worthPosting := o.Open() && (n == 0 || hasLinks(*o))
		if !isPosted(*stored) && !worthPosting {
			continue
		}
		card := renderCard(*o, name.Text, stored.To.Direct)
		card.Text = i18n.Paragraphs(waits.FromTask(stored.Task, o.Language), card.Text)
		digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, card)))[:16]
		if digest == stored.Digest {
			continue
		}
		reply := chat.Reply{To: stored.To, Language: o.Language, Card: &card}
		if isPosted(*stored) {
			reply.Replaces = cardKey(*o, n)
		} else {
			reply.Key = cardKey(*o, n)
		}
		stored.Digest = digest
		if err := bot.Outbox.Post(tx, o.Conversation, reply); err != nil {
			return err
		}
	}
	return nil
}

func hasLinks(o store.Operation) bool {
	return slices.ContainsFunc(o.Targets, func(t connections.TargetStatus) bool { return t.Link.URL != "" })
}

// renderCard returns an operation's card. Only a card for a direct chat has the links. askerName may be empty.
func renderCard(o store.Operation, askerName string, direct bool) chat.Card {
	language := o.Language
	var lines []string
	for _, t := range o.Targets {
		lines = append(lines, "- "+targetLabel(t, language)+": "+statusText(o, t))
	}
	statuses := i18n.Lines(lines...)
	if !o.AcceptsInput() {
		card := chat.Card{Title: closedTitle.In(language), Text: i18n.Paragraphs(statuses, settlementPhrase(o.Settled).In(language))}
		if o.AllConnected() {
			card.Title = connected.In(language)
			card.Tone = chat.Good
		}
		return card
	}
	var aboutLinks string
	switch {
	case hasLinks(o) && direct:
		aboutLinks = keepLinksPrivate.In(language)
	case hasLinks(o):
		aboutLinks = sentPrivately.In(language, i18n.Who(chat.Person{ID: o.Person, Name: askerName}))
	}
	return chat.Card{
		Title:   openTitle.In(language),
		Tone:    chat.Attention,
		Text:    i18n.Paragraphs(statuses, aboutLinks, waitsUntil.In(language, i18n.FormatTime(o.Deadline))),
		Buttons: renderButtons(o, direct),
	}
}

// targetLabel puts the Feishu tools' connection in words, since people meet its card without having asked to connect anything.
func targetLabel(t connections.TargetStatus, language chat.Language) string {
	if t.Name == connections.FeishuAccount {
		return feishuAccount.In(language)
	}
	return "`" + t.Name + "`"
}

func statusText(o store.Operation, t connections.TargetStatus) string {
	language := o.Language
	switch {
	case t.State == connections.Connected:
		return connected.In(language)
	case t.State == connections.Skipped:
		return skipped.In(language)
	case t.State == connections.Expired:
		return linkExpired.In(language)
	case t.State == connections.Failed:
		return failed.In(language, reasonText(t.Failure, language, maxReasonsText/len(o.Targets)))
	case !o.AcceptsInput():
		return notConnected.In(language)
	case t.NeedsLink():
		return preparing.In(language)
	}
	return awaitingConsent.In(language)
}

// reasonText returns the reason for a failure as Markdown, shortened to at most maxBytes.
func reasonText(f connections.Failure, language chat.Language, maxBytes int) string {
	switch f.Reason {
	case connections.Declined:
		return declined.In(language)
	case connections.WrongAccount:
		return wrongAccount.In(language)
	}
	runes := []rune(f.Reason)
	text := markdown.Escape(f.Reason)
	for len(text) > maxBytes {
		runes = runes[:len(runes)-1]
		text = markdown.Escape(string(runes)) + "…"
	}
	return text
}

func settlementPhrase(how connections.Settlement) i18n.Phrase {
	switch how {
	case connections.Completed:
		return completed
	case connections.TimedOut:
		return timedOut
	case connections.Stopped:
		return stopped
	case connections.Unreachable:
		return unreachable
	}
	return continuing
}

func renderButtons(o store.Operation, direct bool) []chat.Button {
	var buttons []chat.Button
	for _, t := range o.Targets {
		if direct && t.Link.URL != "" {
			buttons = append(buttons, chat.Button{Label: buttonLabel(o, connectLabel, t), Tone: chat.Good, URL: t.Link.URL})
		}
	}
	buttons = append(buttons, retryButtons(o)...)
	for i, t := range o.Targets {
		if !t.Resolved() {
			buttons = append(buttons, chat.Button{Label: buttonLabel(o, skipLabel, t), Action: buttonAction(o, skipVerb, i)})
		}
	}
	return append(buttons, chat.Button{Label: continueLabel.In(o.Language), Action: buttonAction(o, continueVerb)})
}

// retryButtons returns one Try again button for each kind of target, since one press can retry only one kind.
func retryButtons(o store.Operation) []chat.Button {
	var kinds []connections.Kind
	for _, t := range o.Targets {
		if canRetry(t) && !slices.Contains(kinds, t.Kind) {
			kinds = append(kinds, t.Kind)
		}
	}
	var buttons []chat.Button
	for _, kind := range kinds {
		var targets []connections.TargetStatus
		var indexes []int
		for i, t := range o.Targets {
			if t.Kind == kind && canRetry(t) {
				targets = append(targets, t)
				indexes = append(indexes, i)
			}
		}
		buttons = append(buttons, chat.Button{
			Label: buttonLabel(o, retryLabel, targets...), Tone: chat.Attention, Action: buttonAction(o, retryVerb, indexes...),
		})
	}
	return buttons
}

// buttonLabel names the targets that a button acts on, unless the operation has only one.
func buttonLabel(o store.Operation, phrase i18n.Phrase, targets ...connections.TargetStatus) string {
	if len(o.Targets) == 1 {
		return phrase.In(o.Language)
	}
	return phrase.In(o.Language) + ": " + joinNames(targets)
}

func canRetry(t connections.TargetStatus) bool {
	return connections.Allowed(t.State, connections.Initiated, connections.ByPerson) && !t.Failure.Permanent
}
