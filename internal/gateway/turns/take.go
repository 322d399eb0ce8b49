package turns

import (
	"context"
	"errors"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/gateway/turns/enrich"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// itemsToTake picks the waiting items that belong in the turn that has already taken the given ones. Both lists
// are in order of creation. If none is taken, the first waiting item begins the turn. No item is picked
// from behind a command, since the command may change the conversation that the item is meant for.
// Nor is one picked from behind a damaged item, which is first set aside.
func itemsToTake(taken, waiting []store.InboxItem) []store.InboxItem {
	var items []store.InboxItem
	for _, item := range waiting {
		if item.Command != "" || item.Damaged {
			break
		}
		inTurn := taken
		if len(inTurn) == 0 {
			inTurn = items
		}
		if len(inTurn) == 0 {
			items = append(items, item)
			continue
		}
		if !canShareTurn(inTurn[0], item) {
			continue
		}
		// An item in queue mode waits for a turn of its own, with these two exceptions.
		followsAttachments := len(taken) == 0 && onlyAttachments(items)
		if item.Mode != store.Queue || followsAttachments || predatesTurn(item, taken) {
			items = append(items, item)
		}
	}
	return items
}

// canShareTurn reports whether an item may join the turn that first began. Only the
// turn's own sender can add to it, and /compress, a job's run and a report of tasks each have a turn to themselves.
func canShareTurn(first, item store.InboxItem) bool {
	if first.Command == "compress" || first.Job != 0 || item.Job != 0 || first.Delegation != 0 || item.Delegation != 0 {
		return false
	}
	return item.Message.Sender.ID == first.Message.Sender.ID
}

// predatesTurn reports whether an item was written before the one that began the turn, but arrived
// after it. Such an item interrupts whatever its mode, so that the model reads the two in order.
func predatesTurn(item store.InboxItem, taken []store.InboxItem) bool {
	return len(taken) > 0 && item.Message.Created.Before(taken[0].Message.Created)
}

// onlyAttachments reports whether there are items, and each has attachments but no text. A voice note counts as text.
func onlyAttachments(items []store.InboxItem) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item store.InboxItem) bool {
		m := item.Message
		return m.Text != "" || len(m.Attachments) == 0 || slices.ContainsFunc(m.Attachments, func(a chat.Attachment) bool { return a.Voice })
	})
}

// Collect implements [agent.Journal].
func (t *turn) Collect(ctx context.Context) (context.Context, error) {
	if err := t.adjustShare(ctx); err != nil {
		return nil, err
	}
	if err := t.clearCrashesAfterRound(ctx); err != nil {
		return nil, err
	}
	t.takenMu.Lock()
	defer t.takenMu.Unlock()
	waiting, err := t.waitingItems(ctx)
	if err != nil {
		return nil, err
	}
	items := itemsToTake(t.taken, waiting)
	if len(items) > 0 { // the next call is no retry of one that a crash or a failure cut off
		if err := t.KeepShownText(ctx, transcript.CutByFailure); err != nil {
			return nil, err
		}
	}
	var interrupt context.Context
	interrupt, t.interrupt = context.WithCancel(context.Background())
	return interrupt, t.take(ctx, items)
}

// waitingItems lists the conversation's waiting items. It spares the query if
// t.waiting is known, and the conversation has not changed since the claim.
func (t *turn) waitingItems(ctx context.Context) ([]store.InboxItem, error) {
	left := t.waiting
	t.waiting = knownItems{}
	if left.known && !t.changes.Any() {
		return left.items, nil
	}
	return t.store.Read(ctx).Items(t.conversation.ID, store.Waiting)
}

// errNoLongerWaiting rolls back the transaction of take. It never leaves that function.
var errNoLongerWaiting = errors.New("the message is no longer waiting")

// take moves items into the open turn, or begins a turn with them. If one of
// them has been cancelled meanwhile it takes none, and the rest stay waiting.
func (t *turn) take(ctx context.Context, items []store.InboxItem) error {
	if len(items) == 0 {
		return nil
	}
	beginning := t.conversation.Turn == 0
	entries := t.prepareRequests(ctx, items)
	err := t.write(ctx, func(tx *store.Tx) (err error) {
		if beginning {
			err = tx.BeginTurn(t.conversation.ID)
		} else {
			err = t.failIfStopped(tx)
		}
		if err != nil {
			return err
		}
		entries, err = t.storeEntries(tx, entries)
		if err != nil {
			return err
		}
		taken, err := takeWhileWaiting(tx, items, entries[0].Turn)
		if err != nil {
			return err
		}
		if len(taken) < len(items) {
			return errNoLongerWaiting
		}
		return nil
	})
	if errors.Is(err, errNoLongerWaiting) {
		return nil
	}
	if err != nil {
		return err
	}
	if beginning {
		t.conversation.Turn = entries[0].Turn
		t.conversation.Spent = 0
	}
	t.addTaken(items)
	t.entries = append(t.entries, entries...)
	return nil
}

// prepareRequests returns the moderated entries for items. Its span is in the trace of the first of them.
func (t *turn) prepareRequests(ctx context.Context, items []store.InboxItem) []transcript.Entry {
	span := t.bot.Tracer.StartPrepare(ctx, items[0].Trace, string(t.bot.Name))
	defer span.End()
	ctx = span.Within(ctx)
	entries := t.entriesFor(ctx, items)
	t.moderateRequests(ctx, entries)
	return entries
}

// entriesFor returns the transcript entries for items, with their quotes and attachments fetched from the platform.
func (t *turn) entriesFor(ctx context.Context, items []store.InboxItem) []transcript.Entry {
	entries := make([]transcript.Entry, len(items))
	enricher := t.enricher()
	if t.conversation.Turn == 0 {
		enricher.OnAsker = func(asker store.Profile) { t.asker = asker }
	}
	for i, item := range items {
		request := t.bot.UserEntry(item)
		if t.runnable() {
			t.fetchUnlessCancelled(ctx, items, func(ctx context.Context) {
				request = enricher.Prepare(ctx, item, slices.Concat(t.entries, entries[:i]))
			})
		}
		request.Steer = t.conversation.Turn != 0 && item.Mode == store.Steer
		if request.Steer && request.Note.Mentions == "" { // the note that began the turn has said the rest
			request.Note = transcript.RequestNote{}
		}
		entries[i].User = &request
		entries[i].Privacy = item.Privacy
	}
	return entries
}

func (t *turn) enricher() enrich.Enricher {
	return enrich.Enricher{
		Bot: t.bot, Store: t.store, Conversation: t.conversation, Log: t.log(), NamesDeadline: time.Now().Add(people.MaxWait),
	}
}
