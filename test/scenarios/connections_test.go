package scenarios

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/oauth"
	"gatewayd/test/rig"
)

// A connectionScene is a gateway with the server "tickets", at which each person signs in by OAuth.
type connectionScene struct {
	*scene
	provider *oauth.Server
}

func prepareConnectionScene(t *testing.T, config rig.Config) connectionScene {
	provider := oauth.Start(model.MCPHandler(model.Tool{Name: "mine", ReadOnly: true, Run: func(ctx context.Context, _ map[string]any) (string, error) {
		return "the tickets of " + oauth.User(ctx), nil
	}}))
	t.Cleanup(provider.Close)
	s := prepare(t, rig.Options{Script: obedient})
	settings := rig.Config{
		"http.public_url": s.HTTPURL, "mcp_servers.tickets.url": provider.Resource, "mcp_servers.tickets.auth": "oauth",
		"agents.default.mcp": []string{"tickets"}, "agents.default.tools": []string{"manage_connections"},
	}
	maps.Copy(settings, config)
	s.must(s.Configure(settings))
	return connectionScene{s, provider}
}

func startConnectionScene(t *testing.T, config rig.Config) connectionScene {
	d := prepareConnectionScene(t, config)
	d.must(d.Start())
	return d
}

// manage has Alice ask, in her direct chat, for an action on one server.
func (s *scene) manage(action, server string) toolRequest {
	return s.order(s.dm, "alice", "manage_connections", `{"action": "`+action+`", "targets": ["`+server+`"]}`)
}

// signIn opens a link as user, and brings the answer to this gateway.
func (s *scene) signIn(link, user string, wantStatus int) {
	s.t.Helper()
	back, err := oauth.SignIn(link, user)
	s.must(err)
	response, err := s.Get(back.RequestURI())
	if err != nil || response.Status != wantStatus {
		s.t.Fatalf("the callback was answered with %d %q (error: %v), want %d", response.Status, response.Body, err, wantStatus)
	}
}

func (d connectionScene) connect() {
	d.t.Helper()
	request := d.manage("connect", "tickets")
	d.signIn(request.card("Connect").link(), "alice", http.StatusOK)
	request.result("tickets: connected")
}

func (s *scene) tickets() toolRequest { return s.order(s.dm, "alice", "tickets__mine", "{}") }

func (s *scene) command(text string) toolRequest {
	o := toolRequest{s: s, chat: s.dm, after: len(s.dm.Messages())}
	s.dm.Say(text)
	return o
}

func TestOAuthConnectionFromAGroup(t *testing.T) {
	d := startConnectionScene(t, rig.Config{"log.level": "debug"})
	group, private := d.Feishu.NewGroup("alice", d.App), toolRequest{s: d.scene, chat: d.dm}
	request := d.order(group, "alice", "manage_connections", `{"action": "connect", "targets": ["tickets"]}`)
	public, link := request.card("Continue"), private.card("Connect").link()
	public.click("bob", "Continue", "Only the person who was asked")
	group.Post(feishu.Draft{From: "bob", Text: question(1), Mention: d.App})
	d.await(group, 1, patience)

	back, err := oauth.SignIn(link, "alice")
	d.must(err)
	if back.Host != d.HTTPAddr {
		t.Fatalf("the browser was sent to %s", back)
	}
	for _, step := range []struct {
		uri  string
		want int
	}{{"/oauth/callback?code=x&state=x", http.StatusGone}, {back.RequestURI(), http.StatusOK}, {back.RequestURI(), http.StatusGone}} {
		if response, err := d.Get(step.uri); response.Status != step.want {
			t.Fatalf("GET %s: %d (error: %v), want %d", step.uri, response.Status, err, step.want)
		}
	}
	request.result("tickets: connected")
	request.closed("Connected")
	private.closed("Connected")

	d.order(group, "alice", "tickets__mine", "{}").showing("sent it to your direct chat")
	private.result("the tickets of alice")
	used := d.provider.Requests()
	d.order(group, "bob", "tickets__mine", "{}").result("There is no tool")
	if d.provider.Requests() != used {
		t.Error("Alice's token was used in Bob's turn")
	}
	requests := d.Model.Requests()
	if strings.Contains(string(requests[len(requests)-1].Body)+botText(group.Messages()), "the tickets of alice") {
		t.Error("Alice's tickets reached Bob's turn or the group")
	}
	private.card("Post it in the group").click("alice", "Post it in the group", "Posted")
	request.showing("the tickets of alice")

	state := back.Query().Get("state")
	if public.link() != "" || strings.Contains(botText(group.Messages()), state) || strings.Contains(d.Log(), state) ||
		slices.ContainsFunc(d.Model.Requests(), func(r model.Request) bool { return bytes.Contains(r.Body, []byte(state)) }) {
		t.Error("the link reached the group, the log or the model")
	}
	d.keptNowhereInTheClear(d.provider.Issued())

	d.command("/connections").showing("`tickets`: connected on")
	d.command("/connections revoke tickets").showing("Revoked")
	d.tickets().result("There is no tool")
}

func (s *scene) keptNowhereInTheClear(tokens []string) {
	s.t.Helper()
	kept := []byte(s.Log())
	s.must(filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			kept = append(kept, content...)
		}
		return err
	}))
	if len(tokens) == 0 || slices.ContainsFunc(tokens, func(token string) bool { return bytes.Contains(kept, []byte(token)) }) {
		s.t.Errorf("of the tokens %q, one is in the log or on disk in the clear", tokens)
	}
}

