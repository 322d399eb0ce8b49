package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gatewayd/internal/workspace"
)

// prepareOutput checks that the output file can be written and, if it exists, that the person wants it replaced.
func (w *wizard) prepareOutput() error {
	if w.output == "" {
		return usageError{errors.New("--output needs a file name")}
	}
	if _, err := os.Lstat(w.output); err == nil {
		if err := w.confirmReplace(); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--output: %w", err)
	}
	err := os.MkdirAll(filepath.Dir(w.output), 0o755)
	if err == nil {
		err = tryWriting(filepath.Dir(followLinks(w.output)))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written; choose another --output: %w", w.output, err)
	}
	return nil
}

func (w *wizard) confirmReplace() error {
	if info, err := os.Stat(w.output); err == nil && !info.Mode().IsRegular() {
		return usageError{fmt.Errorf("--output: %s is not a regular file", w.output)}
	}
	if w.force {
		return nil
	}
	if w.prompt == nil {
		return usageError{fmt.Errorf("%s exists: give --force to replace it, or another --output", w.output)}
	}
	confirmed, err := w.prompt.confirm(w.output + " exists. Replace it, and the secrets in it?")
	if err != nil {
		return err
	}
	if !confirmed {
		return errSetupCancelled
	}
	w.force = true
	return nil
}

// tryWriting writes a file in dir and removes it.
func tryWriting(dir string) error {
	name, err := workspace.WriteDraft(filepath.Join(dir, ".gatewayd-probe"), []byte("probe"))
	if err != nil {
		return err
	}
	return os.Remove(name)
}

// saveSecretFile writes path atomically, with mode 0600. If the content was written but
// cannot be given that name, it is kept under another, which the error gives.
func saveSecretFile(path string, content []byte, replace bool) error {
	path = followLinks(path)
	temp, err := workspace.WriteDraft(path, content)
	if err != nil {
		return err
	}
	move := workspace.PublishDraft
	if replace {
		move = workspace.ReplaceWithDraft
	}
	if err := move(temp, path); err != nil {
		return fmt.Errorf("it is kept as %s instead: %w", temp, err)
	}
	return nil
}

// followLinks returns the file that path leads to, or path if there is none.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
