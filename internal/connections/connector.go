package connections

import (
	"context"
	"errors"
	"time"
)

// ToolName is the name of the tool that opens operations.
const ToolName = "manage_connections"

// Kind says how a target is connected. Its values are stored, and are metric labels.
type Kind string

// The kinds.
const (
	OAuth   Kind = "oauth"
	Install Kind = "install"
	Feishu  Kind = "feishu"
)

// Kinds lists all kinds.
func Kinds() []Kind { return []Kind{OAuth, Install, Feishu} }

// Connector does the work of connecting a target, which involves other services and may be slow.
type Connector interface {
	// Prepare issues a link, or a grant if the person need not be asked. Any error fails the target.
	Prepare(ctx context.Context, a Attempt) (Progress, error)
	// Observe checks whether the person has given consent. A [Failure] fails the target.
	// After any other error Observe is called again.
	Observe(ctx context.Context, a Attempt) (Progress, error)
}

// Person identifies a person. An ID has meaning only within one bot.
type Person struct {
	Bot string
	ID  string
}

// Request asks a person to connect targets, on behalf of one tool call.
type Request struct {
	// CallKey identifies the tool call. The same key always leads to the same operation.
	CallKey      string
	Conversation int64
	Epoch        int64 // of the asking turn's lease
	Person       Person
	Targets      []TargetStatus // only their names, kinds and scopes are used
	Timeout      time.Duration
}

// Attempt tells a [Connector] which target to connect for whom, and how far that has got.
type Attempt struct {
	Person Person
	// Name and Kind are those of the target when the operation was opened.
	Name string
	Kind Kind
	// Scopes are to be asked for besides the target's own.
	Scopes []string
	// Nonce is what a link must bring back to the callback, as its OAuth state.
	Nonce string
	// FlowState is the state that the connector last returned in a [Progress].
	FlowState []byte
	// Callback is set once the person's browser has come back.
	Callback *Callback
}

// Callback is what an authorisation server sent back through the person's browser.
type Callback struct {
	Code   string `json:"code,omitempty"`
	Issuer string `json:"issuer,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Progress is the result of a call of a [Connector]. The zero value means that nothing has changed.
type Progress struct {
	// Grant, if set, connects the target.
	Grant *Grant
	// URL is the link that Prepare has issued.
	URL string
	// ValidFor is how long the link can be used.
	ValidFor time.Duration
	// FlowState, if set, is the connector's own state. It is stored encrypted, and passed to the next Observe.
	FlowState []byte
	// PollAfter is the shortest time until the next Observe.
	PollAfter time.Duration
}

// Failure is an error that ends an attempt to connect. Its reason is shown to the person and the model.
type Failure struct {
	Reason string `json:"reason"`
	// Permanent means that trying again cannot help.
	Permanent bool `json:"final,omitempty"`
}

func (f Failure) Error() string { return f.Reason }

// The reasons for a failure that the person caused. They are stored, and a card shows them in the person's language.
const (
	Declined     = "the person declined"
	WrongAccount = "the link was confirmed with someone else's account"
)

// Grant holds a person's tokens for one target. The grant of a target that is only installed has no tokens.
type Grant struct {
	// Audience identifies the service that the tokens are for. They are never sent to another.
	Audience     string    `json:"audience,omitempty"`
	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expires      time.Time `json:"expires,omitzero"`
	// Issued is when the tokens were obtained, if the flow records it.
	Issued time.Time `json:"issued,omitzero"`
	// RefreshExpires is when the refresh token expires, if its issuer said.
	RefreshExpires time.Time `json:"refresh_expires,omitzero"`
	// Scopes are what the tokens allow, if the flow knows.
	Scopes []string `json:"scopes,omitempty"`
	// Client is whatever else the [Refresher] needs, in its own format.
	Client []byte `json:"client,omitempty"`
}

// Refresher exchanges a grant for a new one. It returns [ErrLapsed] if the grant can never be refreshed.
type Refresher func(context.Context, Grant) (Grant, error)

// ErrLapsed means that a grant is gone or no longer honoured.
var ErrLapsed = errors.New("the person's account is not connected any more; they must reconnect it")

// Connection describes something that a person has connected or installed. It holds no secret.
type Connection struct {
	// ID is new each time that the person connects.
	ID     string
	Name   string
	Kind   Kind
	Lapsed bool
	Since  time.Time
}
