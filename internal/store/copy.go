package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Copy copies the SQLite database in dataDir, which must not be in use, into the PostgreSQL
// database at url, which must hold no data. It copies every row with its id, or nothing.
func Copy(ctx context.Context, dataDir, url string) (counts []TableCount, err error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("the URL %w", err)
	}
	if _, err := existingSQLite(dataDir); err != nil {
		return nil, err
	}
	from, err := openSQLite(ctx, dataDir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, from.close()) }()
	source := Queries{ctx: ctx, db: from.reader()}
	tables, err := discoverTables(source)
	if err != nil {
		return nil, err
	}
	counts, err = copyTables(source, tables, primaryOnly(config))
	if err != nil {
		return nil, fmt.Errorf("copy to %s: %w", describe(config), err)
	}
	return counts, nil
}

func copyTables(source Queries, tables []table, config *pgx.ConnConfig) ([]TableCount, error) {
	ctx := source.ctx
	db := openSingleSession(config)
	defer db.Close()
	// Check before migrating, so that another installation's database is left exactly as it was.
	if err := requireEmpty(Queries{ctx: ctx, db: sqlQuerier{db}}, tables); err != nil {
		return nil, err
	}
	if err := migratePostgres(ctx, config); err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	im := importer{conn: conn, source: source, target: Queries{ctx: ctx, db: sqlQuerier{conn}}}
	return im.run(tables)
}

// requireEmpty returns an error if any of tables has a row in target.
func requireEmpty(target Queries, tables []table) error {
	for _, t := range tables {
		exists, err := postgresHasTable(target, t.name)
		if err != nil {
			return err
		}
		if !exists {
			continue
		}
		hasRows, err := queryOne(target, scanValue[bool], `SELECT EXISTS (SELECT FROM `+quoted(t.name)+`)`)
		if err != nil {
			return err
		}
		if hasRows {
			return fmt.Errorf("it already has data, in the table %s: copy to an empty database", t.name)
		}
	}
	return nil
}

// An importer fills a PostgreSQL database in one transaction. Closing conn before the commit rolls it back.
type importer struct {
	conn           *sql.Conn
	source, target Queries
}

func (im importer) exec(statement string, args ...any) error {
	_, err := im.conn.ExecContext(im.target.ctx, statement, args...)
	return err
}

func (im importer) run(tables []table) ([]TableCount, error) {
	begin := `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0`
	for _, t := range tables {
		begin += `; LOCK TABLE ` + quoted(t.name) + ` IN EXCLUSIVE MODE`
	}
	if err := im.exec(begin); err != nil {
		return nil, err
	}
	if err := requireEmpty(im.target, tables); err != nil {
		return nil, err
	}
	counts := make([]TableCount, len(tables))
	for i, t := range tables {
		if err := im.fill(t); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.name, err)
		}
		count, err := t.verify(im.source, im.target)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", t.name, err)
		}
		counts[i] = count
	}
	return counts, im.exec(`COMMIT`)
}

func (im importer) fill(t table) error {
	rows, err := t.rows(im.source)
	if err != nil {
		return err
	}
	defer rows.Close()
	var names []string
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	err = im.conn.Raw(func(conn any) error {
		_, err := conn.(*stdlib.Conn).Conn().CopyFrom(im.target.ctx, pgx.Identifier{t.name}, names,
			pgx.CopyFromFunc(func() ([]any, error) { return t.next(rows) }))
		return err
	})
	if err != nil || t.serial == "" {
		return err
	}
	// Continue after the highest id ever assigned, which may belong to a deleted row.
	last, err := optional(queryOne(im.source, scanValue[int64], `SELECT seq FROM sqlite_sequence WHERE name = $1`, t.name))
	if err != nil {
		return err
	}
	return im.exec(fmt.Sprintf(`ALTER TABLE %s ALTER %s RESTART WITH %d`, quoted(t.name), quoted(t.serial), last+1))
}
