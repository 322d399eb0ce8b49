package connections

import (
	"crypto/subtle"
	"errors"
	"slices"
	"time"
)

// Settlement says what ended an operation.
type Settlement string

// The ways to settle.
const (
	Completed Settlement = "completed" // every target is connected or skipped
	Continued Settlement = "continued"
	TimedOut  Settlement = "timed_out"
	Stopped   Settlement = "stopped" // its turn ended first
	// Unreachable means that the platform refused its card, so nobody could ever answer.
	Unreachable Settlement = "unreachable"
)

// The refusals, with [ErrNotAllowed].
var (
	ErrUnknownTarget = errors.New("no such target")
	ErrMixedKinds    = errors.New("the targets are of different kinds")
	ErrLinkValid     = errors.New("the link is still valid")
	ErrSettled       = errors.New("the operation has settled")
	ErrKindRefuses   = errors.New("another attempt cannot help")
	ErrNoSuchLink    = errors.New("the link was used, replaced or has expired")
)

// Operation is one request to connect some targets. Once it has settled, no method changes it.
type Operation struct {
	ID       string    `json:"id"`
	Targets  []Target  `json:"targets"`
	Deadline time.Time `json:"deadline"`
	// Leaving means that the person has pressed Continue. What they did before
	// that still counts, so the backend takes a last look and then settles.
	Leaving bool       `json:"leaving,omitempty"`
	Settled Settlement `json:"settled,omitempty"`
}

// Open reports whether the operation has yet to settle.
func (o *Operation) Open() bool { return o.Settled == "" }

// Listening reports whether the person can still act on it.
func (o *Operation) Listening() bool { return o.Open() && !o.Leaving }

func (o *Operation) target(name string) *Target {
	if i := slices.IndexFunc(o.Targets, func(t Target) bool { return t.Name == name }); i >= 0 {
		return &o.Targets[i]
	}
	return nil
}

// Settle ends the operation, unless something has before, and forgets its links.
func (o *Operation) Settle(how Settlement) {
	if !o.Open() {
		return
	}
	o.Settled = how
	for i := range o.Targets {
		t := &o.Targets[i]
		if how == TimedOut {
			_ = t.move(Expired, ByClock) // the table says which targets can expire
		}
		t.Link = Link{Expires: t.Link.Expires}
	}
}

// Advance does what follows from the time and from the targets' states.
func (o *Operation) Advance(now time.Time) {
	if !o.Open() {
		return
	}
	for i := range o.Targets {
		if t := &o.Targets[i]; t.lapsed(now) {
			_ = t.move(Expired, ByClock) // allowed from Initiated
		}
	}
	if !slices.ContainsFunc(o.Targets, func(t Target) bool { return !t.Resolved() }) {
		o.Settle(Completed)
	} else if !o.Leaving && !now.Before(o.Deadline) {
		o.Settle(TimedOut)
	}
}

// Report records what a kind found for a target as it was seen: Initiated with a link,
// Connected, or Failed with a failure. It is refused if the target has moved since.
func (o *Operation) Report(seen Target, to State, link Link, failure Failure) error {
	t := o.target(seen.Name)
	switch {
	case t == nil:
		return ErrUnknownTarget
	case !o.Open():
		return ErrSettled
	case t.Moves != seen.Moves:
		return ErrNotAllowed
	}
	next := *t
	if next.State == Pending && to == Connected { // there was nothing to ask the person
		_ = next.move(Initiated, ByBackend)
	}
	if to != Initiated || next.State != Initiated {
		if err := next.move(to, ByBackend); err != nil {
			return err
		}
	}
	if next.Link.Callback != nil { // which may have come while the kind was looking
		link.Ticket, link.Callback = "", next.Link.Callback
	}
	next.Link, next.Failure = link, failure
	*t = next
	return nil
}

// AcceptLateGrant reports whether to keep a grant that a turn obtained for a target before it lost its lease.
// It is kept unless the target has since been skipped or connected. In an open operation the target becomes
// Connected, even if the next holder has failed it by presenting the same code a second time.
func (o *Operation) AcceptLateGrant(seen Target) bool {
	t := o.target(seen.Name)
	if t == nil || t.Resolved() {
		return false
	}
	if o.Open() {
		*t = Target{Name: t.Name, Kind: t.Kind, State: Connected, Moves: t.Moves + 1}
	}
	return true
}

// Redeem gives a callback to the target whose link holds the ticket, and spends the ticket.
func (o *Operation) Redeem(ticket string, callback Callback, now time.Time) error {
	for i := range o.Targets {
		link := &o.Targets[i].Link
		held := ticket != "" && subtle.ConstantTimeCompare([]byte(ticket), []byte(link.Ticket)) == 1
		if held && o.Listening() && now.Before(link.Expires) && now.Before(o.Deadline) {
			link.Ticket, link.Callback = "", &callback
			return nil
		}
	}
	return ErrNoSuchLink
}

// Skip is the person's word that a target is not to be connected.
func (o *Operation) Skip(name string) error {
	switch t := o.target(name); {
	case t == nil:
		return ErrUnknownTarget
	case !o.Listening():
		return ErrSettled
	default:
		return t.move(Skipped, ByPerson)
	}
}

// Continue is the person's word that the agent should go on with what there is.
func (o *Operation) Continue() error {
	if !o.Listening() {
		return ErrSettled
	}
	o.Leaving = true
	return nil
}

// TryAgain is the person's wish for fresh links. It moves all of the targets or none.
// Of several reasons to refuse, it gives the first in the order below.
func (o *Operation) TryAgain(names []string, now time.Time) error {
	var targets []Target
	for _, name := range names {
		t := o.target(name)
		if t == nil {
			return ErrUnknownTarget
		}
		if targets = append(targets, *t); t.lapsed(now) {
			_ = targets[len(targets)-1].move(Expired, ByClock) // allowed from Initiated
		}
	}
	some := func(is func(Target) bool) bool { return slices.ContainsFunc(targets, is) }
	switch {
	case len(targets) == 0:
		return ErrUnknownTarget
	case some(func(t Target) bool { return t.Kind != targets[0].Kind }):
		return ErrMixedKinds
	case some(func(t Target) bool { return t.State == Initiated }):
		return ErrLinkValid
	case !o.Listening():
		return ErrSettled
	case some(func(t Target) bool { return !Allowed(t.State, Initiated, ByPerson) }):
		return ErrNotAllowed
	case some(func(t Target) bool { return t.Failure.Final }):
		return ErrKindRefuses
	}
	for _, t := range targets {
		_ = t.move(Initiated, ByPerson) // checked above
		*o.target(t.Name) = t
	}
	return nil
}
