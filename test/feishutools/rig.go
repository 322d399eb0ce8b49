// Package feishutools runs the Feishu tools against the emulator, without a gateway.
// Everyone has consented to all of a tool's scopes. The scenarios cover how consent is asked for.
package feishutools

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/connections"
	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/connect"
	base "gatewayd/internal/tools/feishu"
	"gatewayd/test/feishu"
)

// Rig is one tool and the tenant that it works in.
type Rig struct {
	*feishu.Server
	App  *feishu.App
	Tool tools.Tool
	// Bare is Tool without the toolbox's wrapper, so a call keeps the share of memory that it is given.
	Bare tools.Tool
	// Scope is that of every call, but for its user. The zone is Europe/Berlin at first.
	Scope tools.Scope

	t *testing.T
}

// New starts an emulator, which stops when the test ends.
func New(t *testing.T, definition base.Definition) *Rig {
	t.Helper()
	server, err := feishu.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	app := server.AddApp("cli_tools", "secret")
	client := newClient(t, api.App{ID: app.ID, Secret: app.Secret, OpenURL: server.URL})
	service := base.NewService(base.Options{
		Client:   func(string) *api.Client { return client },
		Flow:     func(string) (connect.Flow, error) { return connect.InstallFlow{}, nil },
		Accounts: &consented{app: app, scopes: definition.Scopes, grants: map[string]connections.Grant{}},
	})
	box := tools.NewToolbox(tools.ToolboxOptions{Tools: []tools.Tool{service.Tool(definition)}})
	tool, _ := box.Find(t.Context(), tools.Scope{}, definition.Name)
	scope := tools.Scope{Bot: "bot", Zone: zone, Workspace: t.TempDir()}
	return &Rig{Server: server, App: app, Tool: tool, Bare: service.Tool(definition), Scope: scope, t: t}
}

func newClient(t *testing.T, app api.App) *api.Client {
	pool := executor.NewRenewable(executor.Options{})
	pool.Arm(context.Background())
	httpClient := outbound.NewHTTPClient(1)
	t.Cleanup(func() {
		_ = pool.Shutdown(context.Background()) // no call is left
		httpClient.CloseIdleConnections()
	})
	metrics := platforms.NewMetrics(prometheus.NewRegistry()).Bot("bot", api.Operations()...)
	return api.NewClient(api.Options{App: app, Pool: pool, HTTP: httpClient, Log: zap.NewNop(), Metrics: metrics})
}

// Call returns a new call by the person with this name.
func (r *Rig) Call(user, arguments string) tools.Call {
	scope := r.Scope
	scope.User = feishu.OpenID(user)
	scope.UserName = user
	return tools.Call{Key: rand.Text(), Arguments: []byte(arguments), Scope: scope}
}

// Run makes a call that must succeed, with all of the wanted texts in its result.
func (r *Rig) Run(user, arguments string, want ...string) tools.Result {
	r.t.Helper()
	return r.Expect(r.Call(user, arguments), false, want...)
}

// Fail makes a call that must fail, with all of the wanted texts in its result.
func (r *Rig) Fail(user, arguments string, want ...string) tools.Result {
	r.t.Helper()
	return r.Expect(r.Call(user, arguments), true, want...)
}

// Expect makes a call, and checks whether it has failed and what its result says.
func (r *Rig) Expect(call tools.Call, failed bool, want ...string) tools.Result {
	r.t.Helper()
	result := r.Tool.Run(r.t.Context(), call)
	if result.Failed != failed {
		r.t.Fatalf("%s: failed is %v: %s", call.Arguments, result.Failed, result.Text)
	}
	for _, text := range want {
		if !strings.Contains(result.Text, text) {
			r.t.Errorf("%s: the result lacks %q:\n%s", call.Arguments, text, result.Text)
		}
	}
	return result
}

// Card returns what the person would be asked to confirm: the title, and then a line for each field.
func (r *Rig) Card(user, arguments string) string {
	r.t.Helper()
	description, instead := r.Tool.Spec().Describe(r.t.Context(), r.Call(user, arguments))
	if instead != nil {
		r.t.Fatalf("%s has no card: %s", arguments, instead.Text)
	}
	lines := []string{description.Title}
	for _, field := range description.Fields {
		lines = append(lines, field.Label+": "+field.Value)
	}
	return strings.Join(lines, "\n")
}

// consented is a [connect.Accounts] in which everyone has a grant, and nobody is asked for one.
type consented struct {
	connect.Accounts
	app    *feishu.App
	scopes []string
	grants map[string]connections.Grant // by open_id
}

func (*consented) Find(context.Context, int64, string) (string, error) { return "", nil }

func (c *consented) Grant(
	_ context.Context, p connections.Person, name, refusedToken string, _ connections.Refresher,
) (connections.Grant, error) {
	if c.grants[p.ID].AccessToken == refusedToken {
		token := c.app.UserToken(feishu.UserOf(p.ID), c.scopes...)
		c.grants[p.ID] = connections.Grant{Audience: name, AccessToken: token, Scopes: c.scopes, Issued: time.Now()}
	}
	return c.grants[p.ID], nil
}
