package backup

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"gatewayd/internal/store"
	"gatewayd/test/needs"
)

func TestBackupByRootRestoresToTheDaemonsUser(t *testing.T) {
	needs.Root(t)
	const daemon = 4242
	_, o := openWithOptions(t)
	check(t, os.Chown(o.DataDir, daemon, daemon))
	dir, _ := backUpAndUnpack(t, o)
	info, err := os.Stat(filepath.Join(dir, store.SQLiteFile))
	check(t, err)
	if info.Sys().(*syscall.Stat_t).Uid != daemon {
		t.Errorf("the restored database belongs to the user %d", info.Sys().(*syscall.Stat_t).Uid)
	}
}
