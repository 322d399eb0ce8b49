package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
)

// maxTargets keeps a card's text and buttons within every platform's limits.
const maxTargets = 5

// The values of the tool's action argument.
const (
	statusAction    = "status"
	connectAction   = "connect"
	reconnectAction = "reconnect"
	installAction   = "install"
)

type arguments struct {
	Action  string   `json:"action"`
	Targets []string `json:"targets"`
}

// Tool returns the tool manage_connections.
func (m *Manager) Tool() tools.Tool {
	return tools.New(tools.Spec{
		Name: connections.ToolName, Description: m.description(), Schema: m.schema(),
		Traits:   tools.Traits{Idempotent: true}, // a call's key always leads to the same operation
		Approval: true,
		Exempt: func(raw json.RawMessage) bool {
			var args arguments
			return json.Unmarshal(raw, &args) == nil && args.Action != installAction
		},
	}, m.run)
}

func (m *Manager) description() string {
	lines := []string{"Gives the person you are talking to the tools of more servers. " +
		"status: what they have, and what they could have. connect: ask them to sign in. " +
		"reconnect: the same, for an account that is the wrong one or no longer works. " +
		"install: enable a server from the catalogue, which an approver must allow. " +
		"The person gets a card with any links, and the call returns when they are done. Never ask for a token or password."}
	for _, name := range m.Names() {
		target := m.options.Targets[name]
		action := connectAction
		if target.InCatalogue() {
			action = installAction
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("- %s (%s) %s", name, action, target.Description())))
	}
	return strings.Join(lines, "\n")
}

func (m *Manager) schema() json.RawMessage {
	target := &jsonschema.Schema{Type: "string"}
	for _, name := range m.Names() {
		target.Enum = append(target.Enum, name)
	}
	encoded, _ := json.Marshal(&jsonschema.Schema{ // cannot fail, whatever the names are
		Type: "object", Required: []string{"action"},
		Properties: map[string]*jsonschema.Schema{
			"action":  {Type: "string", Enum: []any{statusAction, connectAction, reconnectAction, installAction}},
			"targets": {Type: "array", Items: target, MaxItems: new(maxTargets), Description: "The servers, for all but status."},
		},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	})
	return encoded
}

// run handles one call of the tool. A call that waits is run again each time that its turn is woken.
func (m *Manager) run(ctx context.Context, call tools.Call, args arguments) tools.Result {
	person := connections.Person{Bot: call.Scope.Bot, ID: call.Scope.User}
	if args.Action == statusAction {
		return m.status(ctx, person)
	}
	id, err := m.findOrOpen(ctx, call, person, args)
	if errors.Is(err, errNothingMissing) {
		return tools.Result{Text: "The person has all of those already. If one does not work, see status, or use reconnect."}
	}
	if err != nil {
		return tools.Failure("Nothing was asked: %v.", err)
	}
	operation, next, err := m.options.Accounts.Advance(ctx, id, call.Scope.Epoch, verifyingConnector{m})
	if err != nil {
		return tools.Failure("The request broke down: %v.", err)
	}
	if operation.Open() {
		return tools.Result{Wait: &tools.Wait{ID: id, Deadline: next}}
	}
	return m.report(operation)
}

// findOrOpen returns the id of a call's operation. A call that is repeated after a crash finds the one that it opened before.
func (m *Manager) findOrOpen(ctx context.Context, call tools.Call, person connections.Person, args arguments) (string, error) {
	if call.Resumed != "" {
		return call.Resumed, nil
	}
	id, err := m.options.Accounts.Find(ctx, call.Scope.Conversation, call.Key)
	if err != nil || id != "" {
		return id, err
	}
	targets, err := m.targetsToConnect(ctx, person, args)
	if err != nil {
		return "", err
	}
	return m.open(ctx, call, targets)
}

var errNothingMissing = errors.New("nothing is missing")

// targetsToConnect returns those of a call's targets that need an operation, or errNothingMissing if none does.
func (m *Manager) targetsToConnect(ctx context.Context, person connections.Person, args arguments) ([]connections.TargetStatus, error) {
	if len(args.Targets) == 0 {
		return nil, errors.New("name at least one server in targets")
	}
	current, err := m.currentConnections(ctx, person)
	if err != nil {
		return nil, err
	}
	var targets []connections.TargetStatus
	for _, name := range slices.Compact(slices.Sorted(slices.Values(args.Targets))) {
		connection, connected := current[name]
		if err := m.checkAction(person, args.Action, name, connected); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if !connected || connection.Lapsed || args.Action == reconnectAction {
			targets = append(targets, connections.TargetStatus{Name: name, Kind: m.options.Targets[name].Kind()})
		}
	}
	if len(targets) == 0 {
		return nil, errNothingMissing
	}
	return targets, nil
}

// checkAction returns why an action cannot be applied to a target, or nil. A target
// from the catalogue must first be installed, since only that action needs approval.
func (m *Manager) checkAction(person connections.Person, action, name string, connected bool) error {
	target, ok := m.options.Targets[name]
	switch {
	case !ok:
		return errors.New("there is no such server to connect")
	case target.InCatalogue() && !connected && action != installAction:
		return errors.New("it is in the catalogue, so use install")
	case !target.InCatalogue() && action == installAction:
		return errors.New("it is not in the catalogue, so use connect")
	}
	_, err := target.Flow(person)
	return err
}
