//go:build vm

package vm

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
)

const (
	// patience is long, because the guest's processor is emulated.
	patience   = 3 * time.Minute
	configFile = "/etc/gatewayd/gatewayd.yaml"
)

var inGuest = flag.Bool("guest", false, "this is the virtual machine, whose packages and services the test may change")

// A guest is the machine's service, with the Feishu and the model that it talks to.
type guest struct {
	feishu *feishu.Server
	app    *feishu.App
	model  *model.Server
	chat   *feishu.Chat
	asked  int
	// holding makes the model keep its callers waiting, and held says that one has come.
	holding, held atomic.Bool
}

func TestGuest(t *testing.T) {
	if !*inGuest {
		t.Skip("it runs only in the virtual machine that TestVM boots")
	}
	g := newGuest(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the released package serves", g.installReleased},
		{"an upgrade keeps the history and the open turn", g.upgrade},
		{"make and chown work in the shell tool", g.runMake},
		{"kill -9 loses no turn", g.kill},
		{"the watchdog restarts a stopped process", g.freeze},
		{"a reload fails if the daemon refuses", g.reload},
		{"doctor starts programs as the service's user", g.doctor},
		{"a stop lets the turn finish", g.stop},
		{"a backup restores", g.restore},
		{"a removal and a new installation bring the service back", g.reinstall},
		{"a purge disables the service and keeps the data", g.purge},
	} {
		if !t.Run(step.name, step.run) {
			t.Fatalf("the journal ends:\n%s", run(t, "journalctl", "--unit=gatewayd", "--lines=40", "--output=cat"))
		}
	}
}

func newGuest(t *testing.T) *guest {
	g := &guest{}
	var err error
	g.feishu, err = feishu.Listen("127.0.0.1:0")
	must(t, err)
	t.Cleanup(g.feishu.Close)
	g.model, err = model.Listen("127.0.0.1:0", model.Options{Script: g.script, ContextWindow: 128000})
	must(t, err)
	t.Cleanup(g.model.Close)
	g.app = g.feishu.AddApp("cli_a1b2c3d4e5f60001", "the-secret-of-the-app")
	g.chat = g.app.Direct("alice")
	return g
}

// script runs a request that begins with "$ " in the shell, and repeats any other together with the system text's first line.
func (g *guest) script(r *model.Request) model.Reply {
	for g.holding.Load() && r.Context().Err() == nil {
		g.held.Store(true)
		time.Sleep(100 * time.Millisecond)
	}
	last := r.Messages[len(r.Messages)-1]
	if _, command, found := strings.Cut(last.Text, "$ "); found && last.Role == "user" {
		return model.Call("shell", map[string]any{"command": command})
	}
	prompt, _, _ := strings.Cut(r.Text("system"), "\n")
	return model.Reply{Text: prompt + " got " + last.Text}
}

