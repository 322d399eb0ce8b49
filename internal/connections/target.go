// Package connections is the state machine of a connection operation, in which a
// person is asked to connect some targets, such as their accounts with other services.
// It reads no clock and does no I/O.
//
// Operations are stored as JSON, so their field tags are a storage format.
package connections

import (
	"errors"
	"slices"
	"time"
)

// State is the stage that one target of an operation has reached.
type State string

// The states. Connected and Skipped are final.
const (
	Pending   State = "pending"
	Initiated State = "initiated"
	Connected State = "connected"
	Failed    State = "failed"
	Expired   State = "expired"
	Skipped   State = "skipped"
)

// Actor is who changes a target's state.
type Actor string

// The actors. A press on a card acts as the person, and only the gateway can make a target Connected.
const (
	ByGateway Actor = "gateway"
	ByPerson  Actor = "person"
	ByClock   Actor = "clock"
)

// ErrNotAllowed refuses a change of state that [Allowed] does not permit.
var ErrNotAllowed = errors.New("the change of state is not allowed")

// Allowed reports whether an actor may change a target from one state to another.
func Allowed(from, to State, by Actor) bool {
	may := func(actor Actor, states ...State) bool { return by == actor && slices.Contains(states, to) }
	switch from {
	case Pending:
		return may(ByGateway, Initiated, Failed) || may(ByPerson, Skipped)
	case Initiated:
		return may(ByGateway, Connected, Failed) || may(ByClock, Expired) || may(ByPerson, Skipped)
	case Failed, Expired:
		return may(ByPerson, Initiated, Skipped)
	}
	return false
}

// FeishuAccount names a person's connection for the Feishu tools. It is stored. No MCP server's name can have a dot.
const FeishuAccount = "feishu.account"

// TargetStatus is the stored state of one target within an operation.
type TargetStatus struct {
	Name  string `json:"name"`
	Kind  Kind   `json:"kind"`
	State State  `json:"state"`
	// Scopes are asked for besides the target's own.
	Scopes []string `json:"scopes,omitempty"`
	// Failure says why the state is Failed.
	Failure Failure `json:"failure,omitzero"`
	// Version counts the changes of state, so that the result of an earlier attempt can be recognised as stale.
	Version int `json:"moves,omitempty"`
	// Link is set while the state is Initiated, once the connector has issued one.
	Link Link `json:"link,omitzero"`
}

// Link is the page at which the person gives consent, with the state of that one attempt.
type Link struct {
	URL     string    `json:"url,omitempty"`
	Expires time.Time `json:"expires"`
	// Nonce is what a callback must present as its OAuth state. It can be used once.
	Nonce    string    `json:"ticket,omitempty"`
	Callback *Callback `json:"callback,omitempty"`
	// SealedFlowState is the connector's own state for its next Observe, encrypted.
	SealedFlowState string `json:"memo,omitempty"`
	// NextPoll is the earliest time for the connector's next Observe.
	NextPoll time.Time `json:"due,omitzero"`
}

// transition changes the state if the actor is allowed to.
func (t *TargetStatus) transition(to State, by Actor) error {
	if !Allowed(t.State, to, by) {
		return ErrNotAllowed
	}
	t.setState(to)
	return nil
}

// setState changes the state, and drops the link and failure that belonged to the old one.
func (t *TargetStatus) setState(to State) {
	*t = TargetStatus{Name: t.Name, Kind: t.Kind, Scopes: t.Scopes, State: to, Version: t.Version + 1}
}

// expireLink makes the target Expired if its link has run out without a callback.
func (t *TargetStatus) expireLink(now time.Time) {
	if t.HasLink() && t.Link.Callback == nil && !now.Before(t.Link.Expires) {
		t.setState(Expired)
	}
}

// Resolved reports whether there is nothing left to do for the target.
func (t TargetStatus) Resolved() bool { return t.State == Connected || t.State == Skipped }

// NeedsLink reports whether the target is waiting for the connector's Prepare.
func (t TargetStatus) NeedsLink() bool {
	return t.State == Pending || (t.State == Initiated && t.Link.Expires.IsZero())
}

// HasLink reports whether the target has a link, and is waiting for the person to use it.
func (t TargetStatus) HasLink() bool { return t.State == Initiated && !t.NeedsLink() }
