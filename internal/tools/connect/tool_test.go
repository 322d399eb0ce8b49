package connect_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/connect"
	"gatewayd/internal/tools/connect/mcptarget"
	"gatewayd/internal/tools/mcp"
)

// fakeAccounts knows a person who has connected "mail". It panics if an operation is opened.
type fakeAccounts struct{ connect.Accounts }

func (fakeAccounts) Find(context.Context, int64, string) (string, error) { return "", nil }

func (fakeAccounts) Connections(context.Context, connections.Person) ([]connections.Connection, error) {
	return []connections.Connection{{Name: "mail", Kind: connections.OAuth}}, nil
}

func (fakeAccounts) Grant(context.Context, connections.Person, string, string, connections.Refresher) (connections.Grant, error) {
	return connections.Grant{Audience: "https://mail.example/mcp", AccessToken: "token"}, nil
}

func newManager(mailURL string) *connect.Manager {
	wrongPlatform := func(string, []string) (connect.Flow, error) {
		return nil, connections.Failure{Reason: "this bot is not on Feishu"}
	}
	return connect.New(connect.Options{Accounts: fakeAccounts{}, Targets: map[string]connect.Target{
		"mail":    mcptarget.Target{Server: mcp.Config{URL: mailURL, Auth: "oauth"}},
		"crm":     mcptarget.Target{Server: mcp.Config{Auth: "oauth", Catalogue: true}},
		"tickets": mcptarget.Target{Server: mcp.Config{Auth: "oauth"}},
		"docs":    mcptarget.Target{Server: mcp.Config{Auth: "feishu"}, PlatformFlow: wrongPlatform},
	}})
}

func newTool(t *testing.T, approval map[string]string) tools.Tool {
	box := tools.NewToolbox(tools.ToolboxOptions{Tools: []tools.Tool{newManager("").Tool()}, Approval: approval})
	tool, _ := box.Find(t.Context(), tools.Scope{}, connections.ToolName)
	return tool
}

func TestCallsThatOpenNoOperation(t *testing.T) {
	inChat := tools.Scope{Chat: "chat"}
	for _, c := range []struct {
		scope           tools.Scope
		arguments, want string
	}{
		{inChat, `{"action":"connect"}`, "at least one"},
		{inChat, `{"action":"connect","targets":["nothing"]}`, "Not run"},
		{inChat, `{"action":"connect","targets":["mail","mail"]}`, "already"},
		{inChat, `{"action":"connect","targets":["tickets","crm"]}`, "use install"},
		{inChat, `{"action":"reconnect","targets":["crm"]}`, "use install"},
		{inChat, `{"action":"install","targets":["tickets"]}`, "use connect"},
		{inChat, `{"action":"connect","targets":["docs"]}`, "not on Feishu"},
		{tools.Scope{}, `{"action":"connect","targets":["tickets"]}`, "no card can be shown"},
		{tools.Scope{Chat: "chat", Unattended: true}, `{"action":"connect","targets":["tickets"]}`, "no card can be shown"},
	} {
		result := newTool(t, nil).Run(t.Context(), tools.Call{Scope: c.scope, Arguments: json.RawMessage(c.arguments)})
		if !strings.Contains(result.Text, c.want) {
			t.Errorf("%s: %q, want %q", c.arguments, result.Text, c.want)
		}
	}
}

func TestOnlyInstallNeedsApprovalHoweverItIsSpelt(t *testing.T) {
	usual := newTool(t, nil).Spec()
	always := newTool(t, map[string]string{connections.ToolName: "always"}).Spec()
	for arguments, want := range map[string]bool{
		`{"action":"status"}`: false, `{"action":"connect"}`: false, `{"action":"reconnect"}`: false,
		`{"action":"install"}`: true, `{"action":"\u0069nstall"}`: true, `{"action":"status","action":"install"}`: true,
		`{"action":"status","Action":"install"}`: true, `{"action":`: true,
	} {
		if raw := json.RawMessage(arguments); usual.NeedsApproval(raw) != want || !always.NeedsApproval(raw) {
			t.Errorf("%s: want %v, and true under the operator's rule", arguments, want)
		}
	}
}

