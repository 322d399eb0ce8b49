package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// RemoveAll deletes name and everything below it, including folders that a
// command has made read-only, as the go command does with its module cache.
func (d Dir) RemoveAll(name string) error {
	if err := d.Root.RemoveAll(name); err == nil {
		return nil
	}
	_ = fs.WalkDir(d.FS(), filepath.ToSlash(name), func(below string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = d.Chmod(below, 0o700) // a failure that matters is reported by the second removal
		}
		return nil
	})
	return d.Root.RemoveAll(name)
}

// Remove deletes a whole workspace, or any other folder that commands could write to, as [Dir.RemoveAll] does.
// A missing folder is not an error.
func Remove(dirPath string) error {
	parent, err := OpenExisting(filepath.Dir(dirPath))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.RemoveAll(filepath.Base(dirPath))
}

// RemoveFiles deletes the named files from the workspace at dirPath, and returns how many it deleted.
// A picture's copy and a document's text go with it. It skips a name that no longer exists or that now leads out of the workspace.
func RemoveFiles(dirPath string, names []string) (int, error) {
	dir, err := OpenExisting(dirPath)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	removed := 0
	for _, name := range names {
		if _, err := dir.Lstat(PictureCopyName(name)); err == nil {
			if err := dir.RemoveAll(PictureCopyName(name)); err != nil {
				return removed, err
			}
		}
		if err := dir.removeExtracted(name); err != nil {
			return removed, err
		}
		if _, err := dir.Lstat(name); err != nil {
			continue
		}
		if err := dir.RemoveAll(name); err != nil {
			return removed, err
		}
		removed++
	}
	return removed, nil
}

// Expire deletes the files that the gateway itself saved in the workspace at dirPath and that were last
// changed before cutoff. It carries on after a failure, and returns the number deleted and the first failure.
func Expire(dirPath string, cutoff time.Time) (int, error) {
	dir, err := OpenExisting(dirPath)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	removed := 0
	var firstErr error
	for folder, generated := range generatedNames {
		entries, _ := dir.ReadDir(folder) // a missing folder, or a link that leads outside, holds none of the gateway's files
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if !generated.MatchString(entry.Name()) || dir.changedSince(name, cutoff) {
				continue
			}
			if err := dir.removeSaved(name); err != nil {
				firstErr = cmp.Or(firstErr, err)
				continue
			}
			removed++
		}
	}
	return removed, firstErr
}

// changedSince reports whether a file, or anything in a folder, has changed since cutoff.
// It looks inside folders because an agent may still be editing the files beside an old attachment.
func (d Dir) changedSince(name string, cutoff time.Time) bool {
	info, err := d.Lstat(name)
	if err != nil || !info.ModTime().Before(cutoff) {
		return true
	}
	if !info.IsDir() {
		return false
	}
	entries, _ := d.ReadDir(name) // if the folder cannot be read, removing it reports the error
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return d.changedSince(path.Join(name, entry.Name()), cutoff)
	})
}
