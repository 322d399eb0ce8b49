package main

import (
	"os"
	"strings"
	"testing"

	"gatewayd/internal/store"
)

const dataConfig = "models: {main: {base_url: 'http://llm.example', name: chat}}\nagents: {default: {workspace: shared}}"

// holdDataDir opens ./data as a daemon would.
func holdDataDir(t *testing.T) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), "data", store.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func expectCommand(t *testing.T, args string, status int, says string) {
	t.Helper()
	got, stdout, stderr := runCommand(t, strings.Fields(args)...)
	if got != status || !strings.Contains(stdout+stderr, says) || strings.Contains(stdout+stderr, "hunter2") {
		t.Errorf("gatewayd %s: got status %d, %q and %q; want %d and %q", args, got, stdout, stderr, status, says)
	}
}

func TestBackupCommand(t *testing.T) {
	chdirToConfig(t, dataConfig)
	expectCommand(t, "backup", exitUsage, "Usage:")
	expectCommand(t, "backup b.tar.gz", exitFailed, "found no database in data_dir")
	holdDataDir(t)
	if err := os.Mkdir("shared", 0o700); err != nil {
		t.Fatal(err)
	}
	expectCommand(t, "backup b.tar.gz", exitDone, "move shared-workspaces/default to shared")
	expectCommand(t, "backup b.tar.gz", exitFailed, "never overwrites")
	expectCommand(t, "backup no/b.tar.gz", exitFailed, "cannot write beside")
	expectCommand(t, "backup -", exitDone, "Wrote to standard output")
	expectCommand(t, "restore b.tar.gz", exitFailed, "another gatewayd is using it")

	t.Setenv("GATEWAYD_DATA_DIR", "restored")
	expectCommand(t, "restore b.tar.gz", exitDone, "move each folder in restored/shared-workspaces")
	expectCommand(t, "restore b.tar.gz", exitFailed, "add --replace")
	expectCommand(t, "restore --replace b.tar.gz", exitDone, "The earlier data is in restored/")
}
