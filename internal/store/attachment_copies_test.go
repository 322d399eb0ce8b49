package store

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"gatewayd/internal/chat"
)

func saveCopy(t *testing.T, s *Store, message chat.MessageID, quota int64) error {
	return s.SaveAttachmentCopy(t.Context(), AttachmentCopy{Blob: string(message), Bot: "main", Message: message, Quota: quota}, func(w io.Writer) error {
		_, err := w.Write(make([]byte, pieceBytes+1))
		return err
	})
}

func TestAnAttachmentCopyOfSeveralPiecesReadsBackWhole(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "group", "file")
	want := bytes.Repeat([]byte("1234567"), pieceBytes/2)
	check(t, s.SaveAttachmentCopy(t.Context(), AttachmentCopy{Blob: "file", Bot: "main", Message: "file"}, func(w io.Writer) error {
		_, err := w.Write(want)
		return err
	}))
	content, err := s.Read(t.Context()).Blob("file")
	check(t, err)
	got, err := io.ReadAll(io.NewSectionReader(content, 0, content.Size()))
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %d bytes that differ from the %d written (%v)", len(got), len(want), err)
	}
}

func TestAttachmentCopyLastsUntilItsMessageIsSettled(t *testing.T) {
	for name, purge := range map[string]func(*Store) error{
		"the sweep": func(s *Store) error { return s.PurgeBlobs(t.Context()) },
		"an erasure": func(s *Store) error {
			_, err := s.ErasePerson(t.Context(), "main", "ann")
			return err
		},
	} {
		s := open(t)
		for _, message := range []chat.MessageID{"cancelled", "waiting"} {
			commitMessage(t, s, "group", string(message))
			check(t, saveCopy(t, s, message, 0))
		}
		commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE inbox SET settled_at = 1 WHERE message_id = 'cancelled'`) })
		check(t, purge(s))
		expectRows(t, s, `SELECT id FROM blobs UNION SELECT blob_id FROM blob_pieces`, "waiting")
		if err := saveCopy(t, s, "cancelled", 0); !errors.Is(err, ErrCopyNotNeeded) {
			t.Errorf("a download that begins after %s gives %v", name, err)
		}
	}
}

func TestAttachmentCopiesKeepToTheirConversationsQuota(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "group", "first")
	commitMessage(t, s, "group", "second")
	commitMessage(t, s, "another group", "elsewhere")
	check(t, saveCopy(t, s, "first", pieceBytes))
	check(t, saveCopy(t, s, "elsewhere", pieceBytes))
	if err := saveCopy(t, s, "second", pieceBytes); !errors.Is(err, ErrCopiesOverQuota) {
		t.Errorf("got %v", err)
	}
}
