package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// An Inspection is a database opened for reading only. It takes no lock and migrates
// nothing, so it may be used while a daemon of this or an older version is serving.
type Inspection struct {
	Queries
	// Schema is the database's version. It is zero if no daemon has used the database yet.
	Schema int64
	// Latest is the version to which this gatewayd would migrate it.
	Latest int64
	pool   *sql.DB
}

// Inspect opens a database for queries under ctx. It refuses one that [Open] would refuse. The caller closes it.
func Inspect(ctx context.Context, dataDir string, config Config) (*Inspection, error) {
	migrations, err := loadMigrations(sqliteSerial)
	if err != nil {
		return nil, err
	}
	i := &Inspection{Queries: Queries{ctx: ctx}, Latest: latestVersion(migrations)}
	if config.URL == "" {
		err = i.openSQLite(dataDir)
	} else {
		err = i.openPostgres(config.URL)
	}
	if err == nil {
		err = refuseNewer(i.Schema, migrations)
	}
	if err != nil {
		return nil, errors.Join(err, i.Close())
	}
	return i, nil
}

func (i *Inspection) openSQLite(dataDir string) error {
	path, err := existingSQLite(dataDir)
	if err != nil {
		return err
	}
	i.Schema, err = sqliteVersion(i.ctx, path)
	if err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	i.pool, err = sql.Open("sqlite", sqliteURL(path, "mode=ro"))
	i.db = sqlQuerier{i.pool}
	return err
}

func (i *Inspection) openPostgres(url string) error {
	config, err := parseURL(url)
	if err != nil {
		return fmt.Errorf("store.url %w", err)
	}
	i.pool = openSingleSession(primaryOnly(config))
	i.db = postgresQuerier{i.pool}
	if err := i.checkPostgres(); err != nil {
		return fmt.Errorf("open %s: %w", describe(config), err)
	}
	return nil
}

func (i *Inspection) checkPostgres() (err error) {
	if err := checkServer(i.ctx, i.pool); err != nil {
		return err
	}
	i.Schema, err = postgresVersion(i.Queries)
	if err != nil || i.Schema > 0 {
		return err
	}
	mayCreate, err := queryOne(i.Queries, scanValue[bool], `SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), FALSE)`)
	if err == nil && !mayCreate {
		err = errors.New("it is empty, and this role may not create tables there: make the role the database's owner")
	}
	return err
}

// Close closes the database.
func (i *Inspection) Close() error {
	if i.pool == nil {
		return nil
	}
	return i.pool.Close()
}
