package turns

import (
	"context"
	"time"

	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// open loads the conversation's open turn, or begins one with the first waiting
// message. If it reports that there is no turn to run, it has released the conversation.
func (t *turn) open(ctx context.Context) (opened bool, err error) {
	switch {
	case t.conversation.Damaged:
		return false, t.repairConversation()
	case t.taken != nil: // the turn began in the claim's transaction
		return true, t.loadEntries(ctx)
	case t.conversation.Turn != 0:
		return t.resume(ctx)
	}
	return t.begin(ctx)
}

// loadEntries loads the recent transcript as it was before the claim. If the claim began
// the turn, t.entries holds the requests that it stored, and they stay at the end.
func (t *turn) loadEntries(ctx context.Context) error {
	requests := t.entries
	beforeClaim := t.conversation
	if len(requests) > 0 {
		beforeClaim.Turn = 0
		beforeClaim.LastEntry = requests[0].ID - 1
	}
	if cached := t.runner.transcripts.take(beforeClaim); cached != nil {
		t.entries = append(cached.entries, requests...)
		t.texts = cached.texts
		return nil
	}
	earlier, err := t.store.Read(ctx).RecentEntries(beforeClaim)
	t.entries = append(earlier, requests...)
	return err
}

// loadAsker reads the asker's profile, and has it refreshed in the background if that is due.
// It does nothing if t.asker is already the sender's profile, because the code that read it has started any refresh.
func (t *turn) loadAsker(ctx context.Context) (err error) {
	sender := t.Request().Sender
	if t.asker.Person == sender.ID {
		return nil
	}
	t.asker, err = t.bot.People.Asker(ctx, sender)
	return err
}

// resume loads a turn that began under an earlier claim, perhaps on another replica.
func (t *turn) resume(ctx context.Context) (resumed bool, err error) {
	t.resumed = true
	taken, err := t.store.Read(ctx).Items(t.conversation.ID, store.Taken)
	if err != nil {
		return false, err
	}
	t.addTaken(taken)
	known, err := t.followRoute(ctx, t.taken)
	if err != nil || !known {
		return false, err
	}
	return true, t.restore(ctx)
}

// restore loads the entries and the wait of a resumed turn, and fetches the attachments that this machine lacks.
func (t *turn) restore(ctx context.Context) (err error) {
	if err := t.loadEntries(ctx); err != nil {
		return err
	}
	if !t.runnable() || t.isDamaged() {
		return nil
	}
	t.modelWait, err = t.store.Read(ctx).ModelWait(t.conversation.ID)
	if err != nil {
		return err
	}
	t.fetchUnlessCancelled(ctx, nil, func(ctx context.Context) {
		t.enricher().Restore(ctx, transcript.OpenTurn(t.entries))
	})
	// Restoring attachments can take minutes, during which the turn may have been stopped.
	t.conversation.Stopping, err = t.store.Read(ctx).Stopping(t.conversation.ID)
	return err
}

// begin starts a turn with the first waiting message and those that belong with it, or runs a waiting command.
func (t *turn) begin(ctx context.Context) (begun bool, err error) {
	waiting, err := t.waitingItems(ctx)
	if err != nil {
		return false, err
	}
	if len(waiting) > 0 && waiting[0].Damaged {
		return false, t.refuseDamaged(waiting[0])
	}
	known, err := t.followRoute(ctx, waiting)
	if err != nil || !known {
		return false, err
	}
	items := itemsToTake(nil, waiting)
	if len(waiting) > 0 && waiting[0].Command != "" {
		if t.runnable() {
			return false, t.runCommand(waiting[0])
		}
		items = waiting[:1] // the command keeps crashing, so it gets a turn whose only purpose is to set it aside
	}
	if until := t.batchDeadline(items); until.After(t.store.Now()) && len(items) == len(waiting) {
		return false, t.commit(func(tx *store.Tx) error { return tx.Release(t.conversation.ID, until) })
	}
	if err := t.loadEntries(ctx); err != nil {
		return false, err
	}
	if err := t.take(ctx, items); err != nil {
		return false, err
	}
	if len(t.taken) == 0 {
		return false, t.commit(t.releaseWithoutTurn)
	}
	t.waiting = knownItems{known: len(t.taken) == len(waiting)}
	return true, nil
}

// batchDeadline returns until when messages that are only attachments wait for
// the text that may follow them. For any other messages it returns the zero time.
func (t *turn) batchDeadline(items []store.InboxItem) time.Time {
	if !onlyAttachments(items) {
		return time.Time{}
	}
	received := items[len(items)-1].Received
	if received.Sub(t.store.Now()) > store.ClockTolerance { // the clock has been set back
		return time.Time{}
	}
	return received.Add(t.bot.Config.BatchWindow)
}

// runCommand runs a command that had to wait until no turn was open, and releases the conversation.
func (t *turn) runCommand(listed store.InboxItem) error {
	t.span = t.bot.Tracer.StartCommand(context.Background(), listed.Trace, string(t.bot.Name), listed.Command)
	defer t.span.End()
	return t.commit(func(tx *store.Tx) error {
		// Both rows are read again under the conversation's lock: the command may have been cancelled since it was listed.
		c, err := tx.Conversation(t.conversation.ID)
		if err != nil {
			return err
		}
		item, err := tx.Item(listed.Bot, listed.Message.ID)
		if err != nil {
			return err
		}
		if cmd := commands.Lookup(item.Command); cmd != nil && item.State == store.Waiting {
			err = cmd.RunWaiting(commands.NewInvocation(tx, t.bot, c, item))
		} else {
			_, err = tx.Settle(item.ID, store.Done, "command")
		}
		if err != nil {
			return err
		}
		return t.release(tx)
	})
}
