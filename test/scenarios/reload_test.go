package scenarios

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

const reloaded = "reloaded the configuration"

// reload changes the settings, and waits until they are in force.
func (s *scene) reload(changes rig.Config) {
	s.t.Helper()
	before := len(s.LogLines(reloaded))
	s.must(s.Configure(changes))
	s.must(s.Signal(syscall.SIGHUP))
	if !eventually(patience, func() bool { return len(s.LogLines(reloaded)) > before }) {
		s.t.Fatal("the configuration was not reloaded")
	}
}

func (s *scene) awaitConnections(app *feishu.App, want int) {
	s.t.Helper()
	if !eventually(patience, func() bool { return app.Connections() == want }) {
		s.t.Fatalf("the app %s has %d connections, want %d", app.ID, app.Connections(), want)
	}
}

func TestReloadChangesPromptKeyModelAndAllowListUnderARunningTurn(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1), Config: rig.Config{"bots.main.allow_users": []string{feishu.OpenID("alice")}}})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	s.reload(rig.Config{
		"agents.default.system_prompt": "NEW PROMPT", "models.main.api_keys": []string{"key-2"}, "models.main.name": "new-model",
		"bots.main.allow_users": []string{feishu.OpenID("bob")},
	})
	bob := s.App.Direct("bob")
	bob.Say(question(2))
	s.await(bob, 2, patience)
	g.open()
	s.await(s.dm, 1, patience)
	s.dm.Say(question(3))
	s.expectRefused(s.dm, 3, "alice")

	requests := s.Model.Requests()
	if r := requests[1]; len(requests) != 2 || r.APIKey != "key-2" || r.Model != "new-model" || !strings.Contains(r.Text("system"), "NEW PROMPT") {
		t.Errorf("%d calls; the second went to %q with the key %q and the prompt %q", len(requests), r.Model, r.APIKey, r.Text("system"))
	}
	if connects := s.LogLines("connected to Feishu"); len(connects) != 1 {
		t.Errorf("a bot whose app did not change connected %d times", len(connects))
	}
}

func TestReloadAddsAndRemovesBots(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1)})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	second := s.addBot("second")
	s.must(s.Configure(rig.Config{"bots.main": nil}))
	s.must(s.Signal(syscall.SIGHUP))
	s.awaitConnections(s.App, 0)
	chat := second.Direct("alice")
	chat.Say(question(2))
	s.await(chat, 2, patience)

	g.open()
	s.await(s.dm, 1, patience) // the bot that is gone still answers what it had accepted
	s.awaitLog(reloaded)
	s.awaitStatus("/readyz", http.StatusOK)
	if _, err := s.Metric("gatewayd_bot_connected", "bot=main"); err == nil {
		t.Error("a bot that is gone is still reported, and would be taken for deaf")
	}
}

// Pacing is a setting of the connection, so each of these reloads replaces the adapter.
func TestReconnectingReloadsLoseNothingAndLeakNothing(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, streaming bool) {
		const reloads, between = 6, 5
		s := start(t, rig.Options{Streaming: streaming, Config: rig.Config{"http.pprof": true, "http.token": operatorToken}, Script: func(r *model.Request) model.Reply {
			reply := helpful(r)
			reply.Delay = time.Duration(r.Number%4) * 500 * time.Millisecond
			return reply
		}})
		s.awaitStatus("/readyz", http.StatusOK)
		before := s.ownGoroutines()
		c := s.newCrowd(reloads * between)
		for n := range len(c) {
			c.chat(n).Say(question(n))
			time.Sleep(100 * time.Millisecond)
			if n%between == 0 {
				s.reload(rig.Config{"bots.main.pacing": n/between%2 == 1})
			}
		}
		s.allAnsweredOnce(c, len(c))
		s.awaitConnections(s.App, 1)
		for _, chat := range c {
			if messages := chat.Messages(); len(messages) != 2 || len(messages[0].Reactions) > 0 || messages[1].Streaming {
				s.fail(chat, "a preview was left behind")
			}
		}
		if !eventually(patience, func() bool { return s.ownGoroutines() <= before }) {
			t.Errorf("%d reloads took the goroutines from %d to %d", reloads, before, s.ownGoroutines())
		}
	})
}

// ownGoroutines counts those of the gateway and of Feishu's SDK. It leaves out those of other libraries, such as idle connections.
func (s *scene) ownGoroutines() int {
	dump := s.getWith(operatorToken, "/debug/pprof/goroutine?debug=2", http.StatusOK)
	return len(slices.DeleteFunc(strings.Split(dump, "\n\n"), func(stack string) bool {
		return !strings.Contains(stack, "\ngatewayd/") && !strings.Contains(stack, "/oapi-sdk-go/")
	}))
}

func TestBadReloadKeepsTheOldConfiguration(t *testing.T) {
	const gauge = "gatewayd_config_last_reload_successful"
	s := start(t, rig.Options{})
	s.awaitMetric(1, gauge)
	for n, spoil := range []func() error{
		func() error { return s.Configure(rig.Config{"bots.main.alow_users": []string{"*"}}) },
		func() error { return os.WriteFile(s.ConfigFile, []byte("bots: ["), 0o600) },
		func() error { return os.Truncate(s.ConfigFile, 0) },
		func() error { return os.Remove(s.ConfigFile) },
	} {
		s.must(spoil())
		s.must(s.Signal(syscall.SIGHUP))
		s.awaitMetric(0, gauge)
		s.ask(n)
		s.reload(rig.Config{"bots.main.alow_users": nil})
		s.awaitMetric(1, gauge)
	}
	s.awaitLog("not reloaded", "bots.main.alow_users")
}

func TestReloadNamesWhatNeedsARestart(t *testing.T) {
	s := start(t, rig.Options{})
	s.reload(rig.Config{"gateway.workers": 3, "data_dir": t.TempDir()})
	s.awaitLog("next start", `"gateway"`)
	s.awaitLog("next start", `"data_dir"`)
	s.ask(1)
}
