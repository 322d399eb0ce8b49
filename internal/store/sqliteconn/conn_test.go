package sqliteconn

import (
	"database/sql"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
	"pgregory.net/rapid"
)

type (
	name   string
	number int64
)

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, statements ...string) *Conn {
	path := filepath.Join(t.TempDir(), "100% 数据?.db")
	check(t, os.WriteFile(path, nil, 0o600))
	conn, err := Open(path, "synchronous = off")
	check(t, err)
	t.Cleanup(func() { check(t, conn.Close()) })
	for _, statement := range statements {
		_, err := conn.Exec(statement)
		check(t, err)
	}
	return conn
}

// scanOne scans the first row of a query.
func scanOne(conn *Conn, query string, args []any, targets ...any) error {
	rows, err := conn.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if !rows.Next() {
		return rows.Err()
	}
	return rows.Scan(targets...)
}

func TestEveryValueScansIntoEveryTargetAsWithDatabaseSQL(t *testing.T) {
	conn := open(t)
	reference, err := sql.Open("sqlite", ":memory:")
	check(t, err)
	defer reference.Close()
	values := []any{
		nil, 0, 1, 2, int32(-7), number(math.MaxInt64), uint8(9), 0.5, 3.0, true, false, new("pointed to"), (*int)(nil),
		"", "12", "true", "a\x00b", "\xff", name("名字"), strings.Repeat("x", sharedSize+1),
		[]byte(nil), []byte{}, []byte{0, 1}, sql.NullString{}, sql.NullInt64{Int64: 4, Valid: true},
	}
	targets := []any{
		new(any), new(string), new(name), new([]byte), new(int), new(int64), new(number), new(float64), new(bool),
		new(sql.NullString), new(sql.NullInt64),
	}
	for _, value := range values {
		for _, target := range targets {
			kind := reflect.TypeOf(target).Elem()
			got, want := reflect.New(kind), reflect.New(kind)
			gotErr := scanOne(conn, `SELECT $1`, []any{value}, got.Interface())
			wantErr := reference.QueryRow(`SELECT $1`, value).Scan(want.Interface())
			if _, isName := target.(*name); isName && wantErr != nil && gotErr == nil {
				continue // database/sql writes a number into a string, but not into a type of string
			}
			if (gotErr == nil) != (wantErr == nil) || (gotErr == nil && !reflect.DeepEqual(got.Interface(), want.Interface())) {
				t.Errorf("%.20v (%T) into a %s: got %#.20v and %v, want %#.20v and %v", value, value, kind, got.Elem(), gotErr, want.Elem(), wantErr)
			}
		}
	}
}

func TestArgumentsOfAnySizesArriveWholeAndInTheirPlaces(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	conn := open(t)
	size := rapid.OneOf(rapid.IntRange(0, 2), rapid.IntRange(sharedSize/2-1, sharedSize/2+1), rapid.IntRange(sharedSize-1, sharedSize+1))
	rapid.Check(t, func(t *rapid.T) {
		a := strings.Repeat("a", size.Draw(t, "a"))
		b := strings.Repeat("b", size.Draw(t, "b"))
		c := strings.Repeat("c", size.Draw(t, "c"))
		var got [4]string
		check(t, scanOne(conn, `SELECT $3, $1, $2, $3`, []any{a, []byte(b), c}, &got[0], &got[1], &got[2], &got[3]))
		if got != [4]string{c, a, b, c} {
			t.Fatalf("got %.8q", got)
		}
	})
}

func TestAnArgumentDoesNotOutlastItsRun(t *testing.T) {
	conn := open(t)
	for _, want := range []any{"text", nil} {
		var got any
		check(t, scanOne(conn, `SELECT $1`, []any{want}, &got))
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAFailedStatementNamesItsCauseAndLeavesTheConnectionUsable(t *testing.T) {
	conn := open(t, `CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL)`)
	const insert = `INSERT INTO notes (text) VALUES ($1), ($1)`
	for _, c := range []struct {
		query string
		args  []any
		want  string
	}{
		{insert, []any{nil}, "NOT NULL constraint failed: notes.text"},
		{insert, nil, "there is no argument for $1"},
		{insert, []any{struct{}{}}, "argument $1: unsupported type"},
		{`SELECT * FROM missing`, nil, "no such table: missing"},
		{`SELECT ?`, []any{1}, "is not one of $1"},
		{`SELECT 1; DELETE FROM notes`, nil, "exactly one statement"},
		{``, nil, "exactly one statement"},
	} {
		if _, err := conn.Exec(c.query, c.args...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %q", c.query, err, c.want)
		}
		if changed, err := conn.Exec(insert, "fine"); changed != 2 || err != nil {
			t.Errorf("after %q, %d rows were inserted: %v", c.query, changed, err)
		}
	}
}

func TestRowsHoldTheConnectionUntilTheyEnd(t *testing.T) {
	conn := open(t)
	rows, err := conn.Query(`SELECT 1 UNION ALL SELECT abs($1)`, int64(math.MinInt64))
	check(t, err)
	defer rows.Close()
	if _, err := conn.Exec(`SELECT 1`); err == nil {
		t.Error("a statement ran beside open rows")
	}
	if !rows.Next() || rows.Scan(new(int), new(int)) == nil {
		t.Error("want a first row, of one column")
	}
	for range 2 {
		if rows.Next() || rows.Err() == nil || rows.Scan(new(int)) == nil {
			t.Errorf("want the rows to stay ended by an overflow, got %v", rows.Err())
		}
	}
	_, err = conn.Exec(`SELECT 1`)
	check(t, err)
}

func TestAStatementIsPlannedOnce(t *testing.T) {
	conn := open(t, `CREATE TABLE notes (id INTEGER PRIMARY KEY, state TEXT)`, `CREATE INDEX waiting ON notes (id) WHERE state = 'waiting'`)
	const query = `SELECT id FROM notes WHERE state = $1 ORDER BY id LIMIT $2`
	for limit := range 3 {
		_, err := conn.Exec(query, "waiting", limit)
		check(t, err)
	}
	if again := lib.Xsqlite3_stmt_status(conn.tls, conn.statements[query].handle, lib.SQLITE_STMTSTATUS_REPREPARE, 0); again != 0 {
		t.Errorf("it was planned %d more times", again)
	}
}

func TestOpenCreatesNoFile(t *testing.T) {
	if _, err := Open(filepath.Join(t.TempDir(), "missing.db")); err == nil || !strings.Contains(err.Error(), "unable to open") {
		t.Errorf("got %v", err)
	}
}
