package workspace

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// How many saved tool results and downloads are kept for one conversation, and in a workspace that conversations share.
const (
	maxOutputs       = 64
	maxSharedOutputs = 10_000
)

// Save opens the workspace at dirPath and writes one file in it, as [Dir.Replace] does.
func (d *Disk) Save(dirPath, name string, content []byte) error {
	dir, err := d.Open(dirPath)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Replace(name, content)
}

// SaveOutput saves a tool result that is too long to show, and returns the file's name.
// It removes the conversation's oldest ones to stay within maxOutputs.
func (d Dir) SaveOutput(content []byte) (string, error) {
	d.makeRoomForOutput()
	name := contentName(outputsFolder, content, "txt")
	return name, d.unrestricted().Replace(name, content)
}

// SaveDownload is like [Dir.SaveOutput], for content that is too large to hold in memory. The extension has no dot.
func (d Dir) SaveDownload(content io.Reader, extension string) (string, error) {
	d.makeRoomForOutput()
	d = d.unrestricted()
	hash := sha256.New()
	draft := path.Join(outputsFolder, draftPrefix+rand.Text())
	err := d.ReplaceFunc(draft, func(w io.Writer) error {
		_, err := io.Copy(w, io.TeeReader(content, hash))
		return err
	})
	if err != nil {
		return "", err
	}
	name := path.Join(outputsFolder, hex.EncodeToString(hash.Sum(nil)[:contentHashBytes])+"."+extension)
	if err := d.Rename(draft, name); err != nil {
		return "", errors.Join(err, d.Remove(draft))
	}
	return name, nil
}

// makeRoomForOutput counts only a restricted view's own outputs towards maxOutputs, so that a busy conversation removes no other's.
func (d Dir) makeRoomForOutput() {
	d.removeOldest(outputsFolder, maxOutputs-1)
	d.unrestricted().removeOldest(outputsFolder, maxSharedOutputs-1)
}

// removeOldest removes all but the newest keep files of a folder. It ignores failures, which only cost disk space.
func (d Dir) removeOldest(folder string, keep int) {
	entries, _ := d.ReadDir(folder)
	if len(entries) <= keep {
		return
	}
	modified := make(map[string]time.Time, len(entries))
	for _, entry := range entries {
		if info, err := d.Lstat(path.Join(folder, entry.Name())); err == nil {
			modified[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return modified[b.Name()].Compare(modified[a.Name()]) })
	for _, entry := range entries[keep:] {
		_ = d.unrestricted().removeSaved(path.Join(folder, entry.Name()))
	}
}

// Replace writes a file atomically, and creates the folders above it. Even after a crash, a reader sees the
// old content or the new, never a part. An existing file keeps its permissions, and a symbolic link is refused.
func (d Dir) Replace(name string, content []byte) error {
	return d.ReplaceFunc(name, writeBytes(content))
}

// ReplaceFunc is like [Dir.Replace], for content that write produces. If write fails, the file stays as it was.
// If a limit of the disk refused some of the content, the error is a [*FullError], whatever write returned.
func (d Dir) ReplaceFunc(name string, write func(io.Writer) error) error {
	if err := d.checkWritable(name); err != nil {
		return err
	}
	if d.disk == nil {
		return d.replace(name, write)
	}
	var replaced int64
	if info, err := d.Lstat(name); err == nil {
		replaced = max(info.Size(), blockBytes)
	}
	limited := d.disk.newWriter(d.Name(), replaced)
	err := d.replace(name, func(w io.Writer) error {
		limited.out = w
		writeErr := write(limited)
		return cmp.Or(limited.refusal, writeErr)
	})
	limited.settle(err == nil)
	return err
}

func (d Dir) replace(name string, write func(io.Writer) error) error {
	mode := fs.FileMode(0o600)
	if info, err := d.Lstat(name); err == nil {
		if err := requireRegular(info); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	folder := filepath.Dir(name)
	if err := d.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft := filepath.Join(folder, draftPrefix+rand.Text())
	file, err := d.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = writeAndClose(file, func(w io.Writer) error {
		if err := write(w); err != nil {
			return err
		}
		return file.Chmod(mode)
	})
	if err == nil {
		err = d.Rename(draft, name)
	}
	if err != nil {
		return errors.Join(err, d.Remove(draft))
	}
	return nil
}

func writeBytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// writeAndClose fills a file and flushes it to the disk. It closes the file even if that fails.
func writeAndClose(file *os.File, write func(io.Writer) error) error {
	err := write(file)
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
