package store

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// expireLeases lets every lease run out.
func expireLeases(t *testing.T, s *Store) { commit(t, s, (*Tx).expireLeases) }

func TestDuplicateIsDetectedPerBot(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	if err := s.Write(t.Context(), func(tx *Tx) error { return accept(tx, "a", "m1") }); !errors.Is(err, ErrDuplicate) {
		t.Errorf("the same message again: %v", err)
	}
	commit(t, s, func(tx *Tx) error {
		return tx.Accept(InboxItem{Bot: "other", State: Ignored, Message: chat.Message{ID: "m1"}})
	})
}

func TestItemsComeByCreationTime(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "second")
	c := claim(t, s, 1)[0]
	commit(t, s, func(tx *Tx) error {
		message := chat.Message{ID: "first", Created: tx.Now().Add(-time.Minute)}
		return tx.Accept(InboxItem{Bot: "main", Conversation: c.ID, State: Waiting, Message: message})
	})
	items, err := s.Read(t.Context()).Items(c.ID, Waiting)
	check(t, err)
	if len(items) != 2 || items[0].Message.ID != "first" {
		t.Errorf("items = %+v", items)
	}
}

func TestHeldConversationIsNotClaimedAndLosesNoWakeUp(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	c := claim(t, s, 1)[0]
	commitMessage(t, s, "a", "m2")
	claim(t, s, 0)

	release := func(tx *Tx) error { return tx.Release(c.ID, time.Time{}) }
	check(t, s.Fenced(t.Context(), c.Lease, release))
	c = claim(t, s, 1)[0]
	check(t, s.Fenced(t.Context(), c.Lease, release))
	if _, found, err := s.Conversations().UntilDue(t.Context()); found || err != nil {
		t.Errorf("an idle conversation is due (%v)", err)
	}
}

func TestFormerHolderIsFencedOut(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	former := claim(t, s, 1)[0]
	expireLeases(t, s)
	current := claim(t, s, 1)[0]
	if current.Crashes != 0 {
		t.Error("a lease that lapsed in a living process counted as a crash")
	}

	err := s.Fenced(t.Context(), former.Lease, func(*Tx) error {
		t.Error("it ran")
		return nil
	})
	if !errors.Is(err, ErrLeaseLost) {
		t.Errorf("Fenced: %v", err)
	}
	held, err := s.Conversations().Renew(t.Context(), []Lease{former.Lease, current.Lease})
	if !slices.Equal(held, []Lease{current.Lease}) {
		t.Errorf("held = %v (%v)", held, err)
	}
}

func TestEntriesComeBackAsStored(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	c := claim(t, s, 1)[0]
	var stored []transcript.Entry
	commit(t, s, func(tx *Tx) (err error) {
		err = tx.BeginTurn(c.ID)
		if err != nil {
			return err
		}
		stored, err = tx.Append(c.ID,
			transcript.Entry{User: &transcript.User{Text: "你好\x00'); --"}},
			transcript.Entry{Assistant: &transcript.Assistant{Calls: []transcript.Call{{ID: "1", Arguments: "{"}}}, Took: time.Second})
		return err
	})
	loaded, err := transcript.Recent(s.Read(t.Context()).Transcript(c.ID), 2)
	check(t, err)
	toMillis := cmp.Comparer(func(a, b time.Time) bool { return a.UnixMilli() == b.UnixMilli() })
	if diff := cmp.Diff(stored, loaded, toMillis); diff != "" || loaded[1].ID != 2 || loaded[1].Turn != 1 {
		t.Errorf("loaded %+v\n%s", loaded, diff)
	}
}

func enqueue(t *testing.T, s *Store, lane, key string) {
	t.Helper()
	commit(t, s, func(tx *Tx) error {
		return tx.Enqueue(OutboxReply{Bot: "main", Lane: lane, Key: key, Parts: []chat.Part{{Key: key + "1"}, {Key: key + "2"}}})
	})
}

func claimReplies(t *testing.T, s *Store, want ...string) []OutboxReply {
	t.Helper()
	claimed, err := s.Replies("main").Claim(t.Context(), 100)
	check(t, err)
	slices.SortFunc(claimed, func(a, b OutboxReply) int { return int(a.ID - b.ID) })
	var heads []string
	for _, o := range claimed {
		heads = append(heads, o.Parts[0].Key)
	}
	if !slices.Equal(heads, want) {
		t.Fatalf("claimed %v, want %v", heads, want)
	}
	return claimed
}

func TestLaneGoesInOrderAndHoldsUpNoOther(t *testing.T) {
	s := open(t)
	enqueue(t, s, "x", "a")
	enqueue(t, s, "x", "b")
	enqueue(t, s, "y", "c")
	claimed := claimReplies(t, s, "a1", "c1")
	a := claimed[0]
	commit(t, s, func(tx *Tx) error { return tx.PostponeReply(claimed[1], time.Hour) })

	a.Parts = a.Parts[1:]
	commit(t, s, func(tx *Tx) error { return tx.AdvanceReply(a) })
	expireLeases(t, s)
	resumed := claimReplies(t, s, "a2")[0]

	a.Parts, resumed.Parts = nil, nil
	if err := s.Write(t.Context(), func(tx *Tx) error { return tx.AdvanceReply(a) }); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("a former holder: %v", err)
	}
	commit(t, s, func(tx *Tx) error { return tx.AdvanceReply(resumed) })
	claimReplies(t, s, "b1")
}

func TestUndeliveredReplyBlocksNothing(t *testing.T) {
	s := open(t)
	commit(t, s, func(tx *Tx) error {
		return tx.KeepUndelivered(OutboxReply{Bot: "main", Lane: "x", Parts: []chat.Part{{}}, Created: tx.Now()})
	})
	enqueue(t, s, "x", "a")
	claimReplies(t, s, "a1")
	if unsent, err := s.Read(t.Context()).Unsent(); len(unsent) != 1 || unsent[0].Count != 1 {
		t.Errorf("unsent = %v (%v)", unsent, err)
	}
}

func TestNoticesArePublishedOnlyOnCommit(t *testing.T) {
	s := open(t)
	notices := make(chan Notice, 16)
	defer s.Subscribe(func(n Notice) { notices <- n })()
	err := s.Write(t.Context(), func(tx *Tx) error { return fmt.Errorf("undone after %v", accept(tx, "a", "m1") == nil) })
	if err == nil {
		t.Fatal("the write succeeded")
	}
	enqueue(t, s, "x", "a")
	if n := <-notices; n.Outbox != "main" || n.Conversation != 0 {
		t.Errorf("first notice: %+v", n)
	}
}
