package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

var gatewayd rig.Target

func TestMain(m *testing.M) { os.Exit(rig.RunTests(m, &gatewayd)) }

func play(ctx context.Context, t *testing.T, in io.Reader, interactive bool, env map[string]string) (string, error) {
	t.Setenv("TMPDIR", t.TempDir()) // for the log that the playground leaves
	var out strings.Builder
	err := playground{
		daemon: gatewayd, in: in, out: &out, interactive: interactive,
		getenv: func(name string) string { return env[name] },
	}.run(ctx)
	return out.String(), err
}

// serveModel returns the environment that names a model with this script.
func serveModel(t *testing.T, script model.Script) map[string]string {
	server, err := model.Listen("127.0.0.1:0", model.Options{Script: script})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return map[string]string{"OPENAI_BASE_URL": server.URL, "OPENAI_MODEL": "my-model", "OPENAI_API_KEY": "my-key"}
}

func TestPipedLinesAreAnsweredInTurn(t *testing.T) {
	out, err := play(t.Context(), t, strings.NewReader("hello\r\n\n你好"), false, nil)
	want := regexp.MustCompile(`(?s)stand-in that echoes.*log +([^\n]+)\n.*you> hello\nbot> echo: .*hello.*\nyou> 你好\nbot> echo: .*你好`)
	match := want.FindStringSubmatch(out)
	if err != nil || match == nil {
		t.Fatalf("got the error %v and:\n%s", err, out)
	}
	if log, err := os.ReadFile(match[1]); len(log) == 0 {
		t.Errorf("the daemon's log is not at the path shown: %v", err)
	}
}

func TestQuestionsSearchTheHandbookAndFilesCanBeAttached(t *testing.T) {
	file := filepath.Join(t.TempDir(), "my notes.txt")
	if err := os.WriteFile(file, []byte("The launch is on Friday."), 0o600); err != nil {
		t.Fatal(err)
	}
	lines := []string{
		"How many days of annual leave?", "住宿标准是多少？", "/attach", "/attach missing.txt",
		`/attach "` + file + `" when is it?`, "/attach " + strings.ReplaceAll(file, " ", `\ `),
	}
	out, err := play(t.Context(), t, strings.NewReader(strings.Join(lines, "\n")), false, nil)
	want := regexp.MustCompile(`(?s)lapse on 31 March.*600 元.*Not done: use it.*Not done: [^\n]*missing.txt` +
		`.*echo: .*notes.txt.*when is it\?.*echo: .*notes.txt`)
	if err != nil || !want.MatchString(out) {
		t.Errorf("got the error %v and:\n%s", err, out)
	}
}

func TestTheUsersModelIsUsed(t *testing.T) {
	env := serveModel(t, func(r *model.Request) model.Reply { return model.Reply{Text: r.Model + " got " + r.APIKey} })
	out, err := play(t.Context(), t, strings.NewReader("hello\n"), false, env)
	if err != nil || !strings.Contains(out, "bot> my-model got my-key") || strings.Contains(out, "stand-in") {
		t.Errorf("got the error %v and:\n%s", err, out)
	}

	delete(env, "OPENAI_MODEL")
	if _, err := play(t.Context(), t, strings.NewReader("hello\n"), false, env); err == nil || !strings.Contains(err.Error(), "OPENAI_MODEL") {
		t.Errorf("without a model's name, got the error %v", err)
	}
}

func TestInterruptMidTurnEndsCleanly(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	env := serveModel(t, func(r *model.Request) model.Reply {
		interrupt()
		<-r.Context().Done()
		return model.Reply{}
	})
	if out, err := play(ctx, t, strings.NewReader("hello\n"), true, env); err != nil || !strings.Contains(out, "you> ") {
		t.Errorf("got the error %v and:\n%s", err, out)
	}
}

// readerFunc lets a test act while the playground waits for input.
type readerFunc func() (int, error)

func (f readerFunc) Read([]byte) (int, error) { return f() }

func TestThePrintedLinkLogsIn(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	status := 0
	logIn := readerFunc(func() (int, error) {
		printed, _ := os.ReadFile(out.Name())
		if link := regexp.MustCompile(`(http://\S+)/#token=(\w+)`).FindStringSubmatch(string(printed)); link != nil {
			resp, err := http.Post(link[1]+"/api/v1/session", "application/json", strings.NewReader(`{"token":"`+link[2]+`"}`))
			if err != nil {
				return 0, err
			}
			resp.Body.Close()
			status = resp.StatusCode
		}
		return 0, io.EOF
	})
	err = playground{daemon: gatewayd, in: logIn, out: out, getenv: func(string) string { return "" }}.run(t.Context())
	if err != nil || status != http.StatusNoContent {
		t.Errorf("logging in gave %d (error: %v)", status, err)
	}
}