func TestEachWayOfSettling(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		timeout      string
		settle       func(connectionScene, card)
		shown, model string
	}{
		"skip":     {"5m", func(_ connectionScene, c card) { c.click("alice", "Skip", "Skipped") }, "Done.", "skipped by the person"},
		"continue": {"5m", func(_ connectionScene, c card) { c.click("alice", "Continue", "Going on") }, "Going on without", "pressed Continue"},
		"deadline": {"4s", func(connectionScene, card) {}, "The time ran out", "The time ran out"},
		"stop":     {"5m", func(d connectionScene, _ card) { d.dm.Say("/stop") }, "The request ended first", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := startConnectionScene(t, rig.Config{"agents.default.connection_timeout": way.timeout})
			connect := func() toolRequest { return d.manage("connect", "tickets") }
			card := d.briefCard(connect, "Connect")
			request := card.order
			way.settle(d, card)
			request.closed(way.shown)
			if way.model != "" {
				request.result(way.model)
			}

			// Its result is frozen, and it is out of the way of the next.
			d.signIn(card.link(), "alice", http.StatusGone)
			card.click("alice", "Continue", "has ended")
			d.manage("status", "tickets").result("tickets: not connected")
			d.briefCard(connect, "Connect")
		})
	}
}

func TestTryAgainIssuesAFreshLink(t *testing.T) {
	d := startConnectionScene(t, nil)
	request := d.manage("connect", "tickets")
	first := request.card("Connect").link()
	d.signIn(first, "", http.StatusOK)
	request.showing("consent was declined")
	failed := request.card("Try again")
	failed.click("alice", "Try again", "Trying again")
	failed.click("alice", "Try again", "has not expired")

	second := request.card("Connect").link()
	d.signIn(first, "alice", http.StatusGone)
	d.signIn(second, "alice", http.StatusOK)
	request.result("tickets: connected")
	failed.click("alice", "Try again", "has ended")
}

func TestConnectionSurvivesKillsAndABackup(t *testing.T) {
	d := startConnectionScene(t, nil)
	request := d.manage("connect", "tickets")
	link := request.card("Connect").link()
	d.killAndRestart()
	d.provider.SetOutage(true) // so the next process dies holding a code
	d.signIn(link, "alice", http.StatusOK)
	d.awaitLog("an attempt to connect went wrong") // a request still on its way would spend the code after the outage
	d.Kill()
	d.provider.SetOutage(false)
	d.must(d.Start())
	request.result("tickets: connected")

	archive := filepath.Join(t.TempDir(), "backup.tar.gz")
	if result, err := d.Run(patience, "backup", archive, "--config", d.ConfigFile); err != nil || result.Status != 0 {
		t.Fatalf("backup: %+v, %v", result, err)
	}
	d.Kill()
	d.must(os.RemoveAll(d.Dir))
	d.must(os.Mkdir(d.Dir, 0o700))
	d.must(exec.Command(needs.Program(t, "tar"), "-xzf", archive, "-C", d.Dir).Run())
	d.must(d.Start())
	d.tickets().result("the tickets of alice")

	d.Kill()
	d.must(os.Remove(filepath.Join(d.Dir, "connections.key")))
	d.must(d.Start())
	d.awaitLog("another key")
	d.manage("status", "tickets").result("not working", "another key")
}

func TestTokenIsRefreshedUntilConsentIsWithdrawn(t *testing.T) {
	d := startConnectionScene(t, nil)
	d.connect()
	d.tickets().result("the tickets of alice")
	for range 2 { // each refresh token is good once, so its successor must have been stored
		d.provider.DropAccessTokens()
		d.tickets().result("the tickets of alice")
	}
	d.awaitMetric(2, "gatewayd_connection_refreshes_total", "outcome=ok")

	d.provider.RevokeAll()
	d.tickets().result("Not run", "reconnect")
	d.manage("status", "tickets").result("needs reconnect")
	request := d.manage("reconnect", "tickets")
	d.signIn(request.card("Connect").link(), "alice2", http.StatusOK)
	request.result("tickets: connected")
	d.tickets().result("the tickets of alice2")
}

func TestConnectRefusesWhereNoCardCanBeShown(t *testing.T) {
	d := startConnectionScene(t, nil)
	d.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Route: "POST /open-apis/im/v1/messages", Carrying: "authorize", Code: 230013, Msg: "Bot has NO availability to this user."})
	request := d.order(d.Feishu.NewGroup("alice", d.App), "alice", "manage_connections", `{"action": "connect", "targets": ["tickets"]}`)
	request.result("No card could be shown")
	request.closed("I cannot send you a direct message")
}

func TestCallbackReachesAnotherReplica(t *testing.T) {
	d := prepareConnectionScene(t, nil)
	d.must(d.Configure(rig.Config{"store.url": databases.Database(t)}))
	d.must(d.Start())
	request := d.manage("connect", "tickets")
	link := request.card("Connect").link()
	key, err := os.ReadFile(filepath.Join(d.Dir, "connections.key"))
	d.must(err)

	other, err := d.Replica()
	d.must(err)
	t.Cleanup(other.Close)
	d.must(os.WriteFile(filepath.Join(other.Dir, "connections.key"), key, 0o600))
	d.must(other.Start())
	d.must(d.Stop(patience))
	replica := &scene{Rig: other, t: t, dm: d.dm}
	replica.signIn(link, "alice", http.StatusOK)
	request.result("tickets: connected")
	d.provider.DropAccessTokens()
	replica.tickets().result("the tickets of alice")
}
