package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/store"
)

// pollInterval is the longest that an open operation goes without being advanced.
const pollInterval = 5 * time.Second

// Advance prepares the targets that have no link yet, observes the others, and stores the results. It
// returns the operation and, if that is still open, the time by which Advance must be called again.
//
// The write is fenced by epoch, which is that of the calling turn's lease. If the lease is lost,
// Advance stores only the grants that it has obtained, and returns [store.ErrLeaseLost].
func (s *Service) Advance(
	ctx context.Context, id string, epoch int64, connector connections.Connector,
) (connections.Operation, time.Time, error) {
	before, err := s.store.Read(ctx).Operation(id)
	if errors.Is(err, store.ErrNotFound) { // the person's data has been erased, or the operation is damaged
		return connections.Operation{ID: id, Settled: connections.Stopped}, time.Time{}, nil
	}
	if err != nil || !before.Open() {
		return before.Operation, time.Time{}, err
	}
	var results []attemptResult
	for _, t := range before.Targets {
		if result, ok := s.attempt(ctx, before, t, connector); ok {
			results = append(results, result)
		}
	}
	// After Continue, the operation settles as soon as every target has been observed one more time.
	settleNow := before.ContinuePressed && ctx.Err() == nil

	// An authorisation code can be exchanged only once, so the results are stored even if ctx has ended.
	commitCtx, cancel := commitContext(ctx)
	defer cancel()
	var o store.Operation
	err = s.store.WriteForTool(commitCtx, before.Conversation, epoch, func(tx *store.Tx) (err error) {
		o, err = lockOperation(tx, id)
		if err != nil || !o.Open() {
			return err
		}
		return s.applyResults(tx, &o, results, settleNow)
	})
	if errors.Is(err, store.ErrLeaseLost) {
		rescueErr := s.rescueGrants(ctx, id, results)
		err = errors.Join(err, rescueErr)
	}
	return o.Operation, nextAdvance(o, s.store.Now()), err
}

// applyResults applies the results of attempts to an open operation, settles it if it is over, and stores it.
func (s *Service) applyResults(tx *store.Tx, o *store.Operation, results []attemptResult, settleNow bool) error {
	bot := s.bots(o.Bot)
	if bot == nil {
		return fmt.Errorf("the bot %s is not configured", o.Bot)
	}
	for _, result := range results {
		if err := o.Report(result.target, result.state, result.link, result.failure); err != nil {
			continue // the target has changed meanwhile, as when the person skipped it
		}
		if result.state == connections.Initiated {
			continue
		}
		if err := s.recordOutcome(tx, *o, result); err != nil {
			return err
		}
	}
	o.Update(tx.Now())
	if settleNow {
		o.Settle(connections.Continued)
	}
	cardWithLinks := cardKey(*o, len(o.Cards)-1)
	undeliverable, err := tx.IsUndelivered(o.Bot, cardWithLinks, o.Created)
	if err != nil {
		return err
	}
	if undeliverable {
		o.Settle(connections.Unreachable)
	}
	return saveAndShow(tx, bot, o)
}

// rescueGrants stores the grants that a turn obtained just before it lost its lease, since the next holder
// cannot exchange the same code again. It posts no card and settles nothing: that is left to the next holder.
func (s *Service) rescueGrants(ctx context.Context, id string, results []attemptResult) error {
	granted := slices.DeleteFunc(results, func(r attemptResult) bool { return r.state != connections.Connected })
	if len(granted) == 0 {
		return nil
	}
	ctx, cancel := commitContext(ctx)
	defer cancel()
	return s.store.Write(ctx, func(tx *store.Tx) error {
		o, err := lockOperation(tx, id)
		if err != nil {
			return err
		}
		for _, result := range granted {
			accepted := o.AcceptLateGrant(result.target.Name)
			if !accepted {
				continue
			}
			if err := s.recordOutcome(tx, o, result); err != nil {
				return err
			}
		}
		if err := tx.SaveOperation(o); err != nil {
			return err
		}
		return tx.Wake(o.Conversation)
	})
}

// recordOutcome audits an attempt that has connected or failed its target, and stores the grant if there is one.
func (s *Service) recordOutcome(tx *store.Tx, o store.Operation, result attemptResult) error {
	t := result.target
	s.metrics.attempts.WithLabelValues(string(t.Kind), string(result.state)).Inc()
	if result.state == connections.Failed {
		return audit(tx, o, "connection.failed", t.Name, result.failure.Reason)
	}
	action := "connection.connected"
	if t.Kind == connections.Install {
		action = "connection.installed"
	}
	if err := audit(tx, o, action, t.Name, string(t.Kind)); err != nil {
		return err
	}
	return tx.SaveConnection(personOf(o), store.Connection{
		Connection: connections.Connection{ID: rand.Text(), Name: t.Name, Kind: t.Kind, Since: tx.Now()},
		Sealed:     result.sealedGrant,
	})
}

// nextAdvance returns the earliest time at which something about an operation is due.
func nextAdvance(o store.Operation, now time.Time) time.Time {
	times := []time.Time{now.Add(pollInterval), o.Deadline}
	for _, t := range o.Targets {
		for _, at := range []time.Time{t.Link.NextPoll, t.Link.Expires} {
			if at.After(now) {
				times = append(times, at)
			}
		}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
