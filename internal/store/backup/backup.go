// Package backup writes and restores the archive of `gatewayd backup`: a snapshot of the database,
// the rest of the data directory, and the workspaces.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

const (
	// ownPrefix begins the names of the folders that a backup or a restore makes for itself. No backup includes them.
	ownPrefix = ".gatewayd-"
	// sharedWorkspaces is the archive's folder for the workspaces that lie outside the data directory.
	sharedWorkspaces = "shared-workspaces"
)

// Options say what to back up and where to.
type Options struct {
	File    string // the archive that [Create] makes, which must not exist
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
	removeDrafts(filepath.Dir(file), backupDraft, longestBackup)
	tempDir, err := os.MkdirTemp(filepath.Dir(file), backupDraft)
	if err != nil {
		return Report{}, fmt.Errorf("cannot write beside %s: %w", file, err)
	}
	defer os.RemoveAll(tempDir)
	draft, err := os.OpenFile(filepath.Join(tempDir, "draft"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Report{}, err
	}
	defer draft.Close()
	report, err := write(ctx, o, tempDir, draft)
	if err != nil {
		return Report{}, err
	}
	if err := draft.Sync(); err != nil {
		return Report{}, err
	}
	if err := draft.Close(); err != nil {
		return Report{}, err
	}
	err = workspace.PublishDraft(draft.Name(), file)
	if errors.Is(err, fs.ErrExist) { // the file was created in the meantime
		err = existsError(file)
	}
	return report, err
}

// Stream is [Create] for a writer. The snapshot waits in the data directory, which in a
// container is the only place with room for it. After an error, what has been written does not unpack.
func Stream(ctx context.Context, o Options, out io.Writer) (Report, error) {
	parent := o.DataDir
	if !exists(parent) { // a replica may have no data directory yet
		parent = os.TempDir()
	}
	removeDrafts(parent, backupDraft, longestBackup)
	tempDir, err := os.MkdirTemp(parent, backupDraft)
	if err != nil {
		return Report{}, fmt.Errorf("no place for the snapshot of the database: %w", err)
	}
	defer os.RemoveAll(tempDir)
	return write(ctx, o, tempDir, out)
}

// write takes a snapshot in tempDir, and writes the archive. It ends the archive only if that is complete.
func write(ctx context.Context, o Options, tempDir string, out io.Writer) (Report, error) {
	if err := store.Snapshot(ctx, o.DataDir, o.Config, filepath.Join(tempDir, store.SQLiteFile)); err != nil {
		return Report{}, err
	}
	a := newArchive(ctx, out)
	if err := a.fill(tempDir, o); err != nil {
		return Report{}, err
	}
	return a.report, a.close()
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
	folder := sharedWorkspaces
	for n := 2; exists(filepath.Join(o.DataDir, folder)); n++ { // an earlier restore may have left one
		folder = fmt.Sprint(sharedWorkspaces, "-", n)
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
