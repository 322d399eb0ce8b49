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

// The actions.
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

// Tool returns manage_connections.
func (m *Manager) Tool() tools.Tool {
	return tools.New(tools.Spec{
		Name: connections.Tool, Description: m.description(), Schema: m.schema(),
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
	for _, name := range m.names() {
		server, how := m.options.Servers[name], connectAction
		if server.Catalogue {
			how = installAction
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("- %s (%s) %s", name, how, server.Description)))
	}
	return strings.Join(lines, "\n")
}

func (m *Manager) schema() json.RawMessage {
	target := &jsonschema.Schema{Type: "string"}
	for _, name := range m.names() {
		target.Enum = append(target.Enum, name)
	}
	encoded, _ := json.Marshal(&jsonschema.Schema{ // which is sound whatever the names
		Type: "object", Required: []string{"action"},
		Properties: map[string]*jsonschema.Schema{
			"action":  {Type: "string", Enum: []any{statusAction, connectAction, reconnectAction, installAction}},
			"targets": {Type: "array", Items: target, MaxItems: new(maxTargets), Description: "The servers, for all but status."},
		},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	})
	return encoded
}

func (m *Manager) run(ctx context.Context, call tools.Call, args arguments) tools.Result {
	person := connections.Person{Bot: call.Scope.Bot, ID: call.Scope.User}
	if args.Action == statusAction {
		return m.status(ctx, person)
	}
	id, err := call.Resumed, error(nil)
	if id == "" {
		id, err = m.options.Desk.Find(ctx, call.Scope.Conversation, call.Key)
	}
	if id == "" && err == nil {
		id, err = m.open(ctx, call, person, args)
	}
	if errors.Is(err, errNothingToDo) {
		return tools.Result{Text: "The person has all of those already. If one does not work, see status, or use reconnect."}
	} else if err != nil {
		return tools.Failure("Nothing was asked: %v.", err)
	}

	kinds := m.kinds()
	operation, next, err := m.options.Desk.Work(ctx, id, call.Scope.Epoch, kinds)
	switch {
	case err != nil:
		return tools.Failure("The request broke down: %v.", err)
	case operation.Open():
		return tools.Result{Wait: &tools.Wait{ID: id, Deadline: next}}
	}
	return report(operation, kinds)
}

var errNothingToDo = errors.New("nothing is missing")

// open begins an operation for those of the targets that need one.
func (m *Manager) open(ctx context.Context, call tools.Call, person connections.Person, args arguments) (id string, err error) {
	if len(args.Targets) == 0 {
		return "", errors.New("name at least one server in targets")
	}
	held, err := m.held(ctx, person)
	if err != nil {
		return "", err
	}
	request := connections.Request{
		Key: call.Key, Conversation: call.Scope.Conversation, Epoch: call.Scope.Epoch, Person: person, Timeout: m.options.Timeout,
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(args.Targets))) {
		c, has := held[name]
		if err := m.objection(person, args.Action, name, has); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		if !has || c.Lapsed || args.Action == reconnectAction {
			request.Targets = append(request.Targets, connections.Target{Name: name, Kind: m.options.Servers[name].Kind()})
		}
	}
	switch {
	case len(request.Targets) == 0:
		return "", errNothingToDo
	case call.Scope.Unattended || call.Scope.Chat == "":
		return "", errors.New("nobody is in a chat for this turn, so no card can be shown. The person must ask in a chat with the bot")
	}
	return m.options.Desk.Open(ctx, request)
}

// objection says why an action does not fit a server. Only install, which is approved, leads into the catalogue.
func (m *Manager) objection(person connections.Person, action, name string, has bool) error {
	server, offered := m.options.Servers[name]
	switch {
	case !offered:
		return errors.New("there is no such server to connect")
	case server.Catalogue && !has && action != installAction:
		return errors.New("it is in the catalogue, so use install")
	case !server.Catalogue && action == installAction:
		return errors.New("it is not in the catalogue, so use connect")
	}
	_, err := m.flow(person, name)
	return err
}

// held returns, by name, those of a person's connections that fit the servers as they are now configured.
func (m *Manager) held(ctx context.Context, person connections.Person) (map[string]connections.Connection, error) {
	all, err := m.Connections(ctx, person)
	held := map[string]connections.Connection{}
	for _, c := range all {
		if m.options.Servers[c.Name].Kind() == c.Kind {
			held[c.Name] = c
		}
	}
	return held, err
}
