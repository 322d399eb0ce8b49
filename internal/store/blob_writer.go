package store

import (
	"context"
	"errors"
	"io"
	"math"
	"time"
)

// unfinishedSize is the size of a blob that is still being written. Its pieces never add up to it, so it cannot be opened.
const unfinishedSize = math.MaxInt64

// SaveBlob stores what fill writes as a blob that expires after lifetime, with a commit for each piece.
// The blob can be opened once SaveBlob has returned nil.
func (s *Store) SaveBlob(ctx context.Context, conversation int64, id string, lifetime time.Duration, fill func(io.Writer) error) error {
	err := s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`INSERT INTO blobs (id, conversation, data, size, expires_at) VALUES ($1, $2, $3, $4, $5)`,
			id, conversation, []byte{}, int64(unfinishedSize), millis(tx.now.Add(lifetime)))
	})
	if err != nil {
		return err
	}
	w := &blobWriter{ctx: ctx, store: s, id: id}
	err = fill(w)
	if err == nil {
		err = w.finish()
	}
	if err != nil {
		discardErr := s.discardBlob(ctx, id)
		return errors.Join(err, discardErr)
	}
	return nil
}

// A blobWriter commits each piece of a blob as soon as it is full.
type blobWriter struct {
	ctx   context.Context
	store *Store
	id    string
	piece []byte
	saved int64 // bytes
}

func (w *blobWriter) Write(p []byte) (n int, err error) {
	for n < len(p) {
		taken := min(len(p)-n, pieceBytes-len(w.piece))
		w.piece = append(w.piece, p[n:n+taken]...)
		n += taken
		if len(w.piece) == pieceBytes {
			if err := w.savePiece(); err != nil {
				return n, err
			}
		}
	}
	return n, nil
}

func (w *blobWriter) savePiece() error {
	piece := w.piece
	number := w.saved / pieceBytes
	w.piece = nil
	w.saved += int64(len(piece))
	return w.store.Write(w.ctx, func(tx *Tx) error { return tx.putPiece(w.id, number, piece) })
}

// finish commits the last piece and the blob's size.
func (w *blobWriter) finish() error {
	if len(w.piece) > 0 {
		if err := w.savePiece(); err != nil {
			return err
		}
	}
	return w.store.Write(w.ctx, func(tx *Tx) error { return tx.exec(`UPDATE blobs SET size = $2 WHERE id = $1`, w.id, w.saved) })
}
