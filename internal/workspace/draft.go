package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// The functions in this file write the daemon's own files, such as keys and backups, which lie outside any
// workspace. Such a file appears whole or not at all, is readable only by its owner, and survives a power cut.

// WriteDraft writes content to a new file beside path, and returns that file's path. If it fails, it leaves no file.
func WriteDraft(path string, content []byte) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".new-*")
	if err != nil {
		return "", err
	}
	if err := writeAndClose(file, writeBytes(content)); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// ReplaceWithDraft moves a draft to path, and replaces any file that is there.
func ReplaceWithDraft(draft, path string) error {
	defer syncParent(path)
	return os.Rename(draft, path)
}

// PublishDraft moves a draft to path. It fails with [fs.ErrExist] if path exists.
func PublishDraft(draft, path string) error {
	defer syncParent(path)
	linkErr := os.Link(draft, path)
	if linkErr == nil {
		return os.Remove(draft)
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(draft, path) // the file system has no hard links
	}
	return linkErr
}

// ReadOrCreate returns the content of the file at path, after creating it with initial if it is missing.
// When several processes race to create it in a shared folder, all of them get what the first one wrote.
func ReadOrCreate(path string, initial []byte) ([]byte, error) {
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	draft, err := WriteDraft(path, initial)
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft)
	if err := PublishDraft(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}

// syncParent flushes the folder that holds path, so that the file's new name survives a power cut.
func syncParent(path string) {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return
	}
	defer folder.Close()
	_ = folder.Sync() // some systems cannot sync a folder
}
