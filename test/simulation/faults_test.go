package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/store"
)

// A fault is injected at one place in a run.
type fault struct {
	kind faultKind
	// at is the number of a point or, for a rollback, of a statement. Points are the commits and outside
	// calls of all processes, and statements are those inside transactions. Both are counted from 1.
	at int
}

type faultKind struct {
	effect effect
	after  bool // the fault comes after the commit or call has taken effect
}

type effect string

const (
	crash    effect = "crash"
	fail     effect = "fail"     // the commit or call has no effect, and returns an error
	lose     effect = "lose"     // the commit or call has its effect, but returns an error
	freeze   effect = "freeze"   // the process stops until its leases have expired, and then continues
	restart  effect = "restart"  // the process shuts down in order, and another starts
	rollback effect = "rollback" // one statement fails, and SQLite itself rolls back its transaction
)

// pointFaults are the kinds of fault that can be injected at a point.
var pointFaults = []faultKind{
	{crash, false}, {crash, true}, {fail, false}, {lose, true}, {freeze, false}, {freeze, true}, {restart, false},
}

func (f fault) String() string {
	switch {
	case f.kind.effect == rollback:
		return fmt.Sprint("rollback at statement ", f.at)
	case f.kind.after:
		return fmt.Sprint(f.kind.effect, " after point ", f.at)
	}
	return fmt.Sprint(f.kind.effect, " before point ", f.at)
}

const freezeDuration = store.LeaseTerm + 2*time.Second

var (
	errDead   = errors.New("the process is dead")
	errFailed = errors.New("it failed")
	errLost   = errors.New("the response was lost")
)

// point calls do, which does something visible outside the process, and injects any fault planned for it.
// If do is given an error, it must have no effect and return that error.
//
// Each point takes a short time drawn from the seed. That is how the seed decides the order in which goroutines run.
func (p *process) point(what string, do func(injected error) error) error {
	p.world.sleepRandomly()
	if err := p.awaitRunning(); err != nil {
		return err
	}
	kind := p.world.nextPoint(p, what)
	if !kind.after {
		err := p.applyFault(kind.effect)
		if errors.Is(err, errFailed) {
			return do(err)
		}
		if err != nil {
			return err
		}
	}
	result := do(nil)
	if kind.after {
		if err := p.applyFault(kind.effect); err != nil {
			return err
		}
	}
	if err := p.awaitRunning(); err != nil {
		return err
	}
	return result
}

func (p *process) applyFault(e effect) error {
	switch e {
	case fail:
		return errFailed
	case lose:
		return errLost
	case crash:
		p.world.logAndChange(p, "is killed", func() { p.dead = true })
		p.replace()
	case freeze:
		p.world.logAndChange(p, "is frozen", func() { p.frozenUntil = time.Now().Add(freezeDuration) })
	case restart:
		p.replace()
	}
	return p.awaitRunning()
}

// awaitRunning waits while the process is frozen. It returns errDead if the process is dead.
func (p *process) awaitRunning() error {
	for {
		p.world.mu.Lock()
		dead := p.dead
		frozenFor := time.Until(p.frozenUntil)
		p.world.mu.Unlock()
		if dead {
			return errDead
		}
		if frozenFor <= 0 {
			return nil
		}
		time.Sleep(frozenFor)
	}
}

// call is the point of an outside call. A call that fails never runs do.
func (p *process) call(what string, do func()) error {
	return p.point(what, func(injected error) error {
		if injected == nil {
			do()
		}
		return injected
	})
}

// commit is the point of a transaction. A transaction that has begun cannot be
// cancelled, so one that was frozen still reaches the database, however late.
func (p *process) commit(ctx context.Context, run func(context.Context, error) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.point("commit", func(injected error) error { return run(context.WithoutCancel(ctx), injected) })
}

// statement counts a statement of a transaction, and returns an error if a rollback is planned for it.
func (p *process) statement(query string) error {
	w := p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ending {
		return nil
	}
	w.counts["statements"]++
	f := fault{kind: faultKind{effect: rollback}, at: w.counts["statements"]}
	if !slices.Contains(w.plan.faults, f) {
		return nil
	}
	w.counts[string(rollback)]++
	w.logLocked(p, fmt.Sprint("FAULT: ", f, ": ", strings.Join(strings.Fields(query), " ")))
	return errFailed
}

// nextPoint counts a point and returns the kind of fault planned for it, or the zero value.
func (w *world) nextPoint(p *process, what string) faultKind {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ending {
		return faultKind{}
	}
	w.counts["points"]++
	w.logLocked(p, fmt.Sprint("point ", w.counts["points"], ": ", what))
	for _, f := range w.plan.faults {
		if f.kind.effect != rollback && f.at == w.counts["points"] {
			w.counts[string(f.kind.effect)]++
			w.logLocked(p, fmt.Sprint("FAULT: ", f))
			return f.kind
		}
	}
	return faultKind{}
}
