package connect

import (
	"context"
	"strings"

	"gatewayd/internal/connections"
)

// Target is something that a person can connect or install, such as an MCP server.
type Target interface {
	// Kind says how the target is connected. A connection counts only while its target has the same kind.
	Kind() connections.Kind
	// Description tells the model what the target is for. It may be empty.
	Description() string
	// InCatalogue reports whether a person must install the target, which needs approval, and cannot simply connect it.
	InCatalogue() bool
	// Audience identifies where tokens are sent, such as an address. A token is never used for another audience.
	Audience() string

	// Flow returns the way for a person to get a grant, or a [connections.Failure] if they cannot have one.
	Flow(p connections.Person) (Flow, error)
	// Verify checks that the target works with a new grant. If it fails, the grant is not stored.
	Verify(ctx context.Context, grant connections.Grant) error
	// ConnectedNote tells the model what it can do once the target is connected.
	ConnectedNote() string
	// CountTools returns how many tools a person's connection gives them now or, if it does not work, why not.
	CountTools(ctx context.Context, p connections.Person, c connections.Connection, credentials Credentials) (count int, problem string)
}

// Credentials gives a target's tools access to people's connections and tokens.
type Credentials interface {
	Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error)
	Token(ctx context.Context, p connections.Person, name, refusedToken string) (string, error)
}

// Flow is how a person gets a grant for one target, and how the grant is refreshed.
type Flow interface {
	connections.Connector
	// Refresh is a [connections.Refresher].
	Refresh(ctx context.Context, old connections.Grant) (connections.Grant, error)
}

// InstallFlow is the flow of a target that needs nothing from the person. It grants at once, without a token.
type InstallFlow struct{}

// Prepare returns an empty grant.
func (InstallFlow) Prepare(context.Context, connections.Attempt) (connections.Progress, error) {
	return connections.Progress{Grant: &connections.Grant{}}, nil
}

// Observe returns an empty grant.
func (f InstallFlow) Observe(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	return f.Prepare(ctx, a)
}

// Refresh always fails, since there is no token to refresh.
func (InstallFlow) Refresh(context.Context, connections.Grant) (connections.Grant, error) {
	return connections.Grant{}, connections.ErrLapsed
}

var errTargetRemoved = connections.Failure{Reason: "the operator has withdrawn or changed this server", Permanent: true}

// A verifyingConnector runs each target's own flow, and returns a grant only once the target has been seen to work with it.
type verifyingConnector struct{ manager *Manager }

func (c verifyingConnector) Prepare(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	return c.call(ctx, a, Flow.Prepare)
}

func (c verifyingConnector) Observe(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	return c.call(ctx, a, Flow.Observe)
}

// A flowMethod is Flow.Prepare or Flow.Observe.
type flowMethod func(Flow, context.Context, connections.Attempt) (connections.Progress, error)

func (c verifyingConnector) call(ctx context.Context, a connections.Attempt, method flowMethod) (connections.Progress, error) {
	target, ok := c.manager.target(a.Name, a.Kind)
	if !ok {
		return connections.Progress{}, errTargetRemoved
	}
	flow, err := target.Flow(a.Person)
	if err != nil {
		return connections.Progress{}, err
	}
	progress, err := method(flow, ctx, a)
	if err != nil || progress.Grant == nil {
		return progress, err
	}
	if err := target.Verify(ctx, *progress.Grant); err != nil {
		reason := err.Error()
		if token := progress.Grant.AccessToken; token != "" { // the redactor learns a token only when it is stored
			reason = strings.ReplaceAll(reason, token, "[redacted]")
		}
		return connections.Progress{}, connections.Failure{Reason: reason}
	}
	progress.Grant.Audience = target.Audience()
	return progress, nil
}
