package turns

import (
	"context"
	"errors"
	"slices"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// write runs every transaction of the turn. It also records the tokens that the turn has spent since its last write.
func (t *turn) write(ctx context.Context, fn func(*store.Tx) error) error {
	charges := t.account.takePending()
	err := t.transact(ctx, func(tx *store.Tx) error {
		if err := t.account.record(tx, charges); err != nil {
			return err
		}
		return fn(tx)
	})
	if err != nil {
		t.account.restorePending(charges)
	}
	return err
}

// WriteUnlessStopped implements [waits.Turn].
func (t *turn) WriteUnlessStopped(ctx context.Context, fn func(*store.Tx) error) error {
	return t.write(ctx, func(tx *store.Tx) error {
		if err := t.failIfStopped(tx); err != nil {
			return err
		}
		return fn(tx)
	})
}

// commit is a write that goes ahead even if the turn's context has ended. It outlasts a stall of the store, and may call
// fn more than once. The fence decides whether the lease still holds, so only a shutdown limits how long commit waits.
func (t *turn) commit(fn func(*store.Tx) error) error {
	err := t.persist(t.span.Within(t.runner.commits), fn)
	if errors.Is(err, store.ErrLeaseLost) {
		chargesErr := t.commitChargesWithoutLease()
		return errors.Join(err, chargesErr)
	}
	return err
}

func (t *turn) persist(ctx context.Context, fn func(*store.Tx) error) error {
	return t.store.Persist(ctx, func(ctx context.Context) error { return t.write(ctx, fn) })
}

// commitChargesWithoutLease records the model calls of a turn that has lost its lease. Their answers are lost, but were paid for.
func (t *turn) commitChargesWithoutLease() error {
	pending := t.account.takePending()
	if len(pending.charges) == 0 {
		return nil
	}
	return t.store.Persist(t.runner.commits, func(ctx context.Context) error {
		return t.store.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.LockConversation(t.conversation.ID)
			if errors.Is(err, store.ErrNotFound) { // it has been erased
				return nil
			}
			if err != nil {
				return err
			}
			return t.account.record(tx, pending)
		})
	})
}

// commitCharges records the spent tokens of a turn that has nothing else to write, such as one that has failed.
func (t *turn) commitCharges() error { return t.commit(writeNothing) }

func writeNothing(*store.Tx) error { return nil }

// failIfStopped returns errStopped if a /stop was committed before this transaction.
func (t *turn) failIfStopped(tx *store.Tx) error {
	stopping, err := tx.Stopping(t.conversation.ID)
	if err != nil {
		return err
	}
	if stopping {
		return errStopped
	}
	return nil
}

// Entries implements [agent.Journal].
func (t *turn) Entries() []transcript.Entry { return t.entries }

// Append implements [agent.Journal]. A stopped turn cannot append an intent, so no tool starts after a /stop.
// Other entries hold work that has been paid for or has had its effect, so they are stored even if ctx ends.
func (t *turn) Append(ctx context.Context, entries ...transcript.Entry) error {
	write := t.commit
	if slices.ContainsFunc(entries, func(e transcript.Entry) bool { return e.Intent != nil }) {
		write = func(fn func(*store.Tx) error) error { return t.WriteUnlessStopped(ctx, fn) }
	}
	uploads, err := t.stageUploads(ctx, entries)
	if err != nil {
		return err
	}
	place := t.Place()
	place.Private = place.Private || transcript.Turn(entries).Privacy() == transcript.Private
	var stored []transcript.Entry
	err = write(func(tx *store.Tx) (err error) {
		stored, err = t.storeEntries(tx, entries)
		if err != nil {
			return err
		}
		return enqueueAll(tx, t.packUploads(place.Address(), uploads))
	})
	if err != nil {
		return err
	}
	t.entries = append(t.entries, stored...)
	t.progress.private.Store(place.Private)
	if slices.ContainsFunc(entries, func(e transcript.Entry) bool { return e.Assistant != nil }) {
		t.restartProgress("")
	}
	if slices.ContainsFunc(entries, func(e transcript.Entry) bool { return e.Assistant != nil && e.Assistant.Cut == "" }) {
		t.endModelWait(ctx)
	}
	if !t.waitsForModel() {
		t.progress.checkingWait.Store(false)
	}
	if slices.ContainsFunc(entries, transcript.Entry.Revises) {
		transcript.TrimResults(t.entries)
	}
	if !slices.ContainsFunc(entries, func(e transcript.Entry) bool { return e.Omit != nil || e.Summary != nil }) {
		return nil
	}

	// A summary frees the entries that it covers. If one has been omitted, the model's view reaches back to entries that are not loaded.
	reloaded, err := transcript.Recent(t.store.Read(ctx).Transcript(t.conversation.ID), stored[len(stored)-1].ID)
	if err != nil {
		return err
	}
	t.entries = reloaded
	return nil
}

// storeEntries adds entries to the stored transcript, without secrets, and adds their rows to the
// audit log. It returns the entries as they were stored. All of a turn's entries go
// through it, except the requests that [Runner.claimInTransaction] stores.
func (t *turn) storeEntries(tx *store.Tx, entries []transcript.Entry) ([]transcript.Entry, error) {
	transcript.OpenTurn(t.entries).MarkPrivacy(entries)
	if err := writeAudit(tx, t.redactAndAudit(entries)); err != nil {
		return nil, err
	}
	return tx.Append(t.conversation.ID, entries...)
}

// redactAndAudit removes secrets from entries, in place, and returns the audit rows that they call for.
func (t *turn) redactAndAudit(entries []transcript.Entry) []store.AuditRecord {
	var rows []store.AuditRecord
	steps := t.currentSteps()
	for _, e := range entries {
		e.EditTexts(t.bot.Secrets.String)
		if row, ok := t.auditRow(e, steps); ok {
			rows = append(rows, row)
		}
		rows = append(rows, t.moderationRows(e)...)
	}
	return rows
}

// auditRow returns the audit row for an entry that records the start or the end of a tool call.
// The result of a call that was refused, and so never started, has none.
func (t *turn) auditRow(e transcript.Entry, steps map[string]transcript.Step) (store.AuditRecord, bool) {
	var step transcript.Step
	var row store.AuditRecord
	switch {
	case e.Intent != nil:
		step = steps[e.Intent.CallID]
		row.Action = "tool.started"
		row.Detail = step.Arguments
	case e.Result != nil:
		step = steps[e.Result.CallID]
		if !step.Started {
			return store.AuditRecord{}, false
		}
		row.Action = "tool.finished"
		if e.Result.Failed {
			row.Action = "tool.failed"
		}
	default:
		return store.AuditRecord{}, false
	}
	row.Bot = t.bot.Name
	row.Conversation = t.conversation.ID
	row.Person = t.Request().Sender.ID
	row.Subject = step.Name
	return row, true
}

// currentSteps returns the steps of the turn's latest round, by call id.
func (t *turn) currentSteps() map[string]transcript.Step {
	round, _ := transcript.OpenTurn(t.entries).LastRound()
	steps := make(map[string]transcript.Step, len(round.Steps))
	for _, step := range round.Steps {
		steps[step.ID] = step
	}
	return steps
}

func writeAudit(tx *store.Tx, rows []store.AuditRecord) error {
	for _, row := range rows {
		if err := tx.Audit(row); err != nil {
			return err
		}
	}
	return nil
}