func (g *guest) configure(t *testing.T, prompt, more string) {
	config := fmt.Sprintf(`data_dir: /var/lib/gatewayd
models:
  main: {base_url: %q, name: any, api_keys: ["${file:${SECRETS:-secrets/}model-key}"]}
agents:
  default: {system_prompt: %s, tools: [shell], approval: {shell: never}}
bots:
  main: {domain: %q, app_id: %s, app_secret: "${file:${SECRETS:-secrets/}app-secret}", allow_users: ["*"], streaming: false}
%s
`, g.model.URL, prompt, g.feishu.URL, g.app.ID, more)
	must(t, os.WriteFile(configFile, []byte(config), 0o644))
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// say waits until the service is connected, sends a new question, and returns it.
func (g *guest) say(t *testing.T) (question string) {
	t.Helper()
	await(t, "the bot is connected", func() bool { return g.app.Connections() > 0 })
	g.asked++
	question = fmt.Sprintf("question-%d.", g.asked)
	g.chat.Say(question)
	return question
}

// sayAndHold is say, and returns once the model is keeping the turn waiting.
func (g *guest) sayAndHold(t *testing.T) (question string) {
	t.Helper()
	g.held.Store(false)
	g.holding.Store(true)
	question = g.say(t)
	await(t, "the model is asked", g.held.Load)
	return question
}

// answeredOnce lets the model answer, and expects exactly one message of the bot that has these words.
func (g *guest) answeredOnce(t *testing.T, words string) {
	t.Helper()
	g.holding.Store(false)
	isAnswer := func(m feishu.Message) bool { return m.FromBot && strings.Contains(m.Text, words) }
	g.chat.Wait(patience, func(messages []feishu.Message) bool { return slices.ContainsFunc(messages, isAnswer) })
	if answers := slices.DeleteFunc(g.chat.Messages(), func(m feishu.Message) bool { return !isAnswer(m) }); len(answers) != 1 {
		t.Fatalf("want one answer with %q, got %+v", words, g.chat.Messages())
	}
}

func property(t *testing.T, name string) string {
	return run(t, "systemctl", "show", "--value", "--property", name, "gatewayd")
}

func expect(t *testing.T, got, words string) {
	t.Helper()
	if !strings.Contains(got, words) {
		t.Fatalf("want %q in:\n%s", words, got)
	}
}

func (g *guest) installReleased(t *testing.T) {
	run(t, "dpkg", "--install", guestFiles+"/released.deb")
	g.configure(t, "FIRST", "")
	must(t, os.WriteFile("/etc/gatewayd/secrets/model-key", []byte("key-1\n"), 0o600))
	must(t, os.WriteFile("/etc/gatewayd/secrets/app-secret", []byte(g.app.Secret+"\n"), 0o600))
	run(t, "systemctl", "enable", "--now", "gatewayd")
	g.answeredOnce(t, g.say(t))
}

func (g *guest) upgrade(t *testing.T) {
	question := g.sayAndHold(t)
	run(t, "dpkg", "--force-confold", "--install", guestFiles+"/current.deb")
	g.answeredOnce(t, question)
	expect(t, run(t, "journalctl", "--unit=gatewayd", "--output=cat"), `"version":"v2.0.0"`)
	requests := g.model.Requests()
	expect(t, requests[len(requests)-1].Text(), "FIRST got question-1.")
}

func (g *guest) runMake(t *testing.T) {
	g.chat.Say(`$ printf 'file:; echo made-$$((6*7)) >file' >Makefile && make -s && chown "$(id -u):$(id -g)" file && cat file`)
	g.answeredOnce(t, "made-42")
}

func (g *guest) kill(t *testing.T) {
	question := g.sayAndHold(t)
	g.signalAndAwaitRestart(t, "KILL")
	g.answeredOnce(t, question)
}

func (g *guest) freeze(t *testing.T) {
	question := g.sayAndHold(t)
	g.signalAndAwaitRestart(t, "STOP")
	g.answeredOnce(t, question)
	expect(t, run(t, "journalctl", "--unit=gatewayd", "--output=cat"), "Watchdog timeout")
}

func (g *guest) signalAndAwaitRestart(t *testing.T, signal string) {
	before := property(t, "MainPID")
	run(t, "kill", "-"+signal, before)
	await(t, "systemd has restarted the service", func() bool {
		return property(t, "MainPID") != before && property(t, "SubState") == "running"
	})
}

func (g *guest) reload(t *testing.T) {
	process := property(t, "MainPID")
	g.configure(t, "SECOND", "gateway: {workers: many}")
	if exec.Command("systemctl", "reload", "gatewayd").Run() == nil {
		t.Fatal("systemctl reload succeeded with a faulty configuration")
	}
	g.answeredOnce(t, "FIRST got "+g.say(t))

	g.configure(t, "SECOND", "gateway: {workers: 7}")
	run(t, "systemctl", "reload", "gatewayd")
	g.answeredOnce(t, "SECOND got "+g.say(t))
	expect(t, property(t, "MainPID"), process)

	warnings := run(t, "journalctl", "--unit=gatewayd", "--priority=warning", "--output=cat")
	expect(t, warnings, "gateway.workers")
	expect(t, warnings, "\n"+`{"level":"warn"`)
	if strings.Contains(warnings, `"level":"info"`) {
		t.Errorf("the journal takes these for warnings:\n%s", warnings)
	}
}

func (g *guest) doctor(t *testing.T) {
	g.configure(t, "SECOND", `mcp_servers: {who: {command: [/bin/sh, -c, "id -un >/tmp/who"]}}`)
	report, _ := exec.Command("gatewayd", "doctor", "--timeout", "2m").CombinedOutput() // that program is no MCP server
	t.Logf("%s", report)
	expect(t, run(t, "cat", "/tmp/who"), "gatewayd")
	expect(t, string(report), "the database opens and answers")
	g.configure(t, "SECOND", "")
}

func (g *guest) stop(t *testing.T) {
	question := g.sayAndHold(t)
	run(t, "systemctl", "stop", "--no-block", "gatewayd")
	await(t, "the daemon drains", func() bool { return property(t, "StatusText") == "Letting turns finish" })
	g.answeredOnce(t, question)
	await(t, "the service has ended", func() bool { return property(t, "ActiveState") == "inactive" })
	expect(t, property(t, "Result"), "success")
}

func (g *guest) restore(t *testing.T) {
	run(t, "gatewayd", "backup", "/root/backup.tar.gz")
	run(t, "gatewayd", "restore", "--replace", "/root/backup.tar.gz")
	if others := run(t, "find", "/var/lib/gatewayd", "!", "-user", "gatewayd"); others != "" {
		t.Errorf("these do not belong to the service:\n%s", others)
	}
	run(t, "systemctl", "start", "gatewayd")
	g.answeredOnce(t, g.say(t))
	requests := g.model.Requests()
	expect(t, requests[len(requests)-1].Text(), "FIRST got question-1.")
}

func (g *guest) reinstall(t *testing.T) {
	run(t, "dpkg", "--remove", "gatewayd")
	await(t, "the bot has hung up", func() bool { return g.app.Connections() == 0 })
	run(t, "dpkg", "--install", guestFiles+"/current.deb")
	expect(t, property(t, "UnitFileState"), "enabled")
	g.answeredOnce(t, g.say(t))
}

func (g *guest) purge(t *testing.T) {
	run(t, "dpkg", "--purge", "gatewayd")
	run(t, "test", "-s", "/var/lib/gatewayd/gatewayd.db")
	expect(t, run(t, "dpkg", "--install", guestFiles+"/current.deb"), "gatewayd is not enabled")
	expect(t, property(t, "ActiveState"), "inactive")
}
