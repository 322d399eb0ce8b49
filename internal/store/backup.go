package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gatewayd/internal/workspace"
)

// BackupOptions say what to back up and where to.
type BackupOptions struct {
	File    string // which must not exist
	DataDir string
	Config  Config
	// Workspaces are the agents' shared folders, by agent. They may lie anywhere, or not exist yet.
	Workspaces map[string]string
}

// BackupReport says what a backup holds.
type BackupReport struct {
	Files int // besides the database
	// Moved gives the name in the archive of each workspace from outside the data directory, by agent.
	Moved map[string]string
	// Warnings name the files that were left out, or changed while they were read.
	Warnings []string
}

// Backup writes a .tar.gz that unpacks into a data directory: a snapshot of the
// database as a SQLite file, the data directory's other files, and the workspaces.
// A daemon may be serving meanwhile. The file appears whole or not at all.
func Backup(ctx context.Context, o BackupOptions) (BackupReport, error) {
	file, err := filepath.Abs(o.File)
	if err != nil {
		return BackupReport{}, err
	}
	if _, err := os.Lstat(file); err == nil {
		return BackupReport{}, errExists(file)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(file), ".gatewayd-backup-")
	if err != nil {
		return BackupReport{}, fmt.Errorf("cannot write beside %s: %w", file, err)
	}
	defer os.RemoveAll(scratch)
	if err := snapshot(ctx, o.DataDir, o.Config, filepath.Join(scratch, sqliteFile)); err != nil {
		return BackupReport{}, err
	}
	draft := filepath.Join(scratch, "draft")
	a, err := createArchive(ctx, draft)
	if err != nil {
		return BackupReport{}, err
	}
	if err := cmp.Or(a.fill(scratch, o), a.close()); err != nil {
		return BackupReport{}, err
	}
	if err = workspace.PublishDraft(draft, file); errors.Is(err, fs.ErrExist) { // it has been made meanwhile
		err = errExists(file)
	}
	return a.report, err
}

func errExists(file string) error {
	return fmt.Errorf("%s exists, and a backup never overwrites: choose another name", file)
}

// fill takes the files after the snapshot, so that those which it refers to are there.
func (a *archive) fill(scratch string, o BackupOptions) error {
	if err := a.addSnapshot(scratch, o.DataDir); err != nil {
		return err
	}
	if err := a.addTree(o.DataDir, ""); err != nil {
		return err
	}
	folder := "shared-workspaces"
	for n := 2; exists(filepath.Join(o.DataDir, folder)); n++ { // left by an earlier restore
		folder = fmt.Sprint("shared-workspaces-", n)
	}
	for _, agent := range slices.Sorted(maps.Keys(o.Workspaces)) {
		if dir := o.Workspaces[agent]; exists(dir) && !inside(dir, o.DataDir) {
			a.report.Moved[agent] = folder + "/" + agent
			if err := a.addTree(dir, a.report.Moved[agent]); err != nil {
				return err
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// inside reports whether path really lies in dir, whatever links lead to either.
func inside(path, dir string) bool {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	relative, err := filepath.Rel(resolve(dir), resolve(path))
	return err == nil && resolve(path) != "" && filepath.IsLocal(relative)
}
