package store

import (
	"context"
	"errors"
	"io"
	"math"

	"gatewayd/internal/chat"
)

// unfinishedSize is the size of a blob that is still being written. Its pieces never add up to it, so it cannot be opened.
const unfinishedSize = math.MaxInt64

// never is an expiry that does not come.
const never = math.MaxInt64

// The reasons for which [Store.SaveAttachmentCopy] does not begin.
var (
	ErrCopyNotNeeded   = errors.New("the message is settled, or its attachment has been copied")
	ErrCopiesOverQuota = errors.New("the attachments that wait in the conversation already take its workspace's quota")
)

// An AttachmentCopy is a blob that holds an attachment for as long as its message's inbox item is unsettled.
type AttachmentCopy struct {
	Blob    string
	Bot     chat.BotID
	Message chat.MessageID
	// Quota is the size of a conversation's copies, in bytes, from which it gets no more. Zero is no limit.
	Quota int64
}

// SaveAttachmentCopy stores what fill writes, with a commit for each piece. The blob can be opened once it has returned nil.
func (s *Store) SaveAttachmentCopy(ctx context.Context, c AttachmentCopy, fill func(io.Writer) error) error {
	err := s.Write(ctx, func(tx *Tx) error { return tx.beginAttachmentCopy(c) })
	if err != nil {
		return err
	}
	w := &blobWriter{ctx: ctx, store: s, id: c.Blob, piece: make([]byte, 0, pieceBytes)}
	err = fill(w)
	if err == nil {
		err = w.finish()
	}
	if err != nil {
		discardErr := s.discardBlob(ctx, c.Blob)
		return errors.Join(err, discardErr)
	}
	return nil
}

func (tx *Tx) beginAttachmentCopy(c AttachmentCopy) error {
	held, err := queryOne(tx.Queries, scanValue[int64], `SELECT CAST(coalesce(sum(b.size), 0) AS BIGINT) FROM blobs b JOIN inbox i ON i.id = b.item
		WHERE b.conversation = (SELECT conversation FROM inbox WHERE bot = $1 AND message_id = $2) AND b.size < $3 AND i.settled_at IS NULL`,
		c.Bot, c.Message, int64(unfinishedSize))
	if err != nil {
		return err
	}
	if c.Quota > 0 && held >= c.Quota {
		return ErrCopiesOverQuota
	}
	added, err := tx.execChanged(`INSERT INTO blobs (id, conversation, item, data, size, expires_at)
		SELECT $3, conversation, id, $4, CAST($5 AS BIGINT), CAST($6 AS BIGINT) FROM inbox
		WHERE bot = $1 AND message_id = $2 AND settled_at IS NULL ON CONFLICT DO NOTHING`,
		c.Bot, c.Message, c.Blob, []byte{}, int64(unfinishedSize), int64(never))
	if err == nil && !added {
		return ErrCopyNotNeeded
	}
	return err
}

// settledAttachmentCopies lists the blobs whose inbox item is settled or gone.
func (q Queries) settledAttachmentCopies() ([]string, error) {
	return queryAll(q, scanValue[string], `SELECT id FROM blobs WHERE item IS NOT NULL
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE inbox.id = blobs.item AND settled_at IS NULL)`)
}

// purgeAttachmentCopies deletes the copies that no turn needs any more.
func (s *Store) purgeAttachmentCopies(ctx context.Context) error {
	settled, err := s.Read(ctx).settledAttachmentCopies()
	if err != nil {
		return err
	}
	for _, id := range settled {
		if err := s.discardBlob(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// A blobWriter commits each piece of a blob as soon as it is full.
type blobWriter struct {
	ctx   context.Context
	store *Store
	id    string
	piece []byte // one buffer serves for every piece
	saved int64  // bytes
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
	w.piece = w.piece[:0]
	w.saved += int64(len(piece))
	return w.store.whileStaging(w.ctx, func() error {
		return w.store.Write(w.ctx, func(tx *Tx) error { return tx.putPiece(w.id, number, piece) })
	})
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
