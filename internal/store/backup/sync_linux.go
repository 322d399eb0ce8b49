package backup

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncFile does nothing, because [syncFolder] covers the file. One wait for the disk for each of
// a hundred thousand files would add minutes to a restore.
func syncFile(*os.File) error { return nil }

// syncFolder waits until all that was written under dir is on the disk.
func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd())))
}
