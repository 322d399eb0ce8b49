// Package sqliteconn runs statements on one SQLite connection, through SQLite's own API as modernc.org/sqlite
// translates it to Go. A turn runs dozens of tiny statements, and database/sql would add about a third to their cost.
//
// Values are converted by the rules of database/sql, so the same calls work on PostgreSQL. [Rows.Scan] takes fewer kinds of target.
package sqliteconn

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// pointerSize is enough for a C pointer on every platform.
const pointerSize = 8

// A Conn is an open connection. It runs one statement at a time, and is not safe for concurrent use.
type Conn struct {
	tls *libc.TLS
	db  uintptr
	// statements holds every statement that has run, by its text. Callers' texts are constants, so it stays small.
	statements map[string]*statement
	// running is the statement whose rows are open, if any.
	running   *statement
	arguments argumentMemory
}

// A statement is a prepared statement.
type statement struct {
	handle uintptr
	// positions has, for each of SQLite's parameters in its order, the index of the argument to bind.
	positions []int
}

// Open opens an existing database file, and runs the pragmas on it. Each has the form "name = value".
func Open(path string, pragmas ...string) (*Conn, error) {
	c := &Conn{tls: libc.NewTLS(), statements: map[string]*statement{}}
	if err := c.open(path, pragmas); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Conn) open(path string, pragmas []string) error {
	name, err := libc.CString(path)
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, name)
	db := c.tls.Alloc(pointerSize)
	defer c.tls.Free(pointerSize)
	code := lib.Xsqlite3_open_v2(c.tls, name, db, lib.SQLITE_OPEN_READWRITE|lib.SQLITE_OPEN_NOMUTEX|lib.SQLITE_OPEN_EXRESCODE, 0)
	c.db = libc.AtomicLoadPUintptr(db)
	if err := c.errorOf(code); err != nil {
		return err
	}
	if err := c.fixPlans(); err != nil {
		return err
	}
	for _, pragma := range pragmas {
		if _, err := c.Exec("PRAGMA " + pragma); err != nil {
			return fmt.Errorf("set %s: %w", pragma, err)
		}
	}
	return nil
}

// fixPlans turns on the query planner stability guarantee. Without it SQLite lets
// the values of some parameters affect a plan, and so plans again whenever they are bound.
func (c *Conn) fixPlans() error {
	const on, noResult = int32(1), uintptr(0)
	args := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	return c.errorOf(lib.Xsqlite3_db_config(c.tls, c.db, lib.SQLITE_DBCONFIG_ENABLE_QPSG, libc.VaList(args, on, noResult)))
}

// Close closes the connection, and rolls back a transaction that is open.
func (c *Conn) Close() error {
	for _, s := range c.statements {
		lib.Xsqlite3_finalize(c.tls, s.handle) // it only repeats the error of the statement's last run
	}
	c.arguments.free(c.tls)
	err := c.errorOf(lib.Xsqlite3_close(c.tls, c.db))
	c.tls.Close()
	*c = Conn{}
	return err
}

// Exec runs a statement to its end. For an INSERT, UPDATE or DELETE it returns the number of rows that changed.
func (c *Conn) Exec(query string, args ...any) (changed int, err error) {
	if err := c.start(query, args); err != nil {
		return 0, err
	}
	defer c.finish()
	for {
		hasRow, err := c.step()
		if err != nil {
			return 0, err
		}
		if !hasRow {
			return int(lib.Xsqlite3_changes(c.tls, c.db)), nil
		}
	}
}

// Query starts a statement. The connection runs no other until the rows are closed.
func (c *Conn) Query(query string, args ...any) (*Rows, error) {
	if err := c.start(query, args); err != nil {
		return nil, err
	}
	return &Rows{conn: c}, nil
}

// start makes query the running statement, with args bound.
func (c *Conn) start(query string, args []any) error {
	if c.db == 0 {
		return errors.New("the connection is closed")
	}
	if c.running != nil {
		return errors.New("the rows of an earlier statement are still open")
	}
	s, ok := c.statements[query]
	if !ok {
		var err error
		s, err = c.prepare(query)
		if err != nil {
			return err
		}
		c.statements[query] = s
	}
	if err := c.bindAll(s, args); err != nil {
		c.unbind(s)
		return err
	}
	c.running = s
	return nil
}

// step advances the running statement, and reports whether it has produced a row.
func (c *Conn) step() (hasRow bool, err error) {
	switch code := lib.Xsqlite3_step(c.tls, c.running.handle); code {
	case lib.SQLITE_ROW:
		return true, nil
	case lib.SQLITE_DONE:
		return false, nil
	default:
		return false, c.errorOf(code)
	}
}

// finish ends the running statement.
func (c *Conn) finish() {
	lib.Xsqlite3_reset(c.tls, c.running.handle) // it only repeats the error of the last step
	c.unbind(c.running)
	c.running = nil
}

func (c *Conn) prepare(query string) (*statement, error) {
	text, err := libc.CString(query)
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(c.tls, text)
	handle := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	rest := handle + pointerSize
	if err := c.errorOf(lib.Xsqlite3_prepare_v3(c.tls, c.db, text, -1, lib.SQLITE_PREPARE_PERSISTENT, handle, rest)); err != nil {
		return nil, err
	}
	s := &statement{handle: libc.AtomicLoadPUintptr(handle)}
	if s.handle == 0 || strings.TrimSpace(libc.GoString(libc.AtomicLoadPUintptr(rest))) != "" {
		lib.Xsqlite3_finalize(c.tls, s.handle)
		return nil, errors.New("the text must be exactly one statement")
	}
	s.positions, err = c.positionsOf(s.handle)
	if err != nil {
		lib.Xsqlite3_finalize(c.tls, s.handle)
		return nil, err
	}
	return s, nil
}

// positionsOf maps a statement's parameters to arguments. To SQLite $2 is only a name, which it numbers by its first use.
func (c *Conn) positionsOf(handle uintptr) ([]int, error) {
	var positions []int
	for i := range lib.Xsqlite3_bind_parameter_count(c.tls, handle) {
		name := libc.GoString(lib.Xsqlite3_bind_parameter_name(c.tls, handle, i+1))
		number, err := strconv.Atoi(strings.TrimPrefix(name, "$"))
		if err != nil || number < 1 {
			return nil, fmt.Errorf("the parameter %q is not one of $1, $2 and so on", name)
		}
		positions = append(positions, number-1)
	}
	return positions, nil
}

// errorOf returns the error for the result code of the connection's last call, or nil if that succeeded.
func (c *Conn) errorOf(code int32) error {
	if code == lib.SQLITE_OK {
		return nil
	}
	kind := libc.GoString(lib.Xsqlite3_errstr(c.tls, code))
	detail := libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db))
	if detail == kind {
		return fmt.Errorf("%s (%d)", kind, code)
	}
	return fmt.Errorf("%s: %s (%d)", kind, detail, code)
}
