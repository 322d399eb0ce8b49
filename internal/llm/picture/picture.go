// Package picture turns image files into pictures that any vision model accepts.
package picture

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"sync"
)

const (
	maxFile   = 32 << 20
	cacheSize = 32 << 20
	// cacheOverhead is the size that each cached conversion counts for, in addition to its data.
	cacheOverhead = 1 << 10
)

// These errors say why a file gives no picture. Their texts are written to be shown to a model.
var (
	ErrMissing    = errors.New("the file cannot be read")
	ErrTooLarge   = errors.New("it is larger than 32 MiB or 64 megapixels")
	ErrUnreadable = errors.New("it is not a whole PNG, JPEG, GIF, WebP or BMP image")
)

// Picture is a PNG or JPEG of at most 2000 pixels a side and 1.5 MiB. Callers must not change Data.
type Picture struct {
	MediaType string
	Data      []byte
	Size      int64
}

// WriteTo copies the picture's Size bytes to w.
func (p Picture) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(p.Data)
	return int64(n), err
}

// Loader loads pictures and caches their conversions, because every request of a conversation sends them
// again. The zero value is ready, and safe for concurrent use.
type Loader struct {
	converting sync.Mutex // allows one conversion at a time, because a decoded photo is large

	mu    sync.Mutex
	cache map[digest]conversion
	order []digest // oldest first
	size  int
}

type digest = [sha256.Size]byte

// conversion is the result of converting a file. It has no Data if the file can be sent unchanged.
type conversion struct {
	Picture
	err error
}

// Load reads the image at path. The format is taken from the content, not from the name.
func (l *Loader) Load(files fs.FS, path string) (Picture, error) {
	data, err := read(files, path)
	if err != nil {
		return Picture{}, err
	}
	e := l.convertOnce(data)
	if e.err == nil && e.Data == nil {
		e.Data = data
	}
	e.Size = int64(len(e.Data))
	return e.Picture, e.err
}

func read(files fs.FS, path string) ([]byte, error) {
	if files == nil {
		return nil, ErrMissing
	}
	// Opening a named pipe would block.
	if info, err := fs.Stat(files, path); err != nil || !info.Mode().IsRegular() {
		return nil, ErrMissing
	}
	file, err := files.Open(path)
	if err != nil {
		return nil, ErrMissing
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	switch {
	case err != nil:
		return nil, ErrMissing
	case len(data) > maxFile:
		return nil, ErrTooLarge
	}
	return data, nil
}

func (l *Loader) convertOnce(data []byte) conversion {
	key := sha256.Sum256(data)
	if e, ok := l.cached(key); ok {
		return e
	}
	l.converting.Lock()
	defer l.converting.Unlock()
	e, ok := l.cached(key)
	if !ok {
		e.Picture, e.err = convert(data)
		l.addToCache(key, e)
	}
	return e
}

func (l *Loader) cached(key digest) (conversion, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, ok := l.cache[key]
	return e, ok
}

func (l *Loader) addToCache(key digest, e conversion) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cache == nil {
		l.cache = map[digest]conversion{}
	}
	l.cache[key] = e
	l.order = append(l.order, key)
	l.size += cacheOverhead + len(e.Data)
	for l.size > cacheSize {
		oldest := l.order[0]
		l.order = l.order[1:]
		l.size -= cacheOverhead + len(l.cache[oldest].Data)
		delete(l.cache, oldest)
	}
}
