package connect

import (
	"context"
	"errors"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
)

var errNoChat = errors.New("nobody is in a chat for this turn, so no card can be shown. The person must ask in a chat with the bot")

// Ask opens an operation on behalf of any tool's call, in which the asker is to connect a target with some scopes.
// [Manager.Advance] then shows its card.
func (m *Manager) Ask(ctx context.Context, call tools.Call, name string, scopes []string) error {
	target, ok := m.options.Targets[name]
	if !ok {
		return errTargetRemoved
	}
	_, err := m.open(ctx, call, []connections.TargetStatus{{Name: name, Kind: target.Kind(), Scopes: scopes}})
	return err
}

// Advance does what is due for the operation that a call has opened last. It returns nil if there is none.
// While the operation is open, the call must wait, until next at the latest.
func (m *Manager) Advance(ctx context.Context, call tools.Call) (o *connections.Operation, next time.Time, err error) {
	id, err := m.options.Accounts.Find(ctx, call.Scope.Conversation, call.Key)
	if err != nil || id == "" {
		return nil, time.Time{}, err
	}
	operation, next, err := m.options.Accounts.Advance(ctx, id, call.Scope.Epoch, verifyingConnector{m})
	return &operation, next, err
}

func (m *Manager) open(ctx context.Context, call tools.Call, targets []connections.TargetStatus) (id string, err error) {
	if !call.Scope.CanAsk() {
		return "", errNoChat
	}
	return m.options.Accounts.Open(ctx, connections.Request{
		CallKey:      call.Key,
		Conversation: call.Scope.Conversation,
		Epoch:        call.Scope.Epoch,
		Person:       connections.Person{Bot: call.Scope.Bot, ID: call.Scope.User},
		Targets:      targets,
		Timeout:      m.options.Timeout,
	})
}
