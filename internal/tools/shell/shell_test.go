//go:build linux && (amd64 || arm64)

package shell

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gatewayd/internal/tools"
)

// roleDaemon is a test binary that runs one command, and is there to be killed.
const roleDaemon = "test-daemon"

func TestMain(m *testing.M) {
	RunChildIfAsked()
	if os.Args[0] == roleDaemon {
		call(context.Background(), New(defaults(), Options{}), os.Args[1], os.Args[2])
		return
	}
	os.Exit(m.Run())
}

func defaults() Config {
	return Config{Sandbox: "required", Timeout: time.Minute, MaxOutputBytes: 1 << 20, MaxProcesses: 512}
}

func call(ctx context.Context, tool tools.Tool, workspace, command string) tools.Result {
	encoded, _ := json.Marshal(arguments{command})
	return tool.Run(ctx, tools.Call{Arguments: encoded, Scope: tools.Scope{Workspace: workspace}})
}

// fixture is a shell whose workspace lies in a hidden data directory, under top.
type fixture struct {
	*testing.T
	shell
	top, workspace string
}

func newFixture(t *testing.T) *fixture {
	if err := Available(); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	top := t.TempDir()
	b := &fixture{t, shell{defaults(), []string{top + "/data"}, landlockVersion}, top, top + "/data/workspaces/1"}
	b.must(os.MkdirAll(b.workspace, 0o700))
	return b
}

func (b *fixture) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *fixture) do(command string) tools.Result {
	return call(b.Context(), b.tool(), b.workspace, command)
}

func (b *fixture) wantText(command, want string) {
	b.Helper()
	if got := b.do(command); got.Failed || got.Text != want {
		b.Errorf("%s: got %+v, want %q", command, got, want)
	}
}

func (b *fixture) wantFailure(command, cause string) {
	b.Helper()
	if got := b.do(command); !got.Failed || !strings.Contains(got.Text, cause) {
		b.Errorf("%.80s: got %.300q, want a failure with %q", command, got.Text, cause)
	}
}

func TestOutputAndStatusAreData(t *testing.T) {
	b := newFixture(t)
	b.wantText("echo 你好; echo err >&2; printf out; exit 3", "你好\nerr\nout\n[exit status 3]")
	b.wantText("cat; pwd >/dev/stdout", b.workspace+"\n[exit status 0]")
	b.wantText("kill -TERM 0", "[ended by signal 15: terminated]")
	b.wantFailure(" ", "must be text")
	b.wantFailure(strings.Repeat("x", maxCommand+1), "put a longer script in a file")
	if !b.tool().Spec().Approval {
		t.Error("the shell should ask by default")
	}
}

func TestEnvironmentIsCleared(t *testing.T) {
	t.Setenv("APP_SECRET", "private")
	b := newFixture(t)
	b.config.Env = []string{"TZ=UTC", "TERM=vt100"}
	b.wantText(`echo "$APP_SECRET|$TZ|$TERM|$HOME"`, "|UTC|vt100|"+b.workspace+"\n[exit status 0]")
}

