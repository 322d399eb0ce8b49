package simulation

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// These begin the error messages that the planted bugs must cause.
const (
	messageLost   = "a message was lost"
	happenedTwice = "something happened twice"
)

// A chatRecord is the outcome in one conversation: what the store holds, and what people were shown.
type chatRecord struct {
	*world
	conversation int64
	items        map[int]store.InboxItem // by index in the plan
	entries      []transcript.Entry
	texts        []chat.Part
	// inChat holds the records of all conversations of the same chat, including this one.
	inChat []*chatRecord
}

func (w *world) checkPromises() {
	items := map[int]store.InboxItem{}
	for n := range w.plan.messages {
		item, err := w.db.Read(w.t.Context()).Item(bot, messageID(n))
		if err != nil || (item.State != store.Done && item.State != store.Cancelled) {
			w.t.Errorf("%s: %s is %q (%v)", messageLost, messageID(n), item.State, err)
			continue
		}
		items[n] = item
	}
	for _, r := range w.recordsOf(items) {
		r.checkOutage()
		r.checkEachRequestHadOneTurn()
		r.checkOrder()
		r.checkWhatWasShown()
		r.checkTools()
		r.checkTasks()
		r.checkQuestions()
	}
	w.checkNothingIsLeft()
	w.checkNoWaitOrTokenIsLeft()
}

// recordsOf returns, by conversation, the records of the chats that hold these items of the plan.
func (w *world) recordsOf(items map[int]store.InboxItem) map[int64]*chatRecord {
	records := map[int64]*chatRecord{}
	for n, item := range items {
		if records[item.Conversation] == nil {
			for _, r := range w.recordsIn(w.plan.messages[n].chat) {
				records[r.conversation] = r
			}
		}
		records[item.Conversation].items[n] = item
	}
	return records
}

// recordsIn returns the record of a chat's conversation, and those of its side conversations.
func (w *world) recordsIn(in chat.ChatID) (records []*chatRecord) {
	conversations, err := w.db.Read(w.t.Context()).ConversationsIn(bot, in)
	must(w.t, err)
	for _, c := range conversations {
		if c.Parent == 0 {
			records = append(records, w.recordOf(in, c.ID))
		}
	}
	w.counts["side conversation"] += len(records) - 1
	for _, r := range records {
		r.inChat = records
		if len(records) > 1 {
			r.texts = slices.DeleteFunc(r.texts, func(part chat.Part) bool { return w.conversationOf(part) != r.conversation })
		}
	}
	return records
}

// conversationOf returns the conversation that sent a part, or else the one of the message that the part answers.
func (w *world) conversationOf(part chat.Part) int64 {
	q := w.db.Read(w.t.Context())
	if sent, err := q.SentMessage(bot, chat.MessageID(part.Key)); err == nil {
		return sent.Conversation
	}
	item, err := q.Item(bot, part.To.ReplyTo)
	must(w.t, err)
	return item.Conversation
}

