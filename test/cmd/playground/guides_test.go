package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"gatewayd/test/needs"
)

var (
	// stepBlock matches a block of code that a guide marks as a step in the playground.
	stepBlock = regexp.MustCompile("(?ms)^```(\\w+) playground\n(.*?)^```$")
	inputLine = regexp.MustCompile(`^(?:you|bob)(?: in group)?> (.*)`)
	// outputStart matches the start of each input and each of the bot's messages in a chat.
	outputStart = regexp.MustCompile(`(?m)^(?:you|bob|bot)[\w ()]*> `)
)

// TestGuides follows each guide as a reader would. A yaml block is written to the settings file, an sh block is run,
// and a text block is a chat: its inputs are typed, and the rest must then be shown, with any text in place of "…".
func TestGuides(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()) // for the logs that the playground leaves
	guides, err := filepath.Glob("../../../docs/guides/*.md")
	if err != nil || len(guides) == 0 {
		t.Fatalf("found no guide: %v", err)
	}
	for _, guide := range guides {
		t.Run(filepath.Base(guide), func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile(guide)
			if err != nil {
				t.Fatal(err)
			}
			steps := stepBlock.FindAllStringSubmatch(strings.ReplaceAll(string(page), "/tmp/", t.TempDir()+"/"), -1)
			if len(steps) == 0 {
				t.Fatal("the guide has no step in the playground")
			}
			r := startReader(t)
			for _, step := range steps {
				switch language, text := step[1], step[2]; language {
				case "yaml":
					r.writeSettings(text)
				case "sh":
					r.runShell(text)
				default:
					r.chat(text)
				}
			}
		})
	}
}

// A reader types in a running playground and watches its screen.
type reader struct {
	t        *testing.T
	keyboard io.Writer
	settings string
	address  string
	seen     int // how much was on the screen before the reader's last action

	mu      sync.Mutex
	screen  bytes.Buffer
	written chan struct{}
	ended   chan struct{}
}

func startReader(t *testing.T) *reader {
	in, keyboard := io.Pipe()
	r := &reader{
		t: t, keyboard: keyboard, settings: filepath.Join(t.TempDir(), "playground.yaml"),
		written: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	go func() {
		defer close(r.ended)
		defer in.Close()
		p := playground{daemon: gatewayd, settings: r.settings, in: in, out: r, getenv: func(string) string { return "" }}
		if err := p.run(t.Context()); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		<-r.ended
		t.Log(r.shown())
	})
	r.address = r.await(regexp.MustCompile(`address +(\S+)`))[1]
	return r
}

func (r *reader) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case r.written <- struct{}{}:
	default:
	}
	return r.screen.Write(p)
}

func (r *reader) shown() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.screen.String()
}

// await returns the first match in what has been shown since the reader's last action.
func (r *reader) await(want *regexp.Regexp) []string {
	r.t.Helper()
	timeout := time.After(patience)
	for {
		if match := want.FindStringSubmatch(r.shown()[r.seen:]); match != nil {
			return match
		}
		select {
		case <-r.written:
		case <-r.ended:
			r.t.Fatalf("the playground ended without showing %s", want)
		case <-timeout:
			r.t.Fatalf("the playground did not show %s", want)
		}
	}
}

func (r *reader) writeSettings(text string) {
	r.t.Helper()
	if err := os.WriteFile(r.settings, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) runShell(script string) {
	r.t.Helper()
	if strings.Contains(script, "curl ") {
		needs.Program(r.t, "curl")
	}
	r.seen = len(r.shown())
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", script)
	cmd.Env = append(os.Environ(), "ADDRESS="+r.address, "no_proxy=127.0.0.1")
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// chat types the inputs of a transcript, and expects the rest. Messages in different chats may come in any order.
func (r *reader) chat(transcript string) {
	r.t.Helper()
	for part := range strings.SplitSeq(outputStart.ReplaceAllString(transcript, "\x00$0"), "\x00") {
		part = strings.TrimSuffix(part, "\n")
		if input := inputLine.FindStringSubmatch(part); input != nil {
			r.seen = len(r.shown())
			if _, err := io.WriteString(r.keyboard, input[1]+"\n"); err != nil {
				r.t.Fatal(err)
			}
			r.awaitLines(input[0])
			part = strings.TrimPrefix(part[len(input[0]):], "\n")
		}
		if part != "" {
			r.awaitLines(part)
		}
	}
}

func (r *reader) awaitLines(lines string) {
	r.t.Helper()
	r.await(regexp.MustCompile("(?ms)^" + strings.ReplaceAll(regexp.QuoteMeta(lines), "…", ".*") + "$"))
}
