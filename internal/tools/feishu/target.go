package feishu

import (
	"context"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools/connect"
)

// ConnectionName is the name of a person's connection for these tools.
const ConnectionName = connections.FeishuAccount

// accountTarget is a person's own Feishu account, as a [connect.Target].
type accountTarget struct {
	flow func(bot string) (connect.Flow, error)
}

func (accountTarget) Kind() connections.Kind { return connections.Feishu }
func (accountTarget) Description() string    { return "" }
func (accountTarget) InCatalogue() bool      { return false }
func (accountTarget) ConnectedNote() string  { return "" }

// Audience is constant, because a token goes only to the app of the bot that it is stored under.
func (accountTarget) Audience() string { return ConnectionName }

func (t accountTarget) Flow(p connections.Person) (connect.Flow, error) { return t.flow(p.Bot) }

// Verify accepts any grant, since the flow has just used its token to learn whose it is.
func (accountTarget) Verify(context.Context, connections.Grant) error { return nil }

// CountTools counts none, because the tools are on offer whether or not the person has connected.
func (accountTarget) CountTools(context.Context, connections.Person, connections.Connection, connect.Credentials) (int, string) {
	return 0, ""
}
