package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// maxClockLead is how far this machine's clock may be ahead of the database's, without a held lock being taken for an expired one.
const maxClockLead = 10 * time.Minute

// MayHoldLock reports whether a running daemon may be doing the work that the named lock guards. On PostgreSQL
// that is so while the lock is held, and on SQLite while any daemon has the database. It changes nothing.
func MayHoldLock(ctx context.Context, dataDir string, config Config, name string) (bool, error) {
	if config.URL == "" {
		return isSQLiteInUse(dataDir)
	}
	db, err := Inspect(ctx, dataDir, config)
	if err != nil {
		return false, err
	}
	defer db.Close()
	if db.Schema == 0 {
		return false, nil
	}
	return queryOne(db.Queries, scanValue[bool], `SELECT count(*) > 0 FROM locks WHERE name = $1 AND due_at > $2`,
		name, millis(time.Now().Add(-maxClockLead)))
}

func isSQLiteInUse(dataDir string) (bool, error) {
	lock := flock.New(filepath.Join(dataDir, SQLiteFile+".lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, err
}