func (w *world) recordOf(in chat.ChatID, conversation int64) *chatRecord {
	r := &chatRecord{world: w, conversation: conversation, items: map[int]store.InboxItem{}}
	q := w.db.Read(w.t.Context())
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

// requestEntries returns the entries that gave the model the request or reminder with this tag. It leaves out repeats by /retry.
func (r *chatRecord) requestEntries(name string) (found []transcript.Entry) {
	for _, e := range r.entries {
		if e.User == nil || !slices.Contains(tagsIn(e.User.Text), name) {
			continue
		}
		if before := r.entries[max(e.Turn-2, 0)].Jump; found == nil || before == nil || before.Reason != "retry" {
			found = append(found, e)
		}
	}
	return found
}

func (r *chatRecord) countShown(text string) (n int) {
	for _, part := range r.texts {
		n += strings.Count(part.Text, text)
	}
	return n
}

func (r *chatRecord) checkEachRequestHadOneTurn() {
	toldOfCancelling := r.countShown("that I cancelled") > 0
	for n, item := range r.items {
		switch turns := len(r.requestEntries(requestTag(n))); {
		case r.isTypedAnswer(item, requestTag(n)):
		case item.State == store.Cancelled && (turns > 0 || !toldOfCancelling):
			r.t.Errorf("%s: %s was cancelled, yet it had %d turns or nobody was told", messageLost, requestTag(n), turns)
		case turns > 1:
			r.t.Errorf("%s: %s had %d turns", happenedTwice, requestTag(n), turns)
		case turns == 0 && item.State == store.Done && r.plan.messages[n].isRequest():
			r.t.Errorf("%s: %s had no turn", messageLost, requestTag(n))
		}
	}
	for _, e := range r.entries {
		if e.Result != nil && strings.HasPrefix(e.Result.Text, "Created") {
			r.counts["reminder"]++
			fired := 0
			for _, other := range r.inChat {
				fired += len(other.requestEntries("R" + e.Result.CallID[1:]))
			}
			if fired > 1 || (fired == 0 && !toldOfCancelling) {
				r.t.Errorf("the reminder of the call %s fired %d times", e.Result.CallID, fired)
			}
		}
	}
}

// checkOrder checks that a person's request reached the model after their earlier, acknowledged ones.
// A request sent with /queue may be overtaken by one sent without.
func (r *chatRecord) checkOrder() {
	for earlier, first := range r.items {
		for later, second := range r.items {
			a := r.requestEntries(requestTag(earlier))
			b := r.requestEntries(requestTag(later))
			if a == nil || b == nil || first.Message.Sender != second.Message.Sender {
				continue
			}
			mayBeOvertaken := first.Mode == store.Queue && second.Mode != store.Queue
			if r.acked[earlier].Before(r.sent[later]) && a[0].ID > b[0].ID && !mayBeOvertaken {
				r.t.Errorf("%s overtook %s", requestTag(later), requestTag(earlier))
			}
		}
	}
}

// checkWhatWasShown checks that the chat shows each turn's reply in order, one answer
// to each command, and otherwise only notices about queueing and schedules.
func (r *chatRecord) checkWhatWasShown() {
	expected := r.checkTurnEndings()
	unansweredCommands := map[chat.MessageID]bool{}
	for n, item := range r.items {
		if item.State == store.Done && (item.Reason == "" || item.Reason == "command") { // a command, which no turn answers
			unansweredCommands[messageID(n)] = true
		}
	}
	for _, part := range r.texts {
		switch {
		case len(expected) > 0 && part.Text == expected[0]:
			expected = expected[1:]
		case strings.HasPrefix(part.Text, "I will get to this"), strings.HasPrefix(part.Text, "Your schedule"):
		case strings.HasPrefix(part.Text, "I am still working on an earlier request"):
		case unansweredCommands[part.To.ReplyTo]:
			delete(unansweredCommands, part.To.ReplyTo)
		default:
			r.t.Errorf("%s, or out of order: %q", happenedTwice, part.Text)
		}
	}
	if len(expected)+len(unansweredCommands) > 0 {
		r.t.Errorf("%s: never shown were %q and the answers to %q", messageLost, expected, slices.Sorted(maps.Keys(unansweredCommands)))
	}
}

// withoutDropped returns the parts of a turn's reply that the chat must show. If a /stop that came
// after the turn had ended said that it dropped what was unsent, the reply may end after any part.
func (r *chatRecord) withoutDropped(parts []string, ended time.Time) []string {
	for n := range r.items {
		saysDropped := func(p chat.Part) bool {
			return p.To.ReplyTo == messageID(n) && strings.Contains(p.Text, "Stopped sending")
		}
		if !slices.ContainsFunc(r.texts, saysDropped) || r.acked[n].Before(ended) {
			continue
		}
		if first := slices.IndexFunc(parts, func(text string) bool { return r.countShown(text) == 0 }); first >= 0 {
			r.counts["dropped"]++
			return parts[:first]
		}
	}
	return parts
}

// checkTurnEndings checks that each turn ended once and answered its requests. It returns the texts that the chat should show for them.
func (r *chatRecord) checkTurnEndings() (expected []string) {
	stopped := 0
	for _, turn := range transcript.SplitTurns(r.entries) {
		endIndex := slices.IndexFunc(turn, func(e transcript.Entry) bool { return e.End != nil })
		if turn[0].Turn == 0 {
			continue
		}
		if endIndex != len(turn)-1 {
			r.t.Errorf("%s, or never: the turn %d has its end at %d of %d entries", happenedTwice, turn[0].Turn, endIndex, len(turn))
			continue
		}
		if endIndex == 0 {
			r.t.Errorf("%s: the turn %d has nothing but its end", messageLost, turn[0].Turn)
			continue
		}
		end := turn[endIndex].End
		answer := ""
		if last := turn[endIndex-1].Assistant; last != nil && last.Calls == nil {
			answer = last.Text
		}
		r.counts["turn "+string(end.Outcome)]++
		firstPart, _, _ := strings.Cut(answer, partBreak)
		for _, request := range turn.Requests() {
			name := tagsIn(request.Text)
			if strings.Contains(request.Text, reportMark) {
				continue
			}
			if end.Outcome == transcript.Answered && !slices.Contains(tagsIn(firstPart), name[0]) {
				r.t.Errorf("%s: %q does not answer %s", messageLost, answer, name[0])
			}
		}
		parts := splitText(i18n.Paragraphs(answer, end.Notice, r.unreported(turn, end)))
		expected = append(expected, r.withoutDropped(parts, turn[endIndex].At)...)
		if end.Outcome == transcript.Stopped {
			stopped++
		} else if len(parts) == 0 {
			r.t.Errorf("%s: the turn %d ended as %s in silence", messageLost, turn[0].Turn, end.Outcome)
		}
	}
	if told := r.countShown("Stopped: "); told != stopped {
		r.t.Errorf("%d turns were stopped, and people were told of %d", stopped, told)
	}
	return expected
}

// checkTools compares the transcript with the calls that ran. The tools themselves report running twice or without approval.
func (r *chatRecord) checkTools() {
	for _, e := range r.entries {
		switch result := e.Result; {
		case e.Summary != nil:
			r.counts["summary"]++
		case e.Intent != nil && e.Intent.ApprovedBy != "":
			r.counts["approved"]++
		case result == nil:
		case result.Text == transcript.OutcomeUnknown:
			r.counts["outcome unknown"]++
		case result.Denied:
			r.counts["denied"]++
			if r.runs[result.CallID] > 0 {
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
		w.t.Errorf("%s: %d are still open (%v)", messageLost, open, err)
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
		card := dataOf(part).Card
		for _, later := range w.shown {
			if later.Edits == chat.MessageID(part.Key) {
				card = dataOf(later).Card
			}
		}
		if part.Edits == "" && card != nil && len(card.Buttons) > 0 {
			w.t.Errorf("the card %s is left with its buttons", part.Key)
		}
	}
}
