package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// runCommand runs gatewayd in this process.
func runCommand(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = run(t.Context(), append([]string{}, args...), &out, &errs)
	return status, out.String(), errs.String()
}

// chdirToConfig moves the test to an empty directory and writes gatewayd.yaml there.
func chdirToConfig(t *testing.T, text string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("gatewayd.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCommandLine(t *testing.T) {
	chdirToConfig(t, "models: {main: {base_url: 'http://llm.example', name: chat}}")
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"version", exitDone, "gatewayd version " + buildVersion() + "\n"},
		{"--version", exitDone, "gatewayd version " + buildVersion() + "\n"},
		{"--help", exitDone, "check"},
		{"check", exitDone, "gatewayd.yaml is valid.\n  models: main\n  agents: default\n  bots:   (none)"},
		{"", exitUsage, "Usage:"},
		{"chek", exitUsage, "Did you mean"},
		{"check extra", exitUsage, "Usage:"},
		{"check --nope", exitUsage, "unknown flag"},
		{"check --config " + filepath.Join("no", "such.yaml"), exitUsage, "such.yaml: cannot be read"},
	} {
		status, said, silent := runCommand(t, strings.Fields(c.args)...)
		if c.status != exitDone {
			said, silent = silent, said
		}
		if status != c.status || !strings.Contains(said, c.says) || silent != "" {
			t.Errorf("gatewayd %s: got status %d, %q and on the other stream %q; want %d and %q", c.args, status, said, silent, c.status, c.says)
		}
	}
}

func TestAFailedCommandExitsWithOne(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	if status := run(t.Context(), []string{"version"}, closed, io.Discard); status != exitFailed {
		t.Errorf("got status %d, want %d", status, exitFailed)
	}
}

func TestCheckPrintsEffectiveSettings(t *testing.T) {
	chdirToConfig(t, "models: {main: {base_url: 'http://llm.example/', name: chat, api_keys: '${KEY}'}}")
	t.Setenv("KEY", "hunter2")
	_, stdout, stderr := runCommand(t, "check", "--json")
	var got struct {
		Models map[string]struct {
			BaseURL string   `json:"base_url"`
			APIKeys []string `json:"api_keys"`
		}
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err, stderr)
	}
	if m := got.Models["main"]; m.BaseURL != "http://llm.example" || len(m.APIKeys) != 1 || strings.Contains(stdout, "hunter2") {
		t.Errorf("got %s", stdout)
	}
}

func TestCheckReportsEveryFault(t *testing.T) {
	chdirToConfig(t, "models: {main: {base_url: 'http://llm.example'}}\nlog: {levle: info}\n")
	status, stdout, stderr := runCommand(t, "check", "--json")
	const want = `gatewayd: 2 faults in the configuration from gatewayd.yaml:
  gatewayd.yaml:1: models.main.name: is required
      add it under models.main
  gatewayd.yaml:2: log.levle: unknown key
      did you mean level?
`
	if status != exitUsage || stdout != "" || stderr != want {
		t.Errorf("got status %d, stdout %q and stderr:\n%s", status, stdout, stderr)
	}
}
