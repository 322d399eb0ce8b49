//go:build unix

package knowledge

import (
	"io/fs"
	"syscall"
)

func identityOf(info fs.FileInfo) folderIdentity {
	stat := info.Sys().(*syscall.Stat_t)
	return folderIdentity{Device: uint64(stat.Dev), Inode: stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}