func TestTokenStaysWithTheAddressItWasGivenFor(t *testing.T) {
	token, err := newManager("https://mail.example/mcp?key=rotated").Token(t.Context(), connections.Person{}, "mail", "")
	if err != nil || token != "token" {
		t.Errorf("at the same address: %q, %v", token, err)
	}
	token, err = newManager("https://other.example/mcp").Token(t.Context(), connections.Person{}, "mail", "")
	if err == nil || !strings.Contains(err.Error(), "address has changed") || token != "" {
		t.Errorf("at another address: %q, %v", token, err)
	}
}

// A calendar is a target that is not an MCP server. It is its own flow, and grants at once.
type calendar struct {
	connect.InstallFlow
	broken bool
}

func (calendar) Kind() connections.Kind                          { return connections.OAuth }
func (calendar) Description() string                             { return "The company calendar." }
func (calendar) InCatalogue() bool                               { return false }
func (calendar) Audience() string                                { return "calendar" }
func (c calendar) Flow(connections.Person) (connect.Flow, error) { return c, nil }
func (calendar) ConnectedNote() string                           { return "You can book meetings now." }

func (calendar) Prepare(context.Context, connections.Attempt) (connections.Progress, error) {
	return connections.Progress{Grant: &connections.Grant{AccessToken: "calendar-token"}}, nil
}

func (c calendar) Verify(_ context.Context, grant connections.Grant) error {
	if c.broken {
		return errors.New("the calendar refuses " + grant.AccessToken)
	}
	return nil
}

func (calendar) CountTools(context.Context, connections.Person, connections.Connection, connect.Credentials) (int, string) {
	return 1, ""
}

// instantAccounts settles an operation with one call of the connector, and keeps the grant.
type instantAccounts struct {
	fakeAccounts
	target connections.TargetStatus
	grant  *connections.Grant
}

func (a *instantAccounts) Open(_ context.Context, r connections.Request) (string, error) {
	a.target = r.Targets[0]
	return "operation", nil
}

func (a *instantAccounts) Advance(ctx context.Context, _ string, _ int64, c connections.Connector) (connections.Operation, time.Time, error) {
	progress, err := c.Prepare(ctx, connections.Attempt{Name: a.target.Name, Kind: a.target.Kind})
	a.grant = progress.Grant
	a.target.State = connections.Connected
	if failure, failed := errors.AsType[connections.Failure](err); failed {
		a.target.State = connections.Failed
		a.target.Failure = failure
	}
	return connections.Operation{Targets: []connections.TargetStatus{a.target}, Settled: connections.Completed}, time.Time{}, nil
}

func TestTargetNeedNotBeAnMCPServer(t *testing.T) {
	connectTo := func(target calendar) (string, *connections.Grant) {
		accounts := &instantAccounts{}
		tool := connect.New(connect.Options{Accounts: accounts, Targets: map[string]connect.Target{"calendar": target}}).Tool()
		call := tools.Call{Scope: tools.Scope{Chat: "chat"}, Arguments: json.RawMessage(`{"action":"connect","targets":["calendar"]}`)}
		result := tool.Run(t.Context(), call)
		return result.Text, accounts.grant
	}
	text, grant := connectTo(calendar{})
	if !strings.Contains(text, "calendar: connected. You can book meetings now.") || grant == nil || grant.Audience != "calendar" {
		t.Errorf("a working target: %q, %+v", text, grant)
	}
	text, grant = connectTo(calendar{broken: true})
	if !strings.Contains(text, "calendar: failed: the calendar refuses [redacted].") || grant != nil {
		t.Errorf("a broken target: %q, %+v", text, grant)
	}
}
