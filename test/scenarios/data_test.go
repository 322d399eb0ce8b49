package scenarios

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// succeed runs a subcommand on the gateway's configuration, and returns what it printed.
func (s *scene) succeed(args ...string) string {
	s.t.Helper()
	result, err := s.Run(patience, append(args, "--config", s.ConfigFile)...)
	s.must(err)
	if result.Status != 0 {
		s.t.Fatalf("gatewayd %q ended with status %d:\n%s", args, result.Status, result.Stderr)
	}
	return result.Stdout
}

// keepingNotes writes a file for question 1, and answers question 3 with that file's content.
func keepingNotes(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	switch {
	case asks(r, 1) && last.Role != "tool":
		return model.Call("write_file", map[string]any{"path": "notes/today.txt", "content": fileContent(1)})
	case asks(r, 3) && last.Role != "tool":
		return model.Call("read_file", map[string]any{"path": "notes/today.txt"})
	case asks(r, 3):
		return model.Reply{Text: answer(3) + last.Text}
	}
	return helpful(r)
}

func notesConfig(url string) rig.Config {
	return rig.Config{
		"store.url": url, "agents.default.workspace": nil,
		"agents.default.tools": []string{"read_file", "write_file"}, "agents.default.approval.write_file": "never",
	}
}

// backUpLoseAndRestore backs a serving gateway up, destroys it, and starts it again as docs/reference/data.md says.
// url is of the new, empty database.
func (s *scene) backUpLoseAndRestore(url string) {
	s.t.Helper()
	archive, restored := filepath.Join(s.t.TempDir(), "backup.tar.gz"), s.t.TempDir()
	s.succeed("backup", archive)
	s.Kill()
	s.must(os.RemoveAll(s.Dir))
	s.must(os.Mkdir(s.Dir, 0o700))

	s.must(s.Configure(rig.Config{"data_dir": restored, "store.url": url}))
	s.succeed("restore", archive)
	s.must(s.Start())
}

func TestRestoreHasTheHistoryTheOpenTurnAndTheWorkspace(t *testing.T) {
	onBothStores(t, func(t *testing.T, store storeURL) {
		g := newGate()
		s := start(t, rig.Options{Config: notesConfig(store(t)), Script: func(r *model.Request) model.Reply {
			if asks(r, 2) {
				g.hold(r)
			}
			return keepingNotes(r)
		}})
		first := s.dm.Say(question(1))
		s.await(s.dm, 1, patience)
		s.awaitThinking(s.dm, g, s.dm.Say(question(2)))
		s.backUpLoseAndRestore(store(t))
		g.open()
		first.Duplicate()
		s.await(s.dm, 2, patience)
		s.exchange(question(3), answer(3), fileContent(1))
		s.timesShown(answer(1), 1)
		if !strings.Contains(s.promptFor(3), answer(1)) {
			s.fail(s.dm, "the history is gone")
		}
	})
}

func TestRestoreHasTheTokenAndTheKeyToPeoplesConnections(t *testing.T) {
	d := startConnectionScene(t, rig.Config{"store.url": "", "agents.default.workspace": nil})
	d.connect()
	token := strings.TrimSpace(read(t, filepath.Join(d.Dir, "token")))
	d.backUpLoseAndRestore("")
	d.tickets().result("the tickets of alice")
	d.getWith(token, "/api/v1/overview", http.StatusOK)
}

func TestFilesAreForTheDaemonsUserAlone(t *testing.T) {
	s := prepare(t, rig.Options{Config: notesConfig(""), Script: keepingNotes})
	dir := filepath.Join(t.TempDir(), "data")
	s.must(s.Configure(rig.Config{"data_dir": dir}))
	s.must(s.Start())
	s.dm.Post(feishu.Draft{File: &feishu.File{Name: "payroll.txt", Data: []byte("private")}})
	s.ask(1)
	s.succeed("backup", filepath.Join(dir, "backup.tar.gz"))
	s.succeed("export")

	var seen []string
	s.must(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		seen = append(seen, filepath.Base(path))
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
	for _, name := range []string{"gatewayd.db", "gatewayd.db-wal", "payroll.txt", "today.txt", "backup.tar.gz"} {
		if !slices.Contains(seen, name) {
			t.Errorf("%s is not among %q", name, seen)
		}
	}
}

func TestExportWhileServingIsReplayed(t *testing.T) {
	onBothStores(t, func(t *testing.T, store storeURL) {
		s := start(t, rig.Options{Config: rig.Config{"store.url": store(t)}, Script: func(r *model.Request) model.Reply {
			if asks(r, 2) && len(r.Tools) > 0 {
				return model.Call("read_file", map[string]any{"path": "absent.txt"})
			}
			return helpful(r)
		}})
		s.exchange(question(1)+" <你好>", answer(1))
		s.exchange("/new")
		s.exchange(question(2))
		s.awaitMetric(1, "gatewayd_turns_total", "outcome=halted")

		export := s.succeed("export")
		lines := slices.Collect(strings.Lines(export))
		if len(lines) != 2 || !strings.Contains(lines[0], question(1)+" <你好>") || !strings.Contains(lines[0], answer(1)) {
			t.Fatalf("want a line from before /new and one from after, got:\n%s", export)
		}
		file := filepath.Join(t.TempDir(), "export.jsonl")
		s.must(os.WriteFile(file, []byte(export), 0o600))
		result, err := s.Run(patience, "replay", "--json", file)
		s.must(err)
		var stops []int
		for line := range strings.Lines(result.Stdout) {
			var verdict struct {
				StoppedAt int `json:"stopped_at"`
			}
			s.must(json.Unmarshal([]byte(line), &verdict))
			stops = append(stops, verdict.StoppedAt)
		}
		if want := []int{0, strings.Count(lines[1], `"tool_call_id"`)}; !slices.Equal(stops, want) {
			t.Errorf("the replay stops at calls %v, and the daemon stopped at %v\n%s", stops, want, result.Stderr)
		}

		for filter, want := range map[string]string{
			"--bot=main": export, "--chat=" + s.dm.ID: export, "--since=2020-01-01": export,
			"--bot=other": "", "--chat=other": "", "--since=2999-01-01T00:00:00Z": "",
		} {
			if got := s.succeed("export", filter); got != want {
				t.Errorf("export %s gave %d bytes, want %d", filter, len(got), len(want))
			}
		}
		s.ask(3)
	})
}
