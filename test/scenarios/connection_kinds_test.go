package scenarios

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

func answering(name, text string) http.Handler {
	return model.MCPHandler(model.Tool{Name: name, ReadOnly: true, Run: func(context.Context, map[string]any) (string, error) { return text, nil }})
}

func TestInstallIsApprovedFirstAndProbed(t *testing.T) {
	var requests atomic.Int32
	var broken atomic.Bool
	wiki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if broken.Load() {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		answering("search", "three pages").ServeHTTP(w, r)
	}))
	t.Cleanup(wiki.Close)
	s := start(t, rig.Options{Script: obedient, Config: rig.Config{
		"mcp_servers.wiki.url": wiki.URL, "mcp_servers.wiki.catalogue": true, "bots.main.approvers": []string{feishu.OpenID("alice")},
		"agents.default.mcp": []string{"wiki"}, "agents.default.tools": []string{"manage_connections"},
	}})
	install := func(verdict string) toolRequest {
		request := s.manage("install", "wiki")
		request.card(verdict).click("alice", verdict, "")
		return request
	}
	s.manage("connect", "wiki").result("use install")
	s.manage("reconnect", "wiki").result("use install")
	install("Deny").result("Not run")
	if requests.Load() != 0 {
		t.Error("the server was reached before any approval")
	}

	broken.Store(true)
	request := install("Approve")
	request.showing("the server does not work")
	s.command("/connections").showing("You have connected nothing")
	broken.Store(false)
	request.card("Try again").click("alice", "Try again", "Trying again")
	request.result("wiki: connected")
	s.order(s.dm, "alice", "wiki__search", "{}").result("three pages")
	s.order(s.App.Direct("bob"), "bob", "wiki__search", "{}").result("There is no tool")

	s.command("/connections revoke wiki").showing("Revoked")
	request = install("Approve")
	request.result("wiki: connected")
	if shown := s.dm.Messages()[request.after:]; len(shown) != 3 {
		s.fail(s.dm, "with nothing to ask the person, there should be only the message, its approval and the answer")
	}
}

func TestFeishuAccountByDeviceFlow(t *testing.T) {
	s := prepare(t, rig.Options{Script: obedient})
	docs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Lark-MCP-UAT")
		if user, scopes := s.Feishu.Owner(token); slices.Contains(scopes, "docx:document:readonly") {
			answering("mine", fmt.Sprintf("the documents of %s, by %s", user, token)).ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(docs.Close)
	s.must(s.Configure(rig.Config{
		"mcp_servers.docs.url": docs.URL, "mcp_servers.docs.auth": "feishu", "mcp_servers.docs.token_header": "X-Lark-MCP-UAT",
		"mcp_servers.docs.scopes": []string{"docx:document:readonly"},
		"agents.default.mcp":      []string{"docs"}, "agents.default.tools": []string{"manage_connections"},
	}))
	s.must(s.Start())

	s.Feishu.SetLinkLife(time.Second)
	request := s.manage("connect", "docs")
	request.showing("The link has expired")
	s.Feishu.SetLinkLife(time.Hour)
	freshLink := func() string {
		request.card("Try again").click("alice", "Try again", "Trying again")
		return request.card("Connect").link()
	}
	s.must(s.Feishu.Authorise(freshLink(), "mallory"))
	request.showing("someone else's account")
	link := freshLink()
	s.killAndRestart()
	s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "user_info", Times: 1}) // after the device code is spent
	s.must(s.Feishu.Authorise(link, "alice"))
	request.result("docs: connected")

	s.order(s.dm, "alice", "docs__mine", "{}").result("the documents of alice, by [redacted]")
	s.Feishu.InvalidateUserTokens()
	s.order(s.dm, "alice", "docs__mine", "{}").result("the documents of alice, by [redacted]")
}

func TestOneRequestForSeveralKinds(t *testing.T) {
	d := prepareConnectionScene(t, rig.Config{
		"bots.main.streaming": true, "bots.main.approvers": []string{feishu.OpenID("alice")},
		"mcp_servers.tickets.catalogue": true, "agents.default.mcp": []string{"tickets", "docs", "wiki"},
	})
	wiki := httptest.NewServer(answering("search", "three pages"))
	t.Cleanup(wiki.Close)
	d.must(d.Configure(rig.Config{
		"mcp_servers.wiki.url": wiki.URL, "mcp_servers.wiki.catalogue": true,
		"mcp_servers.docs.url": wiki.URL, "mcp_servers.docs.catalogue": true, "mcp_servers.docs.auth": "feishu",
	}))
	d.must(d.Start())
	request := d.order(d.dm, "alice", "manage_connections", `{"action": "install", "targets": ["wiki", "tickets", "docs"]}`)
	request.card("Approve").click("alice", "Approve", "Approved")
	request.card("Skip: docs").click("alice", "Skip: docs", "Skipped")
	request.showing("`docs`: Skipped")
	d.signIn(request.card("Connect: tickets").link(), "alice", http.StatusOK)
	request.showing("docs: skipped by the person")
	d.order(d.dm, "alice", "manage_connections", `{"action": "status"}`).
		showing("docs: not installed\ntickets: connected, with 1 tool(s)\nwiki: connected, with 1 tool(s)")
}

func TestDoctorTriesTheWayToSignIn(t *testing.T) {
	d := prepareConnectionScene(t, nil)
	for _, want := range []string{"people sign in at " + d.provider.Issuer, "does not offer PKCE"} {
		if result, err := d.Run(patience, "doctor", "--config", d.ConfigFile); err != nil || !strings.Contains(result.Stdout, want) {
			t.Errorf("doctor: %+v (error: %v), want %q", result, err, want)
		}
		d.provider.Publish("code_challenge_methods_supported", nil)
	}
}
