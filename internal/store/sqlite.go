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
	sqliteReaders = 4
	// sqliteSerial has AUTOINCREMENT so that the id of a deleted row is never given to another.
	sqliteSerial = "INTEGER PRIMARY KEY AUTOINCREMENT"
)

// sqlite is the SQLite engine: one file, with one connection that writes and a pool that reads.
type sqlite struct {
	*committer
	reads   *statementCache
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

	writes, err := s.openPool(path, 1, "_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)"+
		"&_pragma=journal_size_limit(67108864)&_pragma=temp_store(memory)&_pragma=secure_delete(on)")
	if err != nil {
		return err
	}
	if version < latestVersion(migrations) {
		if err := migrate(ctx, writes, goose.DialectSQLite3, migrations); err != nil {
			return err
		}
	}
	conn, err := writes.Conn(ctx)
	if err != nil {
		return err
	}
	writer := &statementCache{prepare: conn.PrepareContext}
	s.committer = startCommitter(writer)
	s.closers = append(s.closers, conn.Close, writer.close, s.stop)

	reads, err := s.openPool(path, sqliteReaders, "_pragma=query_only(true)&_pragma=cache_size(-512)")
	if err != nil {
		return err
	}
	s.reads = &statementCache{prepare: reads.PrepareContext}
	s.closers = append(s.closers, s.reads.close)
	return nil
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

func (s *sqlite) openPool(path string, size int, options string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", sqliteURL(path, options))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	s.closers = append(s.closers, db.Close)
	return db, nil
}

func sqliteURL(path, options string) string {
	u := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: "_pragma=busy_timeout(10000)&" + options}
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
	return schemaVersion(Queries{ctx: ctx, db: db})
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
