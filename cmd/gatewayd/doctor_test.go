package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/test/model"
	"gatewayd/test/postgres"
)

// capableModel calls the probe's tool when that is on offer, and refuses keys that start with "bad".
func capableModel(r *model.Request) model.Reply {
	switch {
	case strings.HasPrefix(r.APIKey, "bad"):
		return model.Reply{Status: http.StatusUnauthorized}
	case len(r.Tools) > 0 && r.Text("tool") == "":
		return model.Call(r.Tools[0], map[string]any{"order": "A17"})
	}
	return model.Reply{Text: "ready"}
}

func serveScript(t *testing.T, script model.Script) *model.Server {
	t.Helper()
	server, err := model.Listen("127.0.0.1:0", model.Options{Script: script})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func TestDiagnosticsRunConcurrentlyAndPrintInOrderWithoutSecrets(t *testing.T) {
	secondRan := make(chan struct{})
	var out strings.Builder
	err := runDiagnostics(t.Context(), &out, []diagnostic{
		{"bot a", func(context.Context) []chat.Finding {
			<-secondRan
			return []chat.Finding{{Subject: "one", Detail: "fine", Minor: true}, {Subject: "two", Detail: "odd", Fix: "look", Minor: true}}
		}},
		{"model b", func(context.Context) []chat.Finding {
			close(secondRan)
			return []chat.Finding{{Subject: "three", Detail: "refused\n\x1bopen-sesame", Fix: "mend it"}}
		}},
	}, redact.New("open-sesame"))
	const want = `ok    bot a    one: fine
warn  bot a    two: odd → look
FAIL  model b  three: refused [redacted] → mend it
`
	if out.String() != want || err == nil || err.Error() != "1 of 3 checks failed" {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}

func TestDoctorTriesModels(t *testing.T) {
	failing := func(status int) model.Script {
		return func(*model.Request) model.Reply { return model.Reply{Status: status} }
	}
	const withTools = "model: main, tools: [read_file]"
	for name, c := range map[string]struct {
		script             model.Script
		keys, agent, flags string
		status             int
		says               string
	}{
		"healthy":           {script: capableModel, says: `ok +model main +request: chat answered.*\nok +model main +tool calling`},
		"behind a fallback": {script: capableModel, keys: "bad-key", status: 1, says: `FAIL +model main +request: .*→ check api_keys.*\nok +model spare`},
		"one bad key":       {script: capableModel, keys: "bad-key, good-key", status: 1, says: `FAIL.*key 1.*\nok.*key 2.*\nok +model main +tool calling`},
		"unpaid":            {script: failing(http.StatusPaymentRequired), status: 1, says: `FAIL.*→ top up`},
		"no such model":     {script: failing(http.StatusNotFound), status: 1, says: `FAIL.*→ check name`},
		"no tools, needed":  {script: model.Echo, agent: withTools, status: 1, says: `FAIL +model main +tool calling: it answered in words`},
		"no tools, unused":  {script: model.Echo, says: `warn +model main +tool calling`},
		"no tools, as a fallback": {
			script: model.Echo, agent: "model: spare, tools: [read_file]", status: 1, says: `FAIL +model main +tool calling`,
		},
		"a call without arguments": {
			script: func(r *model.Request) model.Reply {
				if len(r.Tools) == 0 {
					return model.Reply{Text: "ready"}
				}
				return model.Call(r.Tools[0], map[string]any{})
			},
			agent: withTools, status: 1, says: `FAIL.*did not fit`,
		},
		"results refused": {
			script: func(r *model.Request) model.Reply {
				if r.Text("tool") != "" {
					return model.Reply{Status: http.StatusBadRequest}
				}
				return capableModel(r)
			},
			agent: withTools, status: 1, says: `FAIL +model main +tool result`,
		},
		"silent": {
			script: func(r *model.Request) model.Reply { <-r.Context().Done(); return model.Reply{} },
			flags:  "--timeout 200ms", status: 1, says: `FAIL +model main +request: timeout`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			chdirToConfig(t, fmt.Sprintf(`
models:
  main: {base_url: %q, name: chat, api_keys: [%s], fallback: [spare]}
  spare: {base_url: %q, name: chat, fallback: [main]}
agents: {default: {%s}}`, serveScript(t, c.script).URL, c.keys, serveScript(t, capableModel).URL, c.agent))
			status, stdout, stderr := runCommand(t, strings.Fields("doctor "+c.flags)...)
			if status != c.status || !regexp.MustCompile(c.says).MatchString(stdout) {
				t.Errorf("got status %d, want %d and %s in:\n%s%s", status, c.status, c.says, stdout, stderr)
			}
		})
	}
}

func TestDoctorSaysWhomABotAdmits(t *testing.T) {
	for want, bot := range map[string]bots.Config{
		"nobody is admitted":                 {},
		"everyone is admitted":               {AllowUsers: []string{"*"}},
		"everyone is admitted in some chats": {Chats: []bots.ChatConfig{{AllowUsers: []string{"*"}}}},
		"people admitted by id: 2":           {Admins: []string{"ou_a"}, AllowUsers: []string{"ou_b", "ou_a"}},
	} {
		f := diagnoseAccess(bot)
		if warns := f.Fix != "" && f.Minor; f.Detail != want || warns != strings.HasPrefix(want, "nobody") {
			t.Errorf("got %+v, want %q", f, want)
		}
	}
}

func TestAnAdapterThatCannotBeDiagnosedIsAWarning(t *testing.T) {
	if found := diagnoseAdapter(t.Context(), struct{ chat.Adapter }{}); len(found) != 1 || found[0].Fix == "" || !found[0].Minor {
		t.Errorf("got %+v", found)
	}
}

func TestDoctorTriesTheStore(t *testing.T) {
	cfg := &config.Config{DataDir: filepath.Join(t.TempDir(), "new", "data")}
	expect := func(healthy bool, detail string) {
		t.Helper()
		if f := diagnoseStore(t.Context(), cfg); (f.Fix == "") != healthy || f.Minor || !strings.Contains(f.Detail, detail) {
			t.Errorf("got %+v, want %q", f, detail)
		}
	}
	expect(true, "no database yet")
	if _, err := os.Stat(filepath.Dir(cfg.DataDir)); err == nil {
		t.Error("the check created data_dir")
	}
	s, err := store.Open(t.Context(), cfg.DataDir, cfg.Store)
	if err != nil {
		t.Fatal(err)
	}
	expect(true, "opens and answers")
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	expect(true, "opens and answers")

	database := filepath.Join(cfg.DataDir, "gatewayd.db")
	if err := os.WriteFile(database, []byte(strings.Repeat("damage", 1000)), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(false, "not a database")
	cfg.DataDir = filepath.Join(database, "data")
	expect(false, "cannot be written")
}

func TestDoctorTriesPostgreSQL(t *testing.T) {
	server := postgres.New(t)
	cfg := &config.Config{DataDir: t.TempDir(), Store: store.Config{URL: server.Database(t)}}
	for range 2 { // the first run migrates nothing
		if f := diagnoseStore(t.Context(), cfg); f.Fix != "" || !strings.Contains(f.Detail, "from version 0") {
			t.Errorf("an empty database: got %+v", f)
		}
	}
	serving, err := store.Open(t.Context(), cfg.DataDir, cfg.Store)
	if err != nil {
		t.Fatal(err)
	}
	if f := diagnoseStore(t.Context(), cfg); f.Fix != "" || f.Subject != "PostgreSQL" {
		t.Errorf("beside a daemon: got %+v", f)
	}
	if err := serving.Close(); err != nil {
		t.Fatal(err)
	}
	server.Stop()
	if f := diagnoseStore(t.Context(), cfg); !strings.Contains(f.Fix, "store.url") || f.Minor {
		t.Errorf("with the server down: got %+v", f)
	}
}
