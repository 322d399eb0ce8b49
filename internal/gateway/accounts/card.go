package accounts

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
)

// maxReasons leaves a card room for its other words.
const maxReasons = chat.MaxCardText / 2

func cardKey(o store.Operation, n int) string { return fmt.Sprintf("connection/%s/%d", o.ID, n) }

// show posts the cards that have changed. None is begun for an operation that has settled,
// and outside the turn's own chat none is begun without a link to carry.
func show(tx *store.Tx, bot *bots.Bot, o *store.Operation) error {
	for n := range o.Cards {
		place := &o.Cards[n]
		c := card(*o, place.To.Direct)
		digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c)))[:16]
		if digest == place.Digest || place.Digest == "" && (!o.Open() || n > 0 && !hasLinks(*o)) {
			continue
		}
		reply := chat.Reply{Key: cardKey(*o, n), To: place.To, Language: o.Language, Card: &c}
		if place.Digest != "" {
			reply.Key, reply.Replaces = "", reply.Key
		}
		place.Digest = digest
		if err := bot.Outbox.Post(tx, o.Conversation, reply); err != nil {
			return err
		}
	}
	return nil
}

func hasLinks(o store.Operation) bool {
	return slices.ContainsFunc(o.Targets, func(t connections.Target) bool { return t.Link.URL != "" })
}

// card draws an operation. Only a private one has its links.
func card(o store.Operation, private bool) chat.Card {
	language := o.Language
	var lines []string
	for _, t := range o.Targets {
		lines = append(lines, "- `"+t.Name+"`: "+standing(o, t))
	}
	if !o.Listening() {
		c := chat.Card{Title: closed.In(language), Text: i18n.Paragraphs(i18n.Lines(lines...), ending(o.Settled).In(language))}
		if !slices.ContainsFunc(o.Targets, func(t connections.Target) bool { return t.State != connections.Connected }) {
			c.Title, c.Tone = connected.In(language), chat.Good
		}
		return c
	}
	var advice string
	if hasLinks(o) && private {
		advice = keepLinks.In(language)
	} else if hasLinks(o) {
		advice = sentPrivately.In(language, o.Person)
	}
	return chat.Card{
		Title: asking.In(language), Tone: chat.Attention, Buttons: buttons(o, private),
		Text: i18n.Paragraphs(i18n.Lines(lines...), advice, waitsUntil.In(language, i18n.FormatTime(o.Deadline))),
	}
}

func standing(o store.Operation, t connections.Target) string {
	language := o.Language
	switch {
	case t.State == connections.Connected:
		return connected.In(language)
	case t.State == connections.Skipped:
		return skipped.In(language)
	case t.State == connections.Expired:
		return linkExpired.In(language)
	case t.State == connections.Failed:
		return failed.In(language, reason(t.Failure, language, maxReasons/len(o.Targets)))
	case !o.Listening():
		return notConnected.In(language)
	case t.Unprepared():
		return preparing.In(language)
	}
	return waiting.In(language)
}

// reason takes at most room bytes.
func reason(f connections.Failure, language chat.Language, room int) string {
	switch f.Reason {
	case connections.Declined:
		return declined.In(language)
	case connections.WrongAccount:
		return wrongAccount.In(language)
	}
	text := markdown.Escape(f.Reason)
	for kept := []rune(f.Reason); len(text) > room; kept = kept[:len(kept)-1] {
		text = markdown.Escape(string(kept[:len(kept)-1])) + "…"
	}
	return text
}

func ending(how connections.Settlement) i18n.Phrase {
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

// buttons has one Try again for each kind, since it takes one kind at a time.
func buttons(o store.Operation, private bool) (all []chat.Button) {
	label := func(phrase i18n.Phrase, targets ...connections.Target) string {
		if len(o.Targets) == 1 {
			return phrase.In(o.Language)
		}
		return phrase.In(o.Language) + ": " + names(targets)
	}
	var kinds []connections.KindName
	for _, t := range o.Targets {
		if private && t.Link.URL != "" {
			all = append(all, chat.Button{Label: label(connectLabel, t), Tone: chat.Good, URL: t.Link.URL})
		}
		if retriable(t) && !slices.Contains(kinds, t.Kind) {
			kinds = append(kinds, t.Kind)
		}
	}
	for _, kind := range kinds {
		var targets []connections.Target
		var places []int
		for place, t := range o.Targets {
			if t.Kind == kind && retriable(t) {
				targets, places = append(targets, t), append(places, place)
			}
		}
		all = append(all, chat.Button{Label: label(retryLabel, targets...), Tone: chat.Attention, Action: action(o, retryVerb, places...)})
	}
	for place, t := range o.Targets {
		if !t.Resolved() {
			all = append(all, chat.Button{Label: label(skipLabel, t), Action: action(o, skipVerb, place)})
		}
	}
	return append(all, chat.Button{Label: continueLabel.In(o.Language), Action: action(o, continueVerb)})
}

func retriable(t connections.Target) bool {
	return connections.Allowed(t.State, connections.Initiated, connections.ByPerson) && !t.Failure.Final
}
