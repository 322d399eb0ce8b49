package store

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"gatewayd/internal/chat"
)

// Blob opens a blob, which can be read for as long as q's context lasts. It returns ErrNotFound if any of it is missing.
func (q Queries) Blob(id string) (chat.Content, error) {
	type header struct {
		whole []byte // the content of a blob that schema 8 stored
		size  int64
		found int64
	}
	h, err := queryOne(q, func(h *header) []any { return []any{&h.whole, &h.size, &h.found} },
		`SELECT data, CAST(coalesce(size, 0) AS BIGINT), (SELECT CAST(coalesce(sum(length(data)), 0) AS BIGINT) FROM blob_pieces
			WHERE blob_id = $1 AND number BETWEEN 0 AND (blobs.size - 1) / $2)
		FROM blobs WHERE id = $1`, id, pieceBytes)
	switch {
	case err != nil:
		return nil, err
	case h.found != h.size:
		return nil, fmt.Errorf("%d of the %d bytes of a file: %w", h.size-h.found, h.size, ErrNotFound)
	case h.size == 0:
		return bytes.NewReader(h.whole), nil
	}
	return &blobReader{queries: q, id: id, size: h.size}, nil
}

// A blobReader reads a blob, and keeps only the piece that it read last.
type blobReader struct {
	queries Queries
	id      string
	size    int64

	mu     sync.Mutex
	number int64
	piece  []byte
}

func (r *blobReader) Size() int64 { return r.size }

func (r *blobReader) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= r.size {
			return n, io.EOF
		}
		if err := r.loadLocked(at / pieceBytes); err != nil {
			return n, err
		}
		start := int(at % pieceBytes)
		if start >= len(r.piece) {
			return n, io.ErrUnexpectedEOF
		}
		n += copy(p[n:], r.piece[start:])
	}
	return n, nil
}

func (r *blobReader) loadLocked(number int64) error {
	if r.piece != nil && r.number == number {
		return nil
	}
	piece, err := queryOne(r.queries, scanValue[[]byte], `SELECT data FROM blob_pieces WHERE blob_id = $1 AND number = $2`, r.id, number)
	if err != nil {
		return fmt.Errorf("read piece %d of a file: %w", number, err)
	}
	r.number = number
	r.piece = piece
	return nil
}
