package simulation

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// These begin the complaints that planted bugs must draw.
const (
	lost  = "a message was lost"
	twice = "something happened twice"
)

// A record is what is left of one chat: what the store holds, and what people were shown.
type record struct {
	*world
	items   map[int]store.InboxItem // by line
	entries []transcript.Entry
	texts   []chat.Part
}

func (w *world) checkPromises() {
	records := map[chat.ChatID]*record{}
	for n, l := range w.story.lines {
		item, err := w.db.Read(w.t.Context()).Item(bot, messageID(n))
		if err != nil || item.State != store.Done && item.State != store.Cancelled {
			w.t.Errorf("%s: %s is %q (%v)", lost, messageID(n), item.State, err)
			continue
		}
		if records[l.chat] == nil {
			records[l.chat] = w.recordOf(l.chat, item.Conversation)
		}
		records[l.chat].items[n] = item
	}
	for _, r := range records {
		r.checkEachRequestHadOneTurn()
		r.checkOrder()
		r.checkWhatWasShown()
		r.checkTools()
	}
	w.checkNothingIsLeft()
}

func (w *world) recordOf(in chat.ChatID, conversation int64) *record {
	r, q := &record{world: w, items: map[int]store.InboxItem{}}, w.db.Read(w.t.Context())
	c, err := q.Conversation(conversation)
	for err == nil && len(r.entries) < int(c.LastEntry) {
		var page []transcript.Entry
		page, err = q.Transcript(conversation)(c.LastEntry-transcript.ID(len(r.entries)), 1)
		r.entries = append(r.entries, page...)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	slices.Reverse(r.entries)
	for _, part := range w.shown {
		if part.To.Chat == in && part.Text != "" {
			r.texts = append(r.texts, part)
		}
	}
	w.checkNoSecret(r.entries, r.texts)
	return r
}

// asked returns the entries in which a request or a reminder was put to the model, other than again by /retry.
func (r *record) asked(name string) (found []transcript.Entry) {
	for _, e := range r.entries {
		if e.User == nil || !slices.Contains(tokensIn(e.User.Text), name) {
			continue
		}
		if before := r.entries[max(e.Turn-2, 0)].Jump; found == nil || before == nil || before.Reason != "retry" {
			found = append(found, e)
		}
	}
	return found
}

func (r *record) countShown(text string) (n int) {
	for _, part := range r.texts {
		n += strings.Count(part.Text, text)
	}
	return n
}

func (r *record) checkEachRequestHadOneTurn() {
	toldOfCancelling := r.countShown("that I cancelled") > 0
	for n, item := range r.items {
		switch turns := len(r.asked(token(n))); {
		case item.State == store.Cancelled && (turns > 0 || !toldOfCancelling):
			r.t.Errorf("%s: %s was cancelled, yet it had %d turns or nobody was told", lost, token(n), turns)
		case turns > 1:
			r.t.Errorf("%s: %s had %d turns", twice, token(n), turns)
		case turns == 0 && item.State == store.Done && r.story.lines[n].isRequest():
			r.t.Errorf("%s: %s had no turn", lost, token(n))
		}
	}
	for _, e := range r.entries {
		if e.Result != nil && strings.HasPrefix(e.Result.Text, "Created") {
			r.seen["reminder"]++
			if fired := len(r.asked("R" + e.Result.CallID[1:])); fired > 1 || fired == 0 && !toldOfCancelling {
				r.t.Errorf("the reminder of the call %s fired %d times", e.Result.CallID, fired)
			}
		}
	}
}

// checkOrder holds that a person's request comes after any that had been acknowledged
// when they wrote it, unless they had asked for that one to wait.
func (r *record) checkOrder() {
	for earlier, first := range r.items {
		for later, second := range r.items {
			a, b := r.asked(token(earlier)), r.asked(token(later))
			if a != nil && b != nil && r.acked[earlier].Before(r.sent[later]) && a[0].ID > b[0].ID &&
				first.Message.Sender == second.Message.Sender && (first.Mode != store.Queue || second.Mode == store.Queue) {
				r.t.Errorf("%s overtook %s", token(later), token(earlier))
			}
		}
	}
}

// checkWhatWasShown accounts for every text in the chat: the turns' endings
// in their order, one answer to each command, and nothing else but asides.
func (r *record) checkWhatWasShown() {
	due, owed := r.endings(), map[chat.MessageID]bool{}
	for n, item := range r.items {
		if item.State == store.Done && (item.Reason == "" || item.Reason == "command") { // and not by a turn
			owed[messageID(n)] = true
		}
	}
	for _, part := range r.texts {
		switch {
		case len(due) > 0 && part.Text == due[0]:
			due = due[1:]
		case strings.HasPrefix(part.Text, "I will get to this"), strings.HasPrefix(part.Text, "Your schedule"):
		case owed[part.To.ReplyTo]:
			delete(owed, part.To.ReplyTo)
		default:
			r.t.Errorf("%s, or out of order: %q", twice, part.Text)
		}
	}
	if len(due)+len(owed) > 0 {
		r.t.Errorf("%s: never shown were %q and the answers to %q", lost, due, slices.Sorted(maps.Keys(owed)))
	}
}

// endings checks that each turn ended once and answered its requests, and returns what people are to be shown of that.
func (r *record) endings() (due []string) {
	stopped := 0
	for _, turn := range transcript.Turns(r.entries) {
		ends := slices.IndexFunc(turn, func(e transcript.Entry) bool { return e.End != nil })
		if turn[0].Turn == 0 {
			continue
		} else if ends != len(turn)-1 {
			r.t.Errorf("%s, or never: the turn %d has its end at %d of %d entries", twice, turn[0].Turn, ends, len(turn))
			continue
		}
		end, answer := turn[ends].End, ""
		if last := turn[ends-1].Assistant; last != nil && last.Calls == nil {
			answer = last.Text
		}
		r.seen["turn "+string(end.Outcome)]++
		for _, request := range turn.Requests() {
			if name := tokensIn(request.Text); end.Outcome == transcript.Answered && !slices.Contains(tokensIn(cut(answer)[0]), name[0]) {
				r.t.Errorf("%s: %q does not answer %s", lost, answer, name[0])
			}
		}
		parts := cut(i18n.Paragraphs(answer, end.Notice))
		if due = append(due, parts...); end.Outcome == transcript.Stopped {
			stopped++
		} else if len(parts) == 0 {
			r.t.Errorf("%s: the turn %d ended as %s in silence", lost, turn[0].Turn, end.Outcome)
		}
	}
	if told := r.countShown("Stopped: "); told != stopped {
		r.t.Errorf("%d turns were stopped, and people were told of %d", stopped, told)
	}
	return due
}

// checkTools holds the transcript against what ran. The tools themselves object to running twice or unapproved.
func (r *record) checkTools() {
	for _, e := range r.entries {
		switch result := e.Result; {
		case e.Summary != nil:
			r.seen["summary"]++
		case e.Intent != nil && e.Intent.ApprovedBy != "":
			r.seen["approved"]++
		case result == nil:
		case result.Text == transcript.OutcomeUnknown:
			r.seen["outcome unknown"]++
		case result.Denied:
			if r.seen["denied"]++; r.runs[result.CallID] > 0 {
				r.t.Errorf("the call %s ran, and the model was told that it did not", result.CallID)
			}
		}
	}
}

func (w *world) checkNoSecret(things ...any) {
	if text, err := json.Marshal(things); err != nil || strings.Contains(string(text), secret) {
		w.t.Errorf("the secret is in %s (%v)", text, err)
	}
}

func (w *world) checkNothingIsLeft() {
	q := w.db.Read(w.t.Context())
	if open, err := q.CountOpen(bot); open > 0 || err != nil {
		w.t.Errorf("%s: %d are still open (%v)", lost, open, err)
	}
	for _, backlog := range []func() ([]store.Backlog, error){q.Unsent, q.Undelivered} {
		if left, err := backlog(); len(left) > 0 || err != nil {
			w.t.Errorf("the outbox still holds %+v (%v)", left, err)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(w.previews)), false) {
		w.t.Error("a preview is left typing")
	}
	for _, part := range w.shown {
		replaces := func(other chat.Part) bool { return other.Edits == chat.MessageID(part.Key) }
		if card := extraOf(part).Card; card != nil && len(card.Buttons) > 0 && !slices.ContainsFunc(w.shown, replaces) {
			w.t.Errorf("the card %s is left with its buttons", part.Key)
		}
	}
}
