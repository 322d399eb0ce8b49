package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"gatewayd/internal/chat"
)

func expectContent(t *testing.T, content chat.Content, want []byte) {
	t.Helper()
	got, err := io.ReadAll(io.NewSectionReader(content, 0, content.Size()))
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes (%v), which are not the %d that were stored", len(got), err, len(want))
	}
}

func TestBlobIsWrittenInPiecesAndKeptOnlyForAReply(t *testing.T) {
	s := open(t)
	data := make([]byte, 5*pieceBytes+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	writes := 0
	write := func(ctx context.Context, fn func(*Tx) error) error {
		writes++
		return s.Write(ctx, fn)
	}
	id, err := s.StageBlob(t.Context(), write, 1, bytes.NewReader(data))
	if err != nil || writes != 7 {
		t.Fatalf("staged in %d writes: %v", writes, err)
	}
	commit(t, s, func(tx *Tx) error { return tx.PutBlob(1, "orphan", strings.NewReader("left by a crash")) })
	commit(t, s, func(tx *Tx) error {
		return tx.Enqueue(OutboxReply{Bot: "main", Parts: []chat.Part{{File: &chat.Upload{Blob: id}}}})
	})
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE blobs SET expires_at = 1 WHERE expires_at IS NOT NULL`) })
	check(t, s.PurgeBlobs(t.Context()))
	expectRows(t, s, `SELECT DISTINCT blob_id FROM blob_pieces`, id)
	content, err := s.Read(t.Context()).Blob(id)
	check(t, err)
	expectContent(t, content, data)

	commit(t, s, func(tx *Tx) error { return tx.exec(`DELETE FROM blob_pieces WHERE number = 2`) })
	if _, err := s.Read(t.Context()).Blob(id); !errors.Is(err, ErrNotFound) {
		t.Errorf("a blob that lacks a piece: %v", err)
	}
	commit(t, s, func(tx *Tx) error { return tx.ReleaseBlob(id) })
	check(t, s.PurgeBlob(t.Context(), id))
	expectRows(t, s, `SELECT id FROM blobs UNION ALL SELECT blob_id FROM blob_pieces`)
}

func TestFileThatShrinksWhileStagedLeavesNothing(t *testing.T) {
	s := open(t)
	short := io.NewSectionReader(bytes.NewReader(make([]byte, pieceBytes+1)), 0, 2*pieceBytes)
	if _, err := s.StageBlob(t.Context(), s.Write, 1, short); !errors.Is(err, ErrUnreadable) {
		t.Errorf("got %v", err)
	}
	expectRows(t, s, `SELECT id FROM blobs UNION ALL SELECT blob_id FROM blob_pieces`)
}

func TestFilesOfSchema8AreStillRead(t *testing.T) {
	s := open(t)
	data := []byte("%PDF\x00\xff")
	commit(t, s, func(tx *Tx) error {
		return tx.exec(`INSERT INTO blobs (id, conversation, data) VALUES ('old', 1, $1)`, data)
	})
	commit(t, s, func(tx *Tx) error {
		return tx.exec(`INSERT INTO posts (chat, post_key, at, body, file) VALUES ('c', 'k', 0, '{"file_name":"a","file_size":6}', $1)`, data)
	})
	check(t, s.PurgeBlobs(t.Context()))
	content, err := s.Read(t.Context()).Blob("old")
	check(t, err)
	expectContent(t, content, data)
	file, err := s.WebChat().File(t.Context(), "c", 1)
	check(t, err)
	expectContent(t, file.Content, data)
}

func TestPostKeepsItsBlobForAsLongAsItLasts(t *testing.T) {
	s := open(t)
	commit(t, s, func(tx *Tx) error { return tx.PutBlob(1, "b", strings.NewReader("content")) })
	post, err := s.WebChat().Add(t.Context(), "c", chat.Post{Key: "k", FileName: "a", FileSize: 7}, "b", "")
	check(t, err)
	commit(t, s, func(tx *Tx) error { return tx.ReleaseBlob("b") })
	check(t, s.PurgeBlobs(t.Context()))
	file, err := s.WebChat().File(t.Context(), "c", post.ID)
	check(t, err)
	expectContent(t, file.Content, []byte("content"))

	check(t, s.EraseWebChats(t.Context()))
	expectRows(t, s, `SELECT id FROM blobs UNION ALL SELECT blob_id FROM blob_pieces`)
}

func TestUrgentReplyIsClaimedFirstWithThoseAheadOfIt(t *testing.T) {
	s := open(t)
	enqueue(t, s, "x", "other")
	enqueue(t, s, "y", "ahead")
	commit(t, s, func(tx *Tx) error {
		return tx.Enqueue(OutboxReply{Bot: "main", Lane: "y", Urgent: true, Parts: []chat.Part{{Key: "control"}}})
	})
	claimed, err := s.Replies("main").Claim(t.Context(), 1)
	if err != nil || len(claimed) != 1 || claimed[0].Key != "ahead" || !claimed[0].Urgent {
		t.Errorf("claimed %+v (%v)", claimed, err)
	}
}
