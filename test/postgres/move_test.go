package postgres_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/postgres"
	"gatewayd/test/rig"
)

const timeout = time.Minute

var gatewayd rig.Target

func TestMain(m *testing.M) { os.Exit(rig.RunTests(m, &gatewayd)) }

// An installation is a gateway whose model repeats everything that Alice has said, and the file "note" in the workspace.
type installation struct {
	*rig.Rig
	t    *testing.T
	dm   *feishu.Chat
	said []string
}

func recite(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	if last.Role != "tool" {
		return model.Call("read_file", map[string]any{"path": "note"})
	}
	return model.Reply{Text: r.Text("user") + "\n" + last.Text}
}

func (i *installation) must(err error) {
	i.t.Helper()
	if err != nil {
		i.t.Fatalf("%v\n%s", err, i.LogTail())
	}
}

func (i *installation) run(args ...string) {
	i.t.Helper()
	result, err := i.Run(timeout, append(args, "--config", i.ConfigFile)...)
	i.must(err)
	if result.Status != 0 {
		i.t.Fatalf("gatewayd %s: %+v", args[0], result)
	}
}

// serveAndRemember starts the gateway, says one more word, and expects all so far in the answer.
func (i *installation) serveAndRemember(word string) {
	i.t.Helper()
	i.must(i.Start())
	i.said = append(i.said, word)
	i.dm.Say(word)
	complete := func(m feishu.Message) bool {
		return m.FromBot && !slices.ContainsFunc(i.said, func(word string) bool { return !strings.Contains(m.Text, word) })
	}
	if !i.dm.Wait(timeout, func(messages []feishu.Message) bool { return slices.ContainsFunc(messages, complete) }) {
		i.t.Fatalf("no answer has all of %v:\n%+v\n%s", i.said, i.dm.Messages(), i.LogTail())
	}
}

// loseAndRestore backs up while serving, loses the data directory, and unpacks the backup in its place.
func (i *installation) loseAndRestore() {
	i.t.Helper()
	file := filepath.Join(i.t.TempDir(), "backup.tar.gz")
	i.run("backup", file)
	i.must(i.Stop(timeout))
	i.must(os.RemoveAll(i.Dir))
	i.must(os.Mkdir(i.Dir, 0o700))
	i.must(exec.Command(needs.Program(i.t, "tar"), "-xzf", file, "-C", i.Dir).Run())
}

func (i *installation) moveTo(url string) {
	i.t.Helper()
	i.run("copy", "--to", url)
	i.must(i.Configure(rig.Config{"store.url": url}))
}

func TestConversationOutlivesRestoresAndMovesBetweenEngines(t *testing.T) {
	server := postgres.New(t)
	first, second := server.Database(t), server.Database(t)
	r, err := rig.New(gatewayd, rig.Options{Script: recite})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	i := &installation{Rig: r, t: t, dm: r.App.Direct("alice"), said: []string{"quince"}}
	i.must(i.WriteFile("note", "quince"))

	i.serveAndRemember("apple")
	i.loseAndRestore()
	i.serveAndRemember("banana")
	i.must(i.Stop(timeout))
	i.moveTo(first)
	i.serveAndRemember("cherry")
	i.loseAndRestore()
	i.moveTo(second)
	i.serveAndRemember("damson")
}
