package sqliteconn

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Rows is the result of a query. Its methods are those of [sql.Rows].
type Rows struct {
	conn   *Conn // nil once the rows are closed
	hasRow bool
	err    error
}

// Next advances to the next row, and reports whether there is one. If there is none, it closes the rows: see [Rows.Err].
func (r *Rows) Next() bool {
	if r.conn == nil {
		return false
	}
	r.hasRow, r.err = r.conn.step()
	if !r.hasRow {
		r.close()
	}
	return r.hasRow
}

// Err returns the error that ended the rows, if any.
func (r *Rows) Err() error { return r.err }

// Close frees the connection for the next statement. Calling it again does nothing.
func (r *Rows) Close() error {
	r.close()
	return nil
}

func (r *Rows) close() {
	if r.conn != nil {
		r.conn.finish()
	}
	r.conn = nil
	r.hasRow = false
}

// Scan copies the columns of the current row to targets. A target is a [sql.Scanner], or points to an empty
// interface, a slice of bytes, a string, an int, an int64, a float or a bool. Only the first three take NULL.
// A Scanner gets text as a []byte that is valid only during the call.
func (r *Rows) Scan(targets ...any) error {
	if !r.hasRow {
		return errors.New("there is no row to scan")
	}
	tls := r.conn.tls
	handle := r.conn.running.handle
	if count := int(lib.Xsqlite3_column_count(tls, handle)); count != len(targets) {
		return fmt.Errorf("the row has %d columns, not %d", count, len(targets))
	}
	for i, target := range targets {
		if err := (column{tls, handle, int32(i)}).scan(target); err != nil {
			name := libc.GoString(lib.Xsqlite3_column_name(tls, handle, int32(i)))
			return fmt.Errorf("column %s: %w", name, err)
		}
	}
	return nil
}

// A column is one value of the current row.
type column struct {
	tls    *libc.TLS
	handle uintptr
	index  int32
}

func (c column) scan(target any) error {
	stored := lib.Xsqlite3_column_type(c.tls, c.handle, c.index)
	if scanner, ok := target.(sql.Scanner); ok {
		if stored == lib.SQLITE_TEXT {
			return scanner.Scan(c.bytes())
		}
		return scanner.Scan(c.value(stored))
	}
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer {
		return fmt.Errorf("cannot scan into a %T", target)
	}
	to := pointer.Elem()
	switch {
	case stored == lib.SQLITE_TEXT && to.Kind() == reflect.String:
		to.SetString(string(c.bytes()))
	case stored == lib.SQLITE_INTEGER && to.CanInt() && !to.OverflowInt(c.integer()):
		to.SetInt(c.integer())
	default:
		return convert(to, c.value(stored))
	}
	return nil
}

func (c column) integer() int64 { return lib.Xsqlite3_column_int64(c.tls, c.handle, c.index) }

// bytes returns a text or a blob where SQLite holds it. It is valid until the next row.
func (c column) bytes() []byte {
	address := lib.Xsqlite3_column_blob(c.tls, c.handle, c.index)
	if address == 0 {
		return []byte{}
	}
	return libc.GoBytes(address, int(lib.Xsqlite3_column_bytes(c.tls, c.handle, c.index)))
}

// value returns a copy of the column, with the type that a database/sql driver would give it.
func (c column) value(stored int32) any {
	switch stored {
	case lib.SQLITE_INTEGER:
		return c.integer()
	case lib.SQLITE_FLOAT:
		return lib.Xsqlite3_column_double(c.tls, c.handle, c.index)
	case lib.SQLITE_TEXT:
		return string(c.bytes())
	case lib.SQLITE_BLOB:
		return append([]byte{}, c.bytes()...)
	}
	return nil
}

// convert sets to from a value of any stored type.
func convert(to reflect.Value, value any) error {
	isBytes := to.Kind() == reflect.Slice && to.Type().Elem().Kind() == reflect.Uint8
	switch {
	case value == nil && (isBytes || to.Kind() == reflect.Interface):
		to.SetZero()
		return nil
	case value == nil:
		return fmt.Errorf("a %s cannot hold NULL", to.Type())
	case to.Kind() == reflect.Interface:
		to.Set(reflect.ValueOf(value))
		return nil
	case isBytes:
		return convertAs(value, to.SetBytes)
	case to.Kind() == reflect.String:
		return convertAs(value, to.SetString)
	case to.Kind() == reflect.Bool:
		return convertAs(value, to.SetBool)
	case to.CanFloat():
		return convertAs(value, to.SetFloat)
	case to.Kind() == reflect.Int || to.Kind() == reflect.Int64:
		return convertAs(value, to.SetInt)
	}
	return fmt.Errorf("a %s cannot hold this %T", to.Type(), value)
}

// convertAs converts value by the rules of database/sql, and passes the result to set.
func convertAs[T any](value any, set func(T)) error {
	if same, ok := value.(T); ok {
		set(same)
		return nil
	}
	var converted sql.Null[T]
	if err := converted.Scan(value); err != nil {
		return err
	}
	set(converted.V)
	return nil
}
