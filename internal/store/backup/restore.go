package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"gatewayd/internal/store"
)

// RestoreOptions say which archive to restore and where to.
type RestoreOptions struct {
	Archive io.Reader
	DataDir string
	// Config names the database. A PostgreSQL database must be empty.
	Config store.Config
	// Replace allows a data directory that is not empty. What it holds is moved into a folder inside it.
	Replace bool
}

// Restored says what a restore has done.
type Restored struct {
	// Replaced is the folder that holds what the data directory held before, or "".
	Replaced string
	// Workspaces lists the folders in the data directory that hold shared workspaces, each named after its agent.
	Workspaces []string
}

// ErrNotEmpty means that a restore would have to replace data.
var ErrNotEmpty = errors.New("data_dir is not empty")

// Restore makes an archive the contents of a data directory and its database. No daemon may be serving from either.
// It unpacks and checks the whole archive first, so one that is damaged changes nothing.
func Restore(ctx context.Context, o RestoreOptions) (Restored, error) {
	if err := os.MkdirAll(o.DataDir, 0o700); err != nil {
		return Restored{}, err
	}
	unlock, err := store.LockDataDir(o.DataDir)
	if err != nil {
		return Restored{}, fmt.Errorf("cannot restore into %s: %w", o.DataDir, err)
	}
	defer unlock() //nolint:errcheck // the lock also ends with the process
	existing, err := dataNames(o.DataDir)
	if err != nil {
		return Restored{}, err
	}
	if len(existing) > 0 && !o.Replace {
		return Restored{}, fmt.Errorf("%w: %s holds %s", ErrNotEmpty, o.DataDir, existing[0])
	}

	removeDrafts(o.DataDir, restoreDraft, 0) // the lock shows that no other restore is running
	draft, err := os.MkdirTemp(o.DataDir, restoreDraft)
	if err != nil {
		return Restored{}, err
	}
	defer os.RemoveAll(draft)
	if err := unpack(ctx, o.Archive, draft); err != nil {
		return Restored{}, fmt.Errorf("cannot unpack the archive: %w", err)
	}
	if err := syncFolder(draft); err != nil {
		return Restored{}, fmt.Errorf("cannot unpack the archive: %w", err)
	}
	if err := checkDatabase(ctx, draft); err != nil {
		return Restored{}, fmt.Errorf("the archive's database cannot be used: %w", err)
	}
	if o.Config.URL == "" {
		return install(draft, o.DataDir, existing)
	}
	if err := moveToPostgres(ctx, draft, o.Config.URL); err != nil {
		return Restored{}, err
	}
	restored, err := install(draft, o.DataDir, existing)
	if err != nil {
		return Restored{}, fmt.Errorf("%w; PostgreSQL already has the rows, so empty that database before you try again", err)
	}
	return restored, nil
}

// dataNames lists what a data directory holds, apart from its lock and what a backup, a restore or the file system put there.
func dataNames(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if name != store.LockFile && name != "lost+found" && !strings.HasPrefix(name, ownPrefix) {
			names = append(names, name)
		}
	}
	return names, err
}

// unpack writes an archive's files under dir. No name or link in the archive can lead a write outside it.
func unpack(ctx context.Context, archive io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("it is not a .tar.gz: %w", err)
	}
	files := tar.NewReader(unzipped)
	for ctx.Err() == nil {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, unzipped) // gzip verifies its checksum only at the very end
			return err
		}
		if err != nil {
			return err
		}
		if err := unpackEntry(root, header, files); err != nil {
			return fmt.Errorf("%q: %w", header.Name, err)
		}
	}
	return ctx.Err()
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	mode := header.FileInfo().Mode().Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, mode|0o700) // its files must still be written
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeReg:
		if err := writeFile(root, name, mode, content); err != nil {
			return err
		}
		return root.Chtimes(name, header.ModTime, header.ModTime) // retention goes by a file's age
	}
	return errors.New("it is not a file, folder or link")
}

func writeFile(root *os.Root, name string, mode os.FileMode, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	if err := syncFile(file); err != nil {
		return err
	}
	return file.Close()
}

func checkDatabase(ctx context.Context, dir string) error {
	if !exists(filepath.Join(dir, store.SQLiteFile)) {
		return errors.New("there is none, so this is not an archive of `gatewayd backup`")
	}
	db, err := store.Inspect(ctx, dir, store.Config{})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.CheckFile()
}

// moveToPostgres copies the SQLite database in dir to an empty PostgreSQL database, and removes its files.
func moveToPostgres(ctx context.Context, dir, url string) error {
	if _, err := store.Copy(ctx, dir, url); err != nil {
		return err
	}
	names, err := dataNames(dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !store.IsSQLiteFile(name) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
