// Package workspace holds a conversation's files. It opens a workspace so that no name leads out of it,
// gives every folder and file that the gateway creates there its name, and writes files atomically.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

var (
	errOutside    = errors.New("it is outside the workspace; use a path relative to the workspace")
	errFolder     = errors.New("it is a folder")
	errNotFolder  = errors.New("it is not a folder")
	errNotRegular = errors.New("it is not a regular file")
)

// Dir is an open workspace. No name and no symbolic link leads out of it.
type Dir struct {
	*os.Root
	disk *Disk // nil unless [Disk.Open] opened it
	// owned is nil unless [Dir.Restrict] made this view. Its keys are results of savedEntry.
	owned func() (map[string]bool, error)
}

// Open opens the workspace at an absolute path, and creates it if it is missing. The caller closes it.
func Open(path string) (Dir, error) {
	if path == "" {
		return Dir{}, errors.New("this conversation has no workspace")
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return Dir{}, fmt.Errorf("the workspace cannot be created: %w", err)
	}
	return OpenExisting(path)
}

// OpenExisting is like [Open], but fails with [fs.ErrNotExist] if the folder is missing.
func OpenExisting(path string) (Dir, error) {
	root, err := os.OpenRoot(path)
	return Dir{Root: root}, err
}

// LocalName turns a path as a model writes it into a clean, slash-separated name within the
// workspace. It accepts an absolute path that lies inside the workspace.
func (d Dir) LocalName(path string) (string, error) {
	name := filepath.Clean(path)
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(d.Name(), name) // on failure the name is empty, which is not local
	}
	if !filepath.IsLocal(name) {
		return "", errOutside
	}
	return filepath.ToSlash(name), nil
}

// OpenRegular opens a regular file for reading. It never blocks on a pipe or a device.
func (d Dir) OpenRegular(name string) (*os.File, fs.FileInfo, error) {
	return d.openChecked(name, requireRegular)
}

// ReadDir lists a folder, sorted by name. It never blocks on a pipe or a device.
func (d Dir) ReadDir(name string) ([]fs.DirEntry, error) {
	folder, _, err := d.openChecked(name, requireFolder)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return d.visibleEntries(name, entries)
}

// openChecked checks a file's type before opening it, because merely opening a device can have
// effects, and again afterwards, because another process may have replaced the file in between.
func (d Dir) openChecked(name string, check func(fs.FileInfo) error) (*os.File, fs.FileInfo, error) {
	info, err := d.Stat(name)
	if err != nil {
		return nil, nil, err
	}
	if err := check(info); err != nil {
		return nil, nil, err
	}
	file, err := d.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err = file.Stat()
	if err == nil {
		err = check(info)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func requireRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errFolder
	case !info.Mode().IsRegular():
		return errNotRegular
	}
	return nil
}

func requireFolder(info fs.FileInfo) error {
	if !info.IsDir() {
		return errNotFolder
	}
	return nil
}
