package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
)

// Snapshot writes the database, as it is at one moment, to a new SQLite file at path. It blocks no writer
// and migrates nothing, so it may run while a daemon of this or an older version is serving.
func Snapshot(ctx context.Context, dataDir string, config Config, path string) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	if config.URL == "" {
		return snapshotSQLite(ctx, dataDir, path)
	}
	server, err := parseURL(config.URL)
	if err != nil {
		return fmt.Errorf("store.url %w", err)
	}
	if err := snapshotPostgres(ctx, withDefaults(server), path); err != nil {
		return fmt.Errorf("read %s: %w", describe(server), err)
	}
	return nil
}

func snapshotSQLite(ctx context.Context, dataDir, path string) error {
	source, err := existingSQLite(dataDir)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", sqliteURL(source, "mode=ro"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO $1`, path); err != nil {
		return fmt.Errorf("take a snapshot of %s: %w", source, err)
	}
	return nil
}

func snapshotPostgres(ctx context.Context, config *pgx.ConnConfig, path string) error {
	server := openSingleSession(config)
	defer server.Close()
	tx, err := server.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it wrote nothing
	if _, err := tx.ExecContext(ctx, `SET LOCAL statement_timeout = 0`); err != nil {
		return err
	}
	source := Queries{ctx: ctx, db: sqlQuerier{tx}}
	migrations, err := appliedMigrations(source)
	if err != nil {
		return err
	}

	file, err := sql.Open("sqlite", sqliteURL(path, "_pragma=synchronous(off)")) // the caller syncs what it makes of the file
	if err != nil {
		return err
	}
	defer file.Close()
	if err := migrate(ctx, file, goose.DialectSQLite3, migrations); err != nil {
		return err
	}
	return exportTables(source, file)
}

// appliedMigrations returns the migrations that give a SQLite file the schema of this PostgreSQL database.
func appliedMigrations(source Queries) ([]*goose.Migration, error) {
	migrations, err := loadMigrations(sqliteSerial)
	if err != nil {
		return nil, err
	}
	version, err := postgresVersion(source)
	if err != nil {
		return nil, err
	}
	if version == 0 {
		return nil, errors.New("no gatewayd has served from it")
	}
	if err := refuseNewer(version, migrations); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(migrations, func(m *goose.Migration) bool { return m.Version > version }), nil
}

func exportTables(source Queries, file *sql.DB) error {
	tx, err := file.BeginTx(source.ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a file that was not committed is thrown away
	tables, err := discoverTables(Queries{ctx: source.ctx, db: sqlQuerier{tx}})
	if err != nil {
		return err
	}
	for _, t := range tables {
		if err := exportTable(source, tx, t); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return tx.Commit()
}

func exportTable(source Queries, tx *sql.Tx, t table) error {
	if err := exportRows(source, tx, t); err != nil {
		return err
	}
	if t.serial != "" {
		if err := exportSequence(source, tx, t); err != nil {
			return err
		}
	}
	_, err := t.verify(source, Queries{ctx: source.ctx, db: sqlQuerier{tx}})
	return err
}

func exportRows(source Queries, tx *sql.Tx, t table) error {
	parameters := t.columnList(func(i int, _ column) string { return fmt.Sprint("$", i+1) })
	insert, err := tx.PrepareContext(source.ctx, `INSERT INTO `+quoted(t.name)+` (`+t.names()+`) VALUES (`+parameters+`)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	rows, err := t.rows(source)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		values, err := t.next(rows)
		if err != nil || values == nil {
			return err
		}
		if _, err := insert.Exec(values...); err != nil {
			return err
		}
	}
}

// exportSequence copies the table's id counter, so that the id of a deleted row is not assigned again.
func exportSequence(source Queries, tx *sql.Tx, t table) error {
	sequence, err := queryOne(source, scanValue[string], `SELECT pg_get_serial_sequence($1, $2)`, quoted(t.name), t.serial)
	if err != nil {
		return err
	}
	last, err := queryOne(source, scanValue[int64], `SELECT CASE WHEN is_called THEN last_value ELSE last_value - 1 END FROM `+sequence)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`DELETE FROM sqlite_sequence WHERE name = $1`, t.name); err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)`, t.name, last)
	return err
}
