package sqliteconn

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

const (
	// sharedSize is the size of the buffer that a statement's texts and blobs share. Those that do not fit get their own.
	sharedSize = 8 << 10
	// keptByCaller is SQLITE_STATIC. It tells SQLite to neither copy nor free an argument.
	keptByCaller = 0
)

func (c *Conn) bindAll(s *statement, args []any) error {
	for i, position := range s.positions {
		if position >= len(args) {
			return fmt.Errorf("there is no argument for $%d", position+1)
		}
		if err := c.bind(s.handle, int32(i+1), args[position]); err != nil {
			return fmt.Errorf("argument $%d: %w", position+1, err)
		}
	}
	return nil
}

func (c *Conn) unbind(s *statement) {
	lib.Xsqlite3_clear_bindings(c.tls, s.handle)
	c.arguments.reset(c.tls)
}

func (c *Conn) bind(handle uintptr, index int32, arg any) error {
	// Most arguments are ids with a type of their own, which the general conversion would copy to the heap.
	if _, ok := arg.(driver.Valuer); !ok {
		value := reflect.ValueOf(arg)
		if value.Kind() == reflect.String {
			return c.bindText(handle, index, value.String())
		}
		if value.CanInt() {
			return c.errorOf(lib.Xsqlite3_bind_int64(c.tls, handle, index, value.Int()))
		}
	}
	converted, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if err != nil {
		return err
	}
	switch value := converted.(type) {
	case nil:
		return nil // a parameter that is not bound is NULL
	case int64:
		return c.errorOf(lib.Xsqlite3_bind_int64(c.tls, handle, index, value))
	case bool:
		return c.errorOf(lib.Xsqlite3_bind_int(c.tls, handle, index, libc.Bool32(value)))
	case float64:
		return c.errorOf(lib.Xsqlite3_bind_double(c.tls, handle, index, value))
	case string:
		return c.bindText(handle, index, value)
	case []byte:
		return c.bindBlob(handle, index, value)
	}
	return fmt.Errorf("a %T cannot be stored", arg)
}

func (c *Conn) bindText(handle uintptr, index int32, text string) error {
	address, err := c.arguments.take(c.tls, len(text))
	if err != nil {
		return err
	}
	copy(libc.GoBytes(address, len(text)), text)
	return c.errorOf(lib.Xsqlite3_bind_text(c.tls, handle, index, address, int32(len(text)), keptByCaller))
}

// bindBlob leaves the parameter NULL for a nil slice.
func (c *Conn) bindBlob(handle uintptr, index int32, blob []byte) error {
	if blob == nil {
		return nil
	}
	address, err := c.arguments.take(c.tls, len(blob))
	if err != nil {
		return err
	}
	copy(libc.GoBytes(address, len(blob)), blob)
	return c.errorOf(lib.Xsqlite3_bind_blob(c.tls, handle, index, address, int32(len(blob)), keptByCaller))
}

// argumentMemory holds the texts and blobs of the running statement outside Go's heap, where SQLite can point to them.
type argumentMemory struct {
	shared uintptr // sharedSize bytes, once they have been needed
	used   int     // of shared
	own    []uintptr
}

// take returns the address of size bytes, which are valid until reset. It is never zero, which SQLite would read as NULL.
func (m *argumentMemory) take(tls *libc.TLS, size int) (address uintptr, err error) {
	if size > sharedSize-m.used {
		address, err = allocate(tls, size)
		m.own = append(m.own, address)
		return address, err
	}
	if m.shared == 0 {
		m.shared, err = allocate(tls, sharedSize)
		if err != nil {
			return 0, err
		}
	}
	address = m.shared + uintptr(m.used)
	m.used += size
	return address, nil
}

func (m *argumentMemory) reset(tls *libc.TLS) {
	for _, address := range m.own {
		lib.Xsqlite3_free(tls, address)
	}
	m.own = m.own[:0]
	m.used = 0
}

func (m *argumentMemory) free(tls *libc.TLS) {
	m.reset(tls)
	lib.Xsqlite3_free(tls, m.shared)
	m.shared = 0
}

func allocate(tls *libc.TLS, size int) (uintptr, error) {
	if size > math.MaxInt32 {
		return 0, fmt.Errorf("%d bytes are more than SQLite can store", size)
	}
	address := lib.Xsqlite3_malloc(tls, int32(size))
	if address == 0 {
		return 0, errors.New("out of memory")
	}
	return address, nil
}
