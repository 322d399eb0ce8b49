// Package connect is the tool with which an agent asks a person to connect an account or to install something.
//
// What can be connected is a [Target] that the operator has configured. The model can never name an address of its own.
package connect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gatewayd/internal/connections"
)

// Accounts stores operations and people's grants.
type Accounts interface {
	// Find returns the id of the operation that a tool call has opened, or "".
	Find(ctx context.Context, conversation int64, callKey string) (string, error)
	// Open stores a new operation.
	Open(ctx context.Context, r connections.Request) (id string, err error)
	// Advance does what is due for an operation and, if that stays open, returns when to call again.
	Advance(ctx context.Context, id string, epoch int64, connector connections.Connector) (connections.Operation, time.Time, error)

	// Connections lists what a person has connected or installed.
	Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error)
	// Grant returns a person's grant, refreshed if its access token is about to expire or is refusedToken.
	Grant(ctx context.Context, p connections.Person, name, refusedToken string, refresh connections.Refresher) (connections.Grant, error)
}

// Options configure a [Manager].
type Options struct {
	// Targets are what one agent's people can connect or install, by name.
	Targets map[string]Target
	// Timeout is how long a person has to answer a card.
	Timeout  time.Duration
	Accounts Accounts
}

// Manager is one agent's access to people's connections. It implements [Credentials].
type Manager struct{ options Options }

// New returns a Manager.
func New(options Options) *Manager { return &Manager{options} }

// Names returns the names of the targets, sorted.
func (m *Manager) Names() []string { return slices.Sorted(maps.Keys(m.options.Targets)) }

// Connections lists what a person has connected or installed.
func (m *Manager) Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error) {
	return m.options.Accounts.Connections(ctx, p)
}

var errAudienceChanged = errors.New("the server's address has changed since the person connected; they must reconnect")

// Token returns the access token of [Manager.Grant].
func (m *Manager) Token(ctx context.Context, p connections.Person, name, refusedToken string) (string, error) {
	grant, err := m.Grant(ctx, p, name, refusedToken)
	return grant.AccessToken, err
}

// Grant returns a person's grant for a target, provided that it was issued for the target's
// present audience. If the target has just refused a token, pass it as refusedToken to get another.
func (m *Manager) Grant(ctx context.Context, p connections.Person, name, refusedToken string) (connections.Grant, error) {
	target, ok := m.options.Targets[name]
	if !ok {
		return connections.Grant{}, errTargetRemoved
	}
	flow, err := target.Flow(p)
	if err != nil {
		return connections.Grant{}, err
	}
	grant, err := m.options.Accounts.Grant(ctx, p, name, refusedToken, flow.Refresh)
	if err != nil {
		return connections.Grant{}, err
	}
	if grant.Audience != target.Audience() {
		return connections.Grant{}, errAudienceChanged
	}
	return grant, nil
}

// currentConnections returns a person's connections by name, without those
// whose target has since been removed from the configuration or changed its kind.
func (m *Manager) currentConnections(ctx context.Context, p connections.Person) (map[string]connections.Connection, error) {
	all, err := m.Connections(ctx, p)
	if err != nil {
		return nil, err
	}
	current := map[string]connections.Connection{}
	for _, c := range all {
		if _, ok := m.target(c.Name, c.Kind); ok {
			current[c.Name] = c
		}
	}
	return current, nil
}

// target returns the target with a name, if it is still configured and of this kind.
func (m *Manager) target(name string, kind connections.Kind) (Target, bool) {
	target, ok := m.options.Targets[name]
	if !ok || target.Kind() != kind {
		return nil, false
	}
	return target, true
}
