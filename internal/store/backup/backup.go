// Package backup writes the archive of `gatewayd backup`: a snapshot of the database,
// the rest of the data directory, and the workspaces.
package backup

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

	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

// Options say what to back up and where to.
type Options struct {
	File    string // the archive to create, which must not exist
	DataDir string
	Config  store.Config
	// Workspaces are the agents' shared folders, by agent. They may be anywhere, and need not exist yet.
	Workspaces map[string]string
}

// Report says what a backup holds.
type Report struct {
	Files int // how many files it holds besides the database
	// Moved gives, by agent, the path in the archive of each workspace that lies outside the data directory.
	Moved map[string]string
	// Warnings name the files that were left out, or changed while they were read.
	Warnings []string
}

// Create writes a .tar.gz that unpacks into a data directory. The database is in it as a SQLite file, whichever
// engine it came from. A daemon may be serving meanwhile. The archive appears complete or not at all.
func Create(ctx context.Context, o Options) (Report, error) {
	file, err := filepath.Abs(o.File)
	if err != nil {
		return Report{}, err
	}
	if _, err := os.Lstat(file); err == nil {
		return Report{}, existsError(file)
	}
	tempDir, err := os.MkdirTemp(filepath.Dir(file), ".gatewayd-backup-")
	if err != nil {
		return Report{}, fmt.Errorf("cannot write beside %s: %w", file, err)
	}
	defer os.RemoveAll(tempDir)
	if err := store.Snapshot(ctx, o.DataDir, o.Config, filepath.Join(tempDir, store.SQLiteFile)); err != nil {
		return Report{}, err
	}
	draft := filepath.Join(tempDir, "draft")
	a, err := createArchive(ctx, draft)
	if err != nil {
		return Report{}, err
	}
	fillErr := a.fill(tempDir, o)
	closeErr := a.close()
	if err := cmp.Or(fillErr, closeErr); err != nil {
		return Report{}, err
	}
	err = workspace.PublishDraft(draft, file)
	if errors.Is(err, fs.ErrExist) { // the file was created in the meantime
		err = existsError(file)
	}
	return a.report, err
}

func existsError(file string) error {
	return fmt.Errorf("%s exists, and a backup never overwrites: choose another name", file)
}

// fill adds the snapshot and then the files. Files are read after the snapshot was taken, so every file that it refers to exists.
func (a *archive) fill(tempDir string, o Options) error {
	if err := a.addSnapshot(tempDir, o.DataDir); err != nil {
		return err
	}
	if cache, err := os.Stat(workspace.CachePath(o.DataDir)); err == nil {
		a.excluded = append(a.excluded, cache)
	}
	if err := a.addTree(o.DataDir, ""); err != nil {
		return err
	}
	folder := "shared-workspaces"
	for n := 2; exists(filepath.Join(o.DataDir, folder)); n++ { // an earlier restore may have left one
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

// inside reports whether path is within dir, after resolving symbolic links in both.
func inside(path, dir string) bool {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	relative, err := filepath.Rel(resolve(dir), resolve(path))
	return err == nil && resolve(path) != "" && filepath.IsLocal(relative)
}
