package turns

import (
	"context"
	"slices"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// write is the turn's one way to the store: fenced, and together with what has been spent since the last.
func (t *turn) write(ctx context.Context, fn func(*store.Tx) error) error {
	charges := t.account.unrecorded()
	err := t.transact(ctx, func(tx *store.Tx) error {
		if err := t.account.record(tx, charges); err != nil {
			return err
		}
		return fn(tx)
	})
	if err != nil {
		t.account.putBack(charges)
	}
	return err
}

// commit is a write that goes ahead whatever has become of the turn's context.
func (t *turn) commit(fn func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	return t.write(ctx, fn)
}

// refuseIfStopped fails a transaction that comes after the commit of a /stop.
func (t *turn) refuseIfStopped(tx *store.Tx) error {
	stopping, err := tx.Stopping(t.conversation.ID)
	if stopping {
		return errStopped
	}
	return err
}

// Entries implements [agent.Journal].
func (t *turn) Entries() []transcript.Entry { return t.entries }

// Append implements [agent.Journal]. Once the turn is stopped it takes no intent, so no tool starts.
func (t *turn) Append(ctx context.Context, entries ...transcript.Entry) error {
	uploads := t.uploadsOf(entries)
	err := t.write(ctx, func(tx *store.Tx) (err error) {
		if slices.ContainsFunc(entries, func(e transcript.Entry) bool { return e.Intent != nil }) {
			if err := t.refuseIfStopped(tx); err != nil {
				return err
			}
		}
		entries, err = t.record(tx, entries)
		if err != nil {
			return err
		}
		return t.enqueueUploads(tx, uploads)
	})
	if err != nil {
		return err
	}
	t.entries = append(t.entries, entries...)
	t.progress.checking.Store(false)
	if slices.ContainsFunc(entries, func(e transcript.Entry) bool { return e.Omit != nil }) { // without its summary, the view reaches further back
		entries, err = transcript.Recent(t.store.Read(ctx).Transcript(t.conversation.ID), entries[len(entries)-1].ID)
		if err == nil {
			t.entries = entries
		}
	}
	return err
}
