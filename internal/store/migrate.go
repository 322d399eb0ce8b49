package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
)

// migrationFiles holds the schema. Never edit a migration that has been released.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// loadMigrations returns the migrations in order. serial is the engine's SQL for an auto-incrementing primary key.
// A line of a migration that begins with {postgres} is a comment on SQLite.
func loadMigrations(serial string) ([]*goose.Migration, error) {
	postgresOnly := "--"
	if serial == postgresSerial {
		postgresOnly = ""
	}
	placeholders := strings.NewReplacer("{serial}", serial, "{postgres}", postgresOnly)
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return nil, err
		}
		source, err := migrationFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		up := func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, placeholders.Replace(string(source)))
			return err
		}
		migrations = append(migrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))
	}
	return migrations, nil
}

// schemaVersion reads the version of a database that has been migrated before.
func schemaVersion(q Queries) (int64, error) {
	return queryOne(q, scanValue[int64], `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename)
}

func latestVersion(migrations []*goose.Migration) int64 { return migrations[len(migrations)-1].Version }

// refuseNewer returns an error if version is later than the last of migrations.
func refuseNewer(version int64, migrations []*goose.Migration) error {
	if known := latestVersion(migrations); version > known {
		return fmt.Errorf("the database was written by a newer gatewayd (schema %d; this one knows %d) and was left untouched: "+
			"run the newer version, or restore a backup", version, known)
	}
	return nil
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, migrations []*goose.Migration) error {
	provider, err := goose.NewProvider(dialect, db, nil, goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
