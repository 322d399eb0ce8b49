package connections

import (
	"crypto/subtle"
	"errors"
	"slices"
	"time"
)

// Settlement says what ended an operation.
type Settlement string

// The ways in which an operation settles.
const (
	Completed Settlement = "completed" // every target is connected or skipped
	Continued Settlement = "continued" // the person pressed Continue
	TimedOut  Settlement = "timed_out"
	Stopped   Settlement = "stopped" // its turn ended first
	// Unreachable means that the platform refused its card, so nobody could ever answer.
	Unreachable Settlement = "unreachable"
)

// The reasons, besides [ErrNotAllowed], for which an operation refuses a change.
var (
	ErrUnknownTarget    = errors.New("no such target")
	ErrMixedKinds       = errors.New("the targets are of different kinds")
	ErrLinkValid        = errors.New("the link is still valid")
	ErrSettled          = errors.New("the operation has settled")
	ErrPermanentFailure = errors.New("another attempt cannot help")
	ErrNoSuchLink       = errors.New("the link was used, replaced or has expired")
)

// Operation is one request to connect some targets. Once it has settled, no method changes it.
type Operation struct {
	ID       string         `json:"id"`
	Targets  []TargetStatus `json:"targets"`
	Deadline time.Time      `json:"deadline"`
	// ContinuePressed means that the person has pressed Continue. A consent that they gave before
	// that still counts, so the gateway observes each target once more and then settles.
	ContinuePressed bool       `json:"leaving,omitempty"`
	Settled         Settlement `json:"settled,omitempty"`
}

// NewOperation returns an open operation in which all targets are Pending. Only their names, kinds and scopes are used.
func NewOperation(id string, targets []TargetStatus, deadline time.Time) Operation {
	o := Operation{ID: id, Deadline: deadline}
	for _, t := range targets {
		o.Targets = append(o.Targets, TargetStatus{Name: t.Name, Kind: t.Kind, Scopes: t.Scopes, State: Pending})
	}
	return o
}

// AllConnected reports whether every target is Connected.
func (o *Operation) AllConnected() bool {
	return !slices.ContainsFunc(o.Targets, func(t TargetStatus) bool { return t.State != Connected })
}

// Open reports whether the operation has yet to settle.
func (o *Operation) Open() bool { return o.Settled == "" }

// AcceptsInput reports whether the person can still use its links and buttons.
func (o *Operation) AcceptsInput() bool { return o.Open() && !o.ContinuePressed }

func (o *Operation) target(name string) *TargetStatus {
	if i := slices.IndexFunc(o.Targets, func(t TargetStatus) bool { return t.Name == name }); i >= 0 {
		return &o.Targets[i]
	}
	return nil
}

// Settle ends the operation and deletes its links. It does nothing if the operation has already settled.
func (o *Operation) Settle(how Settlement) {
	if !o.Open() {
		return
	}
	o.Settled = how
	for i := range o.Targets {
		t := &o.Targets[i]
		if how == TimedOut && Allowed(t.State, Expired, ByClock) {
			t.setState(Expired)
		}
		t.Link = Link{Expires: t.Link.Expires}
	}
}

// Update expires the links that have run out. It settles the operation if all targets are resolved or its deadline has passed.
func (o *Operation) Update(now time.Time) {
	if !o.Open() {
		return
	}
	for i := range o.Targets {
		o.Targets[i].expireLink(now)
	}
	if !slices.ContainsFunc(o.Targets, func(t TargetStatus) bool { return !t.Resolved() }) {
		o.Settle(Completed)
	} else if !o.ContinuePressed && !now.Before(o.Deadline) {
		o.Settle(TimedOut)
	}
}

// Report records the result of a connector's call: Initiated with a link, Connected, or Failed with a failure.
// The target is given as it was before the call, and the result is refused if its state has changed since.
func (o *Operation) Report(seen TargetStatus, to State, link Link, failure Failure) error {
	t := o.target(seen.Name)
	switch {
	case t == nil:
		return ErrUnknownTarget
	case !o.Open():
		return ErrSettled
	case t.Version != seen.Version:
		return ErrNotAllowed
	}
	next := *t
	if next.State == Pending && to == Connected { // there was nothing to ask the person
		next.setState(Initiated)
	}
	if to != Initiated || next.State != Initiated {
		if err := next.transition(to, ByGateway); err != nil {
			return err
		}
	}
	if next.Link.Callback != nil { // the callback may have arrived during the connector's call
		link.Nonce = ""
		link.Callback = next.Link.Callback
	}
	next.Link = link
	next.Failure = failure
	*t = next
	return nil
}

// AcceptLateGrant reports whether to keep a grant that a turn obtained for a target before it lost its lease.
// It is kept unless the target has since been skipped or connected. In an open operation the target becomes
// Connected, even if the next holder has failed it by presenting the same code a second time.
func (o *Operation) AcceptLateGrant(name string) bool {
	t := o.target(name)
	if t == nil || t.Resolved() {
		return false
	}
	if o.Open() {
		t.setState(Connected)
	}
	return true
}

// Redeem gives a callback to the target whose link holds the nonce, which cannot then be used again.
func (o *Operation) Redeem(nonce string, callback Callback, now time.Time) error {
	for i := range o.Targets {
		link := &o.Targets[i].Link
		matches := nonce != "" && subtle.ConstantTimeCompare([]byte(nonce), []byte(link.Nonce)) == 1
		if matches && o.AcceptsInput() && now.Before(link.Expires) && now.Before(o.Deadline) {
			link.Nonce = ""
			link.Callback = &callback
			return nil
		}
	}
	return ErrNoSuchLink
}

// Skip records that the person does not want to connect a target.
func (o *Operation) Skip(name string) error {
	t := o.target(name)
	switch {
	case t == nil:
		return ErrUnknownTarget
	case !o.AcceptsInput():
		return ErrSettled
	default:
		return t.transition(Skipped, ByPerson)
	}
}

// Continue records that the person wants the agent to go on with whatever is connected so far.
func (o *Operation) Continue() error {
	if !o.AcceptsInput() {
		return ErrSettled
	}
	o.ContinuePressed = true
	return nil
}

// TryAgain records that the person wants new links for the named targets. It changes all of them or none.
// If there are several reasons to refuse, it returns the first in the order of its checks.
func (o *Operation) TryAgain(names []string, now time.Time) error {
	var targets []TargetStatus
	for _, name := range names {
		t := o.target(name)
		if t == nil {
			return ErrUnknownTarget
		}
		current := *t
		current.expireLink(now)
		targets = append(targets, current)
	}
	anyTarget := func(test func(TargetStatus) bool) bool { return slices.ContainsFunc(targets, test) }
	switch {
	case len(targets) == 0:
		return ErrUnknownTarget
	case anyTarget(func(t TargetStatus) bool { return t.Kind != targets[0].Kind }):
		return ErrMixedKinds
	case anyTarget(func(t TargetStatus) bool { return t.State == Initiated }):
		return ErrLinkValid
	case !o.AcceptsInput():
		return ErrSettled
	case anyTarget(func(t TargetStatus) bool { return !Allowed(t.State, Initiated, ByPerson) }):
		return ErrNotAllowed
	case anyTarget(func(t TargetStatus) bool { return t.Failure.Permanent }):
		return ErrPermanentFailure
	}
	for _, t := range targets {
		t.setState(Initiated)
		*o.target(t.Name) = t
	}
	return nil
}
