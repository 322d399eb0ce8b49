// Package connect is the tool with which an agent asks a person to connect an account or to
// install an MCP server, and the kinds of target behind it. A target is always a configured server.
package connect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/connect/oauth"
	"gatewayd/internal/tools/mcp"
)

// Desk keeps operations and grants.
type Desk interface {
	// Find returns the id of the operation that a call has opened, or "".
	Find(ctx context.Context, conversation int64, key string) (string, error)
	Open(ctx context.Context, r connections.Request) (id string, err error)
	// Work moves an operation on and, while that is open, says when to call again.
	Work(ctx context.Context, id string, epoch int64, kinds map[connections.KindName]connections.Kind) (connections.Operation, time.Time, error)

	Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error)
	// Grant returns a grant that is fit for use, and whose token is not the refused one.
	Grant(ctx context.Context, p connections.Person, name, refused string, refresh connections.Refresher) (connections.Grant, error)
}

// Flow is how a person comes by a grant for one server, and how that is kept fresh.
type Flow interface {
	Prepare(ctx context.Context, a connections.Attempt) (connections.Progress, error)
	Observe(ctx context.Context, a connections.Attempt) (connections.Progress, error)
	Refresh(ctx context.Context, old connections.Grant) (connections.Grant, error)
}

// Options configure a [Manager].
type Options struct {
	// Servers are those of one agent that people must first connect or install.
	Servers map[string]mcp.Config
	Timeout time.Duration
	Desk    Desk
	Hub     *mcp.Hub
	// RedirectURL is where authorisation servers send people back.
	RedirectURL string
	// Feishu returns the flow for the people of a bot, or nil if that bot is on another platform.
	Feishu func(bot string, scopes []string) Flow
}

// Manager is one agent's view of people's connections. It implements [mcp.Keyring].
type Manager struct{ options Options }

// New returns a Manager.
func New(options Options) *Manager { return &Manager{options} }

// Source supplies the tools that the person of each turn has gained.
func (m *Manager) Source() tools.Source { return m.options.Hub.PersonalSource(m.names(), m) }

func (m *Manager) names() []string { return slices.Sorted(maps.Keys(m.options.Servers)) }

// Connections lists what a person has connected or installed.
func (m *Manager) Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error) {
	return m.options.Desk.Connections(ctx, p)
}

var errMoved = errors.New("the server's address has changed since the person connected; they must reconnect")

// Token returns a person's token for a server, if it was given for that server's present address.
func (m *Manager) Token(ctx context.Context, p connections.Person, name, refused string) (string, error) {
	flow, err := m.flow(p, name)
	if err != nil {
		return "", err
	}
	grant, err := m.options.Desk.Grant(ctx, p, name, refused, flow.Refresh)
	if err != nil {
		return "", err
	} else if grant.Audience != audience(m.options.Servers[name]) {
		return "", errMoved
	}
	return grant.AccessToken, nil
}

func (m *Manager) flow(p connections.Person, name string) (Flow, error) {
	switch server := m.options.Servers[name]; server.Kind() {
	case connections.OAuth:
		return oauth.Flow{Server: server, RedirectURL: m.options.RedirectURL}, nil
	case connections.Install:
		return install{}, nil
	case connections.Feishu:
		if flow := m.options.Feishu(p.Bot, server.Scopes); flow != nil {
			return flow, nil
		}
		return nil, connections.Failure{Reason: "it needs a Feishu account, and this bot is not on Feishu", Final: true}
	}
	return nil, errWithdrawn
}
