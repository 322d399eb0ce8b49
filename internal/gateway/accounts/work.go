package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/connections"
	"gatewayd/internal/store"
)

const (
	// tick is the longest that an open operation goes without a look.
	tick      = 5 * time.Second
	maxReason = 300 // bytes
)

// A finding is what a kind said of a target.
type finding struct {
	seen    connections.Target
	state   connections.State
	link    connections.Link
	failure connections.Failure
	sealed  string // the grant, if the state is Connected
}

// Work prepares the targets that need it, observes the others, and stores what that
// comes to. It returns the operation and, while that is open, when to call again at the latest.
//
// Its write is fenced by epoch, that of the calling turn's lease. If the lease is lost, Work
// stores only the grants that it has obtained, and returns [store.ErrLeaseLost].
func (d *Service) Work(ctx context.Context, id string, epoch int64, kinds map[connections.KindName]connections.Kind) (connections.Operation, time.Time, error) {
	seen, err := d.Store.Read(ctx).Operation(id)
	if errors.Is(err, store.ErrNotFound) { // the person's data has been erased
		return connections.Operation{ID: id, Settled: connections.Stopped}, time.Time{}, nil
	} else if err != nil || !seen.Open() {
		return seen.Operation, time.Time{}, err
	}
	var findings []finding
	for _, t := range seen.Targets {
		if f, news := d.consult(ctx, seen, t, kinds[t.Kind]); news {
			findings = append(findings, f)
		}
	}
	lastLook := seen.Leaving && ctx.Err() == nil

	// An authorisation code can be exchanged only once, so the results are stored even if ctx has ended.
	commitCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	var o store.Operation
	err = d.Store.WriteFor(commitCtx, seen.Conversation, epoch, func(tx *store.Tx) (err error) {
		if o, err = lock(tx, id); err != nil || !o.Open() {
			return err
		}
		return d.conclude(tx, &o, findings, lastLook)
	})
	if errors.Is(err, store.ErrLeaseLost) {
		err = errors.Join(err, d.rescueGrants(ctx, id, findings))
	}
	return o.Operation, nextLook(o, d.Store.Now()), err
}

// rescueGrants stores the grants that a turn obtained just before it lost its lease, since the next holder
// cannot exchange the same code again. It posts no card and settles nothing: that is left to the next holder.
func (d *Service) rescueGrants(ctx context.Context, id string, findings []finding) error {
	findings = slices.DeleteFunc(findings, func(f finding) bool { return f.state != connections.Connected })
	if len(findings) == 0 {
		return nil
	}
	return d.commit(ctx, func(tx *store.Tx) error {
		o, err := lock(tx, id)
		if err != nil {
			return err
		}
		for _, f := range findings {
			if !o.AcceptLateGrant(f.seen) {
				continue
			}
			if err := d.record(tx, o, f); err != nil {
				return err
			}
		}
		if err := tx.SaveOperation(o); err != nil {
			return err
		}
		return tx.Wake(o.Conversation)
	})
}

func (d *Service) consult(ctx context.Context, o store.Operation, t connections.Target, kind connections.Kind) (f finding, news bool) {
	now := d.Store.Now()
	d.Secrets.Add(t.Link.URL, t.Link.Ticket) // in case the person quotes the card
	var err error
	switch {
	case t.Unprepared() && !o.Leaving && now.Before(o.Deadline):
		f, err = d.prepare(ctx, o, t, kind)
	case t.State == connections.Initiated && !t.Unprepared() && (o.Leaving || !now.Before(t.Link.Due)):
		f, err = d.observe(ctx, o, t, kind)
	default:
		return f, false
	}
	failure, verdict := errors.AsType[connections.Failure](err)
	if err == nil || ctx.Err() != nil {
		return f, err == nil
	}
	d.Log.Warn("an attempt to connect went wrong", zap.String("bot", string(o.Bot)), zap.String("target", t.Name), zap.Error(err))
	if !verdict && !t.Unprepared() {
		t.Link.Due = now.Add(tick)
		return finding{seen: t, state: connections.Initiated, link: t.Link}, true
	}
	reason := d.Secrets.String(cmp.Or(failure.Reason, err.Error()))
	failure.Reason = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")
	return finding{seen: t, state: connections.Failed, failure: failure}, true
}