func TestTemporaryFolderIsRemoved(t *testing.T) {
	b := newFixture(t)
	for _, parent := range []string{b.top, b.top + "/missing"} {
		t.Setenv("TMPDIR", parent)
		file, _, _ := strings.Cut(b.do("mktemp").Text, "\n")
		if _, err := os.Stat(filepath.Dir(file)); !within(file, b.top) || !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestLimits(t *testing.T) {
	b := newFixture(t)
	b.config.MaxOutputBytes, b.config.MaxProcesses = 1024, 16
	b.wantFailure("yes", "shell.max_output_bytes")
	b.wantFailure("head -c 1025 /dev/zero", "shell.max_output_bytes")
	b.wantFailure("for n in $(seq 20); do sleep 100 & done; wait", "shell.max_processes")
	b.config.Timeout = 100 * time.Millisecond
	b.wantFailure("sleep 100", "shell.timeout")
}

func TestWithoutASandboxOnlyAnOptOutRuns(t *testing.T) {
	b := newFixture(t)
	b.landlock = func() (int, error) { return 0, syscall.ENOSYS }
	b.wantFailure("echo ran >>log", "shell.sandbox")
	b.config.Sandbox = "optional"
	b.wantText("echo ran >>log; cat log", "ran\n[exit status 0]")
}

// backgroundProcesses starts processes that ignore signals, leave the group and lose their parent. Each
// holds the pipe "alive" open, so its reader sees the end only when all are dead.
const backgroundProcesses = `exec 3>alive; trap '' TERM HUP INT
sleep 1000 &
(setsid sh -c 'sleep 1000 & echo >left; wait' &)
read x <left; printf x >&3
`

// watchBackgroundProcesses calls start, then stop once the processes are running, and waits for them to die.
func (b *fixture) watchBackgroundProcesses(start, stop func()) {
	b.must(syscall.Mkfifo(b.workspace+"/alive", 0o600))
	b.must(syscall.Mkfifo(b.workspace+"/left", 0o600))
	start()
	alive, err := os.Open(b.workspace + "/alive")
	b.must(err)
	defer alive.Close()
	b.must(alive.SetDeadline(time.Now().Add(30 * time.Second)))
	_, err = alive.Read(make([]byte, 1))
	b.must(err)
	stop()
	if _, err := io.ReadAll(alive); err != nil {
		b.Errorf("a process outlived its command: %v", err)
	}
}

func TestNothingOutlivesACommand(t *testing.T) {
	t.Run("that ends", func(t *testing.T) {
		b, done := newFixture(t), make(chan tools.Result)
		b.watchBackgroundProcesses(func() { go func() { done <- b.do(backgroundProcesses) }() }, func() {})
		if got := <-done; got.Failed {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("that is stopped", func(t *testing.T) {
		b, done := newFixture(t), make(chan tools.Result)
		ctx, stop := context.WithCancel(t.Context())
		b.watchBackgroundProcesses(func() {
			go func() { done <- call(ctx, b.tool(), b.workspace, "echo begun\n"+backgroundProcesses+"wait") }()
		}, stop)
		if got := <-done; !got.Failed || !strings.HasPrefix(got.Text, "begun\n") {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("whose daemon is killed", func(t *testing.T) {
		b := newFixture(t)
		daemon := &exec.Cmd{Path: "/proc/self/exe", Args: []string{roleDaemon, b.workspace, backgroundProcesses + "wait"}}
		b.watchBackgroundProcesses(func() { b.must(daemon.Start()) }, func() { b.must(daemon.Process.Kill()) })
		_ = daemon.Wait()
	})
}

func TestValidate(t *testing.T) {
	var keys []string
	Config{ReadPaths: []string{"/opt", "opt"}, Env: []string{"A=", "=b", "c"}}.Validate(func(key, _, _ string) { keys = append(keys, key) })
	if !slices.Equal(keys, []string{"read_paths", "env", "env"}) {
		t.Errorf("faults at %q", keys)
	}
}

func BenchmarkCommand(b *testing.B) {
	tool, workspace := New(defaults(), Options{}), b.TempDir()
	for b.Loop() {
		if got := call(b.Context(), tool, workspace, "setsid sleep 100 &"); got.Failed {
			b.Fatal(got.Text)
		}
	}
}

// Root removes anything, so only another user's run can fail this.
func TestATemporaryFolderGoesEvenIfReadOnly(t *testing.T) {
	b, parent := newFixture(t), t.TempDir()
	t.Setenv("TMPDIR", parent)
	b.wantText(`mkdir -p "$TMPDIR/a/b" && touch "$TMPDIR/a/b/c" && chmod 0 "$TMPDIR/a/b" && chmod 500 "$TMPDIR/a" "$TMPDIR"`,
		"[exit status 0]")
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
