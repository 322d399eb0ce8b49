package backup

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A draft is the temporary folder of a backup or a restore. Its name begins with one of these.
const (
	backupDraft  = ownPrefix + "backup-"
	restoreDraft = ownPrefix + "restore-"
)

// longestBackup is the age from which a backup's draft counts as abandoned. Backups take no lock, so only its age can tell.
const longestBackup = 24 * time.Hour

// removeDrafts deletes the drafts of one kind in dir that are at least minAge old. A command that was killed leaves its
// draft behind, with a copy of the database that retention and erasure do not reach. One that cannot be deleted stays.
func removeDrafts(dir, kind string, minAge time.Duration) {
	entries, _ := os.ReadDir(dir) // the caller is about to write there, and reports what is wrong with dir
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), kind) {
			continue
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) >= minAge {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
