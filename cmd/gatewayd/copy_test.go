package main

import (
	"strings"
	"testing"

	"gatewayd/internal/store"
	"gatewayd/test/postgres"
)

func TestCopyCommand(t *testing.T) {
	copyCommand := "copy --to " + postgres.New(t).Database(t)
	chdirToConfig(t, dataConfig)
	expectCommand(t, "copy", exitUsage, "--to is required")
	expectCommand(t, "copy --to mysql://me:hunter2@db.example/x", exitUsage, "--to does not begin with postgres://")
	expectCommand(t, copyCommand, exitFailed, "found no database in data_dir")
	s := holdDataDir(t)
	if err := s.Write(t.Context(), func(tx *store.Tx) error { return tx.PutBlob(1, "a", strings.NewReader("x")) }); err != nil {
		t.Fatal(err)
	}
	expectCommand(t, copyCommand, exitFailed, "another gatewayd is using it")
	s.Close()
	expectCommand(t, copyCommand, exitDone, " 1  blobs\n")
	expectCommand(t, copyCommand, exitFailed, "already has data")
}
