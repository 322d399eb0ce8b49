//go:build !linux

package documents

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func childAttributes() *syscall.SysProcAttr { return nil }

// confine does nothing on this system. A child is bounded only by its timeout and by the checks of its file's header.
func confine(int64) error { return nil }
