//go:build !linux

package backup

import "os"

// syncFile waits until a file is on the disk. Only Linux can wait for a whole file system at once.
func syncFile(file *os.File) error { return file.Sync() }

// syncFolder does nothing, because [syncFile] has covered each file.
func syncFolder(string) error { return nil }
