//go:build unix

package workspace

import "golang.org/x/sys/unix"

func diskSpace(path string) (free, total int64, err error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return 0, 0, err
	}
	block := int64(stat.Bsize) //nolint:unconvert // the field's type differs between systems
	return int64(stat.Bavail) * block, int64(stat.Blocks) * block, nil
}