func (d *Service) prepare(ctx context.Context, o store.Operation, t connections.Target, kind connections.Kind) (finding, error) {
	ticket := o.ID + "." + rand.Text()
	progress, err := kind.Prepare(ctx, connections.Attempt{Person: personOf(o), Name: t.Name, Ticket: ticket})
	if err != nil {
		return finding{}, err
	}
	d.Secrets.Add(progress.URL)
	return d.keep(o, t, progress, connections.Link{URL: progress.URL, Ticket: ticket, Expires: d.Store.Now().Add(progress.Valid)})
}

func (d *Service) observe(ctx context.Context, o store.Operation, t connections.Target, kind connections.Kind) (finding, error) {
	attempt := connections.Attempt{Person: personOf(o), Name: t.Name, Callback: t.Link.Callback}
	var err error
	if t.Link.Memo != "" {
		if attempt.Memo, err = d.vault.open(t.Link.Memo, owner(attempt.Person, o.ID)); err != nil {
			return finding{}, connections.Failure{Reason: err.Error()}
		}
	}
	progress, err := kind.Observe(ctx, attempt)
	if err != nil {
		return finding{}, err
	}
	return d.keep(o, t, progress, t.Link)
}

// keep turns progress into a finding, with its secrets sealed.
func (d *Service) keep(o store.Operation, t connections.Target, p connections.Progress, link connections.Link) (f finding, err error) {
	if p.Grant != nil {
		sealed, err := d.sealGrant(personOf(o), t.Name, *p.Grant)
		return finding{seen: t, state: connections.Connected, sealed: sealed}, err
	}
	if link.Due = (time.Time{}); p.Pause > 0 {
		link.Due = d.Store.Now().Add(p.Pause)
	}
	if p.Memo != nil {
		link.Memo, err = d.vault.seal(p.Memo, owner(personOf(o), o.ID))
	}
	return finding{seen: t, state: connections.Initiated, link: link}, err
}

// conclude applies findings to an open operation, and settles it if anything calls for that.
func (d *Service) conclude(tx *store.Tx, o *store.Operation, findings []finding, lastLook bool) error {
	bot := d.bots(o.Bot)
	if bot == nil {
		return fmt.Errorf("the bot %s is not configured", o.Bot)
	}
	for _, f := range findings {
		if o.Report(f.seen, f.state, f.link, f.failure) != nil || f.state == connections.Initiated {
			continue // a refusal means that the person has skipped it meanwhile
		}
		if err := d.record(tx, *o, f); err != nil {
			return err
		}
	}
	if o.Advance(tx.Now()); lastLook {
		o.Settle(connections.Continued)
	}
	// The last card is the one with the links.
	if refused, err := tx.GaveUp(o.Bot, cardKey(*o, len(o.Cards)-1), o.Created); err != nil {
		return err
	} else if refused {
		o.Settle(connections.Unreachable)
	}
	return save(tx, bot, o)
}

// record stores how an attempt ended. A grant commits with its target's move, or not at all.
func (d *Service) record(tx *store.Tx, o store.Operation, f finding) error {
	t := f.seen
	d.metrics.attempts.WithLabelValues(string(t.Kind), string(f.state)).Inc()
	if f.state == connections.Failed {
		return audit(tx, o, "connection.failed", t.Name, f.failure.Reason)
	}
	action := "connection.connected"
	if t.Kind == connections.Install {
		action = "connection.installed"
	}
	if err := audit(tx, o, action, t.Name, string(t.Kind)); err != nil {
		return err
	}
	return tx.SaveConnection(personOf(o), store.Connection{
		Connection: connections.Connection{ID: rand.Text(), Name: t.Name, Kind: t.Kind, Since: tx.Now()}, Sealed: f.sealed,
	})
}

func nextLook(o store.Operation, now time.Time) time.Time {
	times := []time.Time{now.Add(tick), o.Deadline}
	for _, t := range o.Targets {
		for _, at := range []time.Time{t.Link.Due, t.Link.Expires} {
			if at.After(now) {
				times = append(times, at)
			}
		}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
