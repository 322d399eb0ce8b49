package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
)

// A blob is the content of an upload, or an [AttachmentCopy]. It is in the store so that nothing can change it meanwhile, and so
// that any replica can read it. It is written, read and deleted in pieces, so that no other write waits long for it.

const (
	// pieceBytes is the size of every piece of a blob but the last. It is a storage format.
	pieceBytes = 256 << 10
	// maxStaging bounds the pieces that are on their way into the store at any moment.
	maxStaging = 4
	// stagedLifetime is how long a blob is kept if the reply that it was staged for is never enqueued.
	stagedLifetime = time.Hour
)

// ErrUnreadable reports that the content for a blob could not be read.
var ErrUnreadable = errors.New("the file cannot be read")

// A WriteFunc runs a transaction, as [Store.Write] does.
type WriteFunc func(context.Context, func(*Tx) error) error

// StageBlob copies content into a new blob, with a call of write for each piece, and returns the blob's id.
// The blob expires unless [Tx.Enqueue] is given a part that refers to it.
func (s *Store) StageBlob(ctx context.Context, write WriteFunc, conversation int64, content chat.Content) (id string, err error) {
	id = rand.Text()
	if err := write(ctx, func(tx *Tx) error { return tx.createBlob(conversation, id, content.Size()) }); err != nil {
		return "", err
	}
	for number := range pieceCount(content.Size()) {
		if err := s.stagePiece(ctx, write, id, number, content); err != nil {
			discardErr := s.discardBlob(ctx, id)
			return "", errors.Join(err, discardErr)
		}
	}
	return id, nil
}

func (s *Store) stagePiece(ctx context.Context, write WriteFunc, id string, number int64, content chat.Content) error {
	return s.whileStaging(ctx, func() error {
		piece, err := readPiece(content, number)
		if err != nil {
			return err
		}
		return write(ctx, func(tx *Tx) error { return tx.putPiece(id, number, piece) })
	})
}

// whileStaging runs writePiece as one of at most maxStaging, so that other writes never queue behind many pieces.
func (s *Store) whileStaging(ctx context.Context, writePiece func() error) error {
	select {
	case s.staging <- struct{}{}:
		defer func() { <-s.staging }()
		return writePiece()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Store) discardBlob(ctx context.Context, id string) error {
	if err := s.Write(ctx, func(tx *Tx) error { return tx.ReleaseBlob(id) }); err != nil {
		return err
	}
	return s.PurgeBlob(ctx, id)
}

// PutBlob is [Store.StageBlob] in one transaction, for content that is small and in memory.
func (tx *Tx) PutBlob(conversation int64, id string, content chat.Content) error {
	if err := tx.createBlob(conversation, id, content.Size()); err != nil {
		return err
	}
	for number := range pieceCount(content.Size()) {
		piece, err := readPiece(content, number)
		if err != nil {
			return err
		}
		if err := tx.putPiece(id, number, piece); err != nil {
			return err
		}
	}
	return nil
}

func pieceCount(size int64) int64 { return (size + pieceBytes - 1) / pieceBytes }

func readPiece(content chat.Content, number int64) ([]byte, error) {
	start := number * pieceBytes
	piece := make([]byte, min(pieceBytes, content.Size()-start))
	if n, err := content.ReadAt(piece, start); n < len(piece) {
		return nil, fmt.Errorf("%w to its end: %w", ErrUnreadable, err)
	}
	return piece, nil
}

func (tx *Tx) createBlob(conversation int64, id string, size int64) error {
	return tx.exec(`INSERT INTO blobs (id, conversation, data, size, expires_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		id, conversation, []byte{}, size, millis(tx.now.Add(stagedLifetime)))
}

// putPiece adds a piece to a blob. It adds nothing to a blob that has been erased meanwhile.
func (tx *Tx) putPiece(id string, number int64, piece []byte) error {
	return tx.exec(`INSERT INTO blob_pieces (blob_id, number, data)
		SELECT id, CAST($2 AS BIGINT), $3 FROM blobs WHERE id = $1 ON CONFLICT DO NOTHING`, id, number, piece)
}

// keepBlobsOf stores the content that a reply's uploads carry, and keeps their blobs from expiring.
func (tx *Tx) keepBlobsOf(o OutboxReply) error {
	for _, part := range o.Parts {
		if part.File == nil {
			continue
		}
		if part.File.Content != nil {
			if err := tx.PutBlob(o.Conversation, part.File.Blob, part.File.Content); err != nil {
				return err
			}
		}
		if err := tx.exec(`UPDATE blobs SET expires_at = NULL WHERE id = $1`, part.File.Blob); err != nil {
			return err
		}
	}
	return nil
}

// ReleaseBlob makes a blob expire now, unless a post of the web chat shows it. [Store.PurgeBlob] then deletes it.
func (tx *Tx) ReleaseBlob(id string) error {
	return tx.exec(`UPDATE blobs SET expires_at = 0 WHERE id = $1 AND post IS NULL`, id)
}

// PurgeBlob deletes a blob if it has expired, a few pieces in each transaction.
func (s *Store) PurgeBlob(ctx context.Context, id string) error {
	now := millis(s.Now())
	_, err := s.eachInBatches(ctx,
		statement(`DELETE FROM blob_pieces WHERE blob_id = $1 AND number IN (SELECT number FROM blob_pieces
			WHERE blob_id = $1 AND EXISTS (SELECT 1 FROM blobs WHERE id = $1 AND expires_at <= $2) ORDER BY number LIMIT 4)`, id, now),
		statement(`DELETE FROM blobs WHERE id = $1 AND expires_at <= $2 AND NOT EXISTS (SELECT 1 FROM blob_pieces WHERE blob_id = $1)`, id, now))
	return err
}

// PurgeBlobs deletes every blob that has expired, such as one that a crash left half written, and the copies of settled messages' attachments.
func (s *Store) PurgeBlobs(ctx context.Context) error {
	if err := s.purgeAttachmentCopies(ctx); err != nil {
		return err
	}
	expired, err := queryAll(s.Read(ctx), scanValue[string], `SELECT id FROM blobs WHERE expires_at <= $1`, millis(s.Now()))
	if err != nil {
		return err
	}
	for _, id := range expired {
		if err := s.PurgeBlob(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// deleteBlob deletes a blob at once, unless a post of the web chat shows it.
func (tx *Tx) deleteBlob(id string) error {
	deleted, err := tx.execChanged(`DELETE FROM blobs WHERE id = $1 AND post IS NULL`, id)
	if err != nil || !deleted {
		return err
	}
	return tx.exec(`DELETE FROM blob_pieces WHERE blob_id = $1`, id)
}
