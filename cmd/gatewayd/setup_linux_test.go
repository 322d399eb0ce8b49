package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	accounts "gatewayd/internal/platforms/feishu/registration/registrationtest"
)

// A terminalSetup is one use of setup on a real terminal of 72 columns, too few for the QR code.
type terminalSetup struct {
	t           *testing.T
	person, tty *os.File
	screen      string
	read        int // how much of the screen has been acted on
	ended       chan error
}

func startSetupOnTerminal(t *testing.T, args ...string) *terminalSetup {
	t.Helper()
	s := &terminalSetup{t: t, ended: make(chan error, 1)}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	s.must(err)
	s.person = os.NewFile(uintptr(fd), "ptmx")
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	s.must(err)
	s.must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	s.must(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 72}))
	s.tty, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	s.must(err)
	t.Cleanup(func() { s.person.Close(); s.tty.Close() })

	cmd := newSetupCommand()
	cmd.SilenceUsage = true
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetIn(s.tty)
	cmd.SetOut(s.tty)
	cmd.SetErr(s.tty)
	go func() { s.ended <- cmd.ExecuteContext(t.Context()) }()
	return s
}

func (s *terminalSetup) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v; the screen shows:\n%s", err, s.screen)
	}
}

// on waits for text to appear, and types keys.
func (s *terminalSetup) on(text, keys string) {
	s.t.Helper()
	s.must(s.person.SetReadDeadline(time.Now().Add(time.Minute)))
	for buffer := make([]byte, 4096); !strings.Contains(s.screen[s.read:], text); {
		n, err := s.person.Read(buffer)
		s.must(err)
		s.screen += string(buffer[:n])
	}
	s.read += strings.Index(s.screen[s.read:], text) + len(text)
	_, err := s.person.WriteString(keys)
	s.must(err)
}

func TestSetupOnATerminal(t *testing.T) {
	chdirToFreshMachine(t)
	putFile(t, "gatewayd.yaml", "old")
	modelURL := serveScript(t, capableModel).URL
	server := accounts.Start(t, 600, accounts.Refuse("expired_token"), accounts.Confirm("cli_1", "app-secret", "ou_1", "feishu"))
	s := startSetupOnTerminal(t, "--accounts-url", server.URL, "--domain", "feishu")
	describe := func(url, key, name string) {
		s.on("by number or name", "other\r")
		s.on("Base URL", url+"\r")
		s.on("API key", key+"\r")
		s.on("Model name", name+"\r")
	}
	s.on("Replace it", "y\r")
	s.on("by number or name", "99\r")
	describe("no-url", "", "chat")
	s.on("is not valid", "")
	describe(modelURL, "bad-typed-key", "chat")
	s.on("Keep this model", "\r")
	describe(modelURL, "good-typed-key", "?TEST")
	s.on("1  test-model", "")
	s.on("Model name", "2\r")
	s.on("Model name", "1\r")
	s.on("Time zone", "Mars\r")
	s.on("not a time zone", "shanghai\r")
	s.on("widen it", "")
	s.on("Try again", "y\r")
	s.on("gatewayd serve", "")
	s.must(<-s.ended)

	cfg := writtenConfig(t, "gatewayd.yaml")
	if name := cfg.Models["main"].Name; name != "test-model" || cfg.TimeZone != "Asia/Shanghai" {
		t.Errorf("the model is %q, and the zone %q", name, cfg.TimeZone)
	}
	if cfg.Models["main"].APIKeys[0] != "good-typed-key" || cfg.Bots["main"].Feishu.AppSecret != "app-secret" || strings.Contains(s.screen, "typed-key") {
		t.Errorf("got %+v and the screen:\n%s", cfg, s.screen)
	}
}

func TestSetupAsksNothingOfAScriptOnATerminal(t *testing.T) {
	chdirToFreshMachine(t)
	t.Setenv("FEISHU_APP_SECRET", "app-secret")
	t.Setenv("DEEPSEEK_API_KEY", "key")
	s := startSetupOnTerminal(t, "--provider", "deepseek", "--model", "chat", "--skip-model-check", "--app-id", "cli_1", "--admin", "ou_1")
	s.on("gatewayd serve", "")
	s.must(<-s.ended)
}

func TestSetupReplacesNothingOnEnter(t *testing.T) {
	chdirToFreshMachine(t)
	putFile(t, "gatewayd.yaml", "old")
	s := startSetupOnTerminal(t)
	s.on("Replace it", "\r")
	if err := <-s.ended; !errors.Is(err, errSetupCancelled) {
		t.Errorf("got %v", err)
	}
}

func TestCtrlCAtASecretRestoresTheEcho(t *testing.T) {
	chdirToFreshMachine(t)
	s := startSetupOnTerminal(t, "--app-id", "cli_1")
	s.on("App secret", "half\x03")
	ended := <-s.ended
	state, err := unix.IoctlGetTermios(int(s.tty.Fd()), unix.TCGETS)
	s.must(err)
	if !errors.Is(ended, errSetupCancelled) || state.Lflag&unix.ECHO == 0 || filesHere(t) != nil {
		t.Errorf("got %v, the flags %#x and the files %v", ended, state.Lflag, filesHere(t))
	}
}
