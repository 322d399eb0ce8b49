package store

import (
	"testing"

	"gatewayd/internal/transcript"
)

func TestConversationIsRepairedFromItsOtherRows(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE conversations SET turn = 7, stopping = TRUE`) })
	c := claim(t, s, 1)[0]
	commit(t, s, func(tx *Tx) error {
		d, err := tx.RepairConversation(c)
		if err != nil {
			return err
		}
		_, err = tx.RecordDamage(d)
		return err
	})
	repaired, err := s.Read(t.Context()).Conversation(c.ID)
	check(t, err)
	if !c.Damaged || repaired.Damaged || repaired.Turn != 0 || repaired.Stopping {
		t.Errorf("%+v became %+v", c, repaired)
	}
}

func TestDamagedRowsFailNoQuery(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	enqueue(t, s, "lane", "key")
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE inbox SET body = '{"mess'`) })
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE outbox SET parts = '[{"ke'`) })
	items, err := s.Read(t.Context()).Items(claim(t, s, 1)[0].ID, Waiting)
	check(t, err)
	if m := items[0].Message; !items[0].Damaged || m.ID != "m1" || m.Chat != "a" {
		t.Errorf("got %+v", items[0])
	}
	replies, err := s.Replies("main").Claim(t.Context(), 1)
	check(t, err)
	if !replies[0].Damaged {
		t.Errorf("got %+v", replies[0])
	}
}

func TestAnUnreadableColumnOfItsConversationFailsNoAppend(t *testing.T) {
	s := openAt(t, t.TempDir()) // only SQLite stores text in a column of numbers
	commitMessage(t, s, "a", "m1")
	c := claim(t, s, 1)[0]
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE conversations SET turn = 'garbled'`) })
	commit(t, s, func(tx *Tx) error {
		_, err := tx.Append(c.ID, transcript.Entry{User: &transcript.User{Text: "kept"}})
		return err
	})
	entries, err := s.Read(t.Context()).Transcript(c.ID)(1, 1)
	check(t, err)
	if len(entries) != 1 || entries[0].Said() != "kept" {
		t.Errorf("got %+v", entries)
	}
}

func TestFutureTimesAreFoundAndCorrected(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	enqueue(t, s, "lane", "key")
	expectFutureTimes := func(want bool) {
		t.Helper()
		if got, err := s.Read(t.Context()).HasFutureTimes(); got != want || err != nil {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	}
	expectFutureTimes(false)
	for _, table := range []string{"conversations", "outbox"} {
		commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE ` + table + ` SET due_at = due_at + 7200000`) })
		expectFutureTimes(true)
		check(t, s.CorrectFutureTimes(t.Context()))
		expectFutureTimes(false)
	}
	claim(t, s, 1)
	claimReplies(t, s, "key1")
}
