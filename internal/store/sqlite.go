package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	sqlitedriver "modernc.org/sqlite"

	"gatewayd/internal/store/sqliteconn"
)

// SQLiteFile is the name of the SQLite database in the data directory.
const SQLiteFile = "gatewayd.db"

// LockFile is the name of the file that [LockDataDir] locks.
const LockFile = SQLiteFile + ".lock"

// IsSQLiteFile reports whether name is that of the SQLite database, or of one of its journal and lock files.
func IsSQLiteFile(name string) bool {
	suffix, ok := strings.CutPrefix(name, SQLiteFile)
	return ok && slices.Contains([]string{"", "-wal", "-shm", "-journal", ".lock"}, suffix)
}

const (
	// busyTimeout is the pragma for how long a connection waits for another one's lock.
	busyTimeout = "busy_timeout = 10000"
	// sqliteSerial has AUTOINCREMENT so that the id of a deleted row is never given to another.
	sqliteSerial = "INTEGER PRIMARY KEY AUTOINCREMENT"
)

// writerPragmas configure a connection that writes.
var writerPragmas = []string{
	busyTimeout,
	"journal_mode = wal",
	"synchronous = full",
	"journal_size_limit = 67108864",
	"temp_store = memory",
	"secure_delete = on",
}

// sqlite is the SQLite engine: one file, with one connection that writes and a pool that reads.
type sqlite struct {
	*committer
	reads   *readerPool
	closers []func() error // in order of opening
}

func openSQLite(ctx context.Context, dir string) (*sqlite, error) {
	path, err := filepath.Abs(filepath.Join(dir, SQLiteFile))
	if err != nil {
		return nil, err
	}
	// Unlike fsync, fdatasync does not wait for the file's timestamps, so a commit is quicker and just as durable.
	// The only error says that this system has no such call, and then SQLite keeps to fsync.
	_, _ = sqlitedriver.Fdatasync(true)
	s := &sqlite{}
	if err := s.open(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.close())
	}
	return s, nil
}

func (s *sqlite) open(ctx context.Context, path string) error {
	if err := s.lock(path); err != nil {
		return err
	}
	migrations, err := loadMigrations(sqliteSerial)
	if err != nil {
		return err
	}
	version, err := sqliteVersion(ctx, path)
	if err != nil {
		return err
	}
	if err := refuseNewer(version, migrations); err != nil {
		return err
	}

	if version < latestVersion(migrations) {
		if err := migrateSQLite(ctx, path, migrations); err != nil {
			return err
		}
	}

	conn, err := sqliteconn.Open(path, writerPragmas...)
	if err != nil {
		return err
	}
	s.committer = startCommitter(sqliteWriter{conn})
	s.reads = newReaderPool(path)
	s.closers = append(s.closers, conn.Close, s.stop, s.reads.close)
	return nil
}

// migrateSQLite opens a connection of its own, because goose needs one of database/sql.
func migrateSQLite(ctx context.Context, path string, migrations []*goose.Migration) error {
	options := url.Values{"_txlock": {"immediate"}, "_pragma": writerPragmas}
	db, err := sql.Open("sqlite", sqliteURL(path, options.Encode()))
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	err = migrate(ctx, db, goose.DialectSQLite3, migrations)
	return errors.Join(err, db.Close())
}

// LockDataDir reserves a data directory for this process. It fails if a daemon is serving from the SQLite database there.
func LockDataDir(dir string) (unlock func() error, err error) {
	lock := flock.New(filepath.Join(dir, LockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errors.New("another gatewayd is using it: stop that one, or give this one its own data_dir")
	}
	return lock.Close, nil
}

// lock reserves the data directory for this process, and creates the database file if it is missing.
func (s *sqlite) lock(path string) error {
	unlock, err := LockDataDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, unlock)
	// SQLite would create the file readable by everyone. Its journals get the same mode as the file.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func sqliteURL(path, options string) string {
	u := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: "_pragma=" + url.QueryEscape(busyTimeout) + "&" + options}
	return u.String()
}

// existingSQLite returns the absolute path of the database in dataDir, or an error if there is none.
func existingSQLite(dataDir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dataDir, SQLiteFile))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("found no database in data_dir: %w", err)
	}
	return path, nil
}

// sqliteVersion reads the schema's version through a connection that cannot change the file.
func sqliteVersion(ctx context.Context, path string) (int64, error) {
	db, err := sql.Open("sqlite", sqliteURL(path, "mode=ro"))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var migrated bool
	err = db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM sqlite_schema WHERE name = $1`, goose.DefaultTablename).Scan(&migrated)
	if err != nil || !migrated {
		return 0, err
	}
	return schemaVersion(Queries{ctx: ctx, db: sqlQuerier{db}})
}

func (s *sqlite) reader() querier { return s.reads }

func (s *sqlite) now() time.Time { return time.Now() }

// serialize does nothing, because SQLite runs one write at a time.
func (s *sqlite) serialize(context.Context, querier, string) error { return nil }

// broadcast does nothing, because only one process uses the file.
func (s *sqlite) broadcast(context.Context, querier, []Notice) error { return nil }

func (s *sqlite) ping(ctx context.Context) error {
	_, err := queryOne(Queries{ctx: ctx, db: s.reads}, scanValue[int], `SELECT count(*) FROM probe`)
	return err
}

func (s *sqlite) releaseMemory(ctx context.Context) error {
	if err := s.reads.closeSpares(); err != nil {
		return err
	}
	return s.transact(ctx, func(ctx context.Context, writer querier) error {
		_, err := writer.exec(ctx, `PRAGMA shrink_memory`)
		return err
	})
}

func (s *sqlite) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

// PurgeDeleted removes deleted data from the database's files, and reports whether it could.
// SQLite zeroes what it deletes, but its write-ahead log keeps the old pages while a reader, such as
// a backup, needs them. On PostgreSQL, whose files only the server can change, it reports false.
func (s *Store) PurgeDeleted(ctx context.Context) (done bool, err error) {
	if _, ok := s.engine.(*sqlite); !ok {
		return false, nil
	}
	path, err := queryOne(s.Read(ctx), scanValue[string], `SELECT file FROM pragma_database_list WHERE name = 'main'`)
	if err != nil {
		return false, err
	}
	db, err := sql.Open("sqlite", sqliteURL(path, "mode=rw"))
	if err != nil {
		return false, err
	}
	defer db.Close()
	// The timeout is short because writers are blocked while the checkpoint waits for readers.
	var busy, logged, moved int
	err = db.QueryRowContext(ctx, `PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &moved)
	return err == nil && busy == 0, err
}
