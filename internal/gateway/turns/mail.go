package turns

import (
	"context"
	"errors"
	"slices"
	"time"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// joining picks, from messages in order of creation, those that belong in the turn
// that has taken these. With none taken, the first begins a turn. Only its sender can add
// to a turn, and nothing overtakes a command, which may change what it is added to.
// A job's run is a turn by itself.
func joining(taken, waiting []store.InboxItem) (items []store.InboxItem) {
	for _, item := range waiting {
		if item.Command != "" {
			break
		}
		all := slices.Concat(taken, items)
		completes := len(taken) == 0 && onlyAttachments(items)
		if len(all) == 0 || item.Message.Sender.ID == all[0].Message.Sender.ID &&
			all[0].Command != "compress" && all[0].Job == 0 && item.Job == 0 &&
			(item.Mode != store.Queue || completes || overtaken(item, taken)) {
			items = append(items, item)
		}
	}
	return items
}

// overtaken reports whether a message was written before the one that began the
// turn. Whatever its mode it interrupts, so that the model reads the two in order.
func overtaken(item store.InboxItem, taken []store.InboxItem) bool {
	return len(taken) > 0 && item.Message.Created.Before(taken[0].Message.Created)
}

func onlyAttachments(items []store.InboxItem) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(i store.InboxItem) bool {
		return i.Message.Text != "" || len(i.Message.Attachments) == 0
	})
}

// awaitingText returns until when messages should wait for the words that go with them, if at all.
func (t *turn) awaitingText(items []store.InboxItem) (until time.Time) {
	if onlyAttachments(items) {
		until = items[len(items)-1].Received.Add(t.bot.Config.BatchWindow)
	}
	return until
}

// Collect implements [agent.Journal].
func (t *turn) Collect(ctx context.Context) (<-chan struct{}, error) {
	t.mail.Lock()
	defer t.mail.Unlock()
	waiting, err := t.store.Read(ctx).Items(t.conversation.ID, store.Waiting)
	if err != nil {
		return nil, err
	}
	t.interrupt = make(chan struct{})
	return t.interrupt, t.take(ctx, joining(t.taken, waiting))
}

var errWithdrawn = errors.New("the message was withdrawn")

// take moves messages into the open turn, or into a new one. If one of them has
// been withdrawn meanwhile it takes none: the rest are looked at again.
func (t *turn) take(ctx context.Context, items []store.InboxItem) error {
	if len(items) == 0 {
		return nil
	}
	entries := make([]transcript.Entry, len(items))
	for i, item := range items {
		request := t.bot.Request(item)
		if t.fit() {
			t.gather(ctx, items, func(ctx context.Context) {
				request = t.intake().Prepare(ctx, item, slices.Concat(t.entries, entries[:i]))
			})
		}
		request.Steer = t.conversation.Turn != 0 && item.Mode == store.Steer
		entries[i].User = &request
	}
	err := t.write(ctx, func(tx *store.Tx) (err error) {
		entries, err = t.moveIn(tx, items, entries)
		return err
	})
	switch {
	case errors.Is(err, errWithdrawn):
		return nil
	case err != nil:
		return err
	case t.conversation.Turn == 0:
		t.conversation.Turn, t.conversation.Spent = entries[0].Turn, 0
	}
	t.taken, t.entries = append(t.taken, items...), append(t.entries, entries...)
	return nil
}

// moveIn is take's transaction. It returns the messages' entries as they are stored.
func (t *turn) moveIn(tx *store.Tx, items []store.InboxItem, entries []transcript.Entry) (_ []transcript.Entry, err error) {
	if t.conversation.Turn == 0 {
		err = tx.BeginTurn(t.conversation.ID)
	} else {
		err = t.refuseIfStopped(tx)
	}
	if err == nil {
		entries, err = t.record(tx, entries)
	}
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		if waiting, err := tx.Take(item.ID, entries[0].Turn); err != nil {
			return nil, err
		} else if !waiting {
			return nil, errWithdrawn
		}
	}
	return entries, nil
}

// watch looks at the conversation whenever there is news. A /stop ends the turn;
// a message may interrupt its model call. A look that fails is made again at the next news.
func (t *turn) watch(ctx context.Context, news <-chan struct{}, cancel context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-news:
		}
		if stopping, _ := t.store.Read(ctx).Stopping(t.conversation.ID); stopping {
			cancel(errStopped)
			return
		}
		t.interruptIfAsked(ctx)
	}
}

func (t *turn) interruptIfAsked(ctx context.Context) {
	if !t.mail.TryLock() { // messages are being collected, which can be slow, and a /stop must not wait for it
		return
	}
	defer t.mail.Unlock()
	if t.interrupt == nil {
		return
	}
	waiting, _ := t.store.Read(ctx).Items(t.conversation.ID, store.Waiting)
	if slices.ContainsFunc(joining(t.taken, waiting), func(item store.InboxItem) bool {
		return item.Mode == store.Interrupt || overtaken(item, t.taken)
	}) {
		close(t.interrupt)
		t.interrupt = nil
	}
}
