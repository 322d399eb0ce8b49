package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// longAgo and cutoff lie either side of what the tests here call old.
var longAgo, cutoff = time.Now().Add(-100 * time.Hour), time.Now().Add(-50 * time.Hour)

func commitAt(t *testing.T, s *Store, at time.Time, fn func(*Tx) error) {
	t.Helper()
	commit(t, s, func(tx *Tx) error {
		tx.now = at
		return fn(tx)
	})
}

func expectRows(t *testing.T, s *Store, query string, want ...string) {
	t.Helper()
	got, err := all(s.Read(t.Context()), scanValue[string], query)
	if check(t, err); !slices.Equal(got, want) {
		t.Errorf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

// expireOld also checks that a second time finds nothing left to do.
func expireOld(t *testing.T, expire func(context.Context, time.Time) (int, error), want int) {
	t.Helper()
	for _, want := range []int{want, 0} {
		got, err := expire(t.Context(), cutoff)
		if check(t, err); got != want {
			t.Errorf("expired %d rows, want %d", got, want)
		}
	}
}

func hear(tx *Tx, sender chat.UserID, id string, state State) error {
	c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: "group"}, "")
	return errors.Join(err, tx.Accept(InboxItem{Bot: "main", Conversation: c.ID, State: state, Message: chat.Message{
		ID: chat.MessageID(id), Chat: "group", Sender: chat.Person{ID: sender}, Text: "private words", Created: tx.Now(),
	}}))
}

func TestOldMessagesGoButNotTheOpenOrWhatErasureNeeds(t *testing.T) {
	t.Parallel()
	const many = 450 // over two pages
	s := open(t)
	commitAt(t, s, longAgo, func(tx *Tx) error {
		err := errors.Join(hear(tx, "alice", "still-waiting", Waiting), hear(tx, "bob", "bobs-first", Done), hear(tx, "bob", "bobs-last", Done))
		for n := range many {
			err = errors.Join(err, hear(tx, "alice", fmt.Sprint("old", n), Done))
		}
		o := Outgoing{Bot: "main"}
		return errors.Join(err, tx.RecordSent(o, "liked", chat.Part{Text: "private words"}), tx.RecordSent(o, "old", chat.Part{Text: "private words"}))
	})
	commit(t, s, func(tx *Tx) error {
		err := tx.RecordFeedback(1, chat.Reaction{Person: "bob", Emoji: "THUMBSUP"})
		return errors.Join(err, hear(tx, "alice", "young", Done), tx.RecordSent(Outgoing{Bot: "main"}, "young", chat.Part{Text: "private words"}))
	})

	expireOld(t, s.ExpireMessages, many+2)
	expireOld(t, s.ExpireWords, 2)
	expectRows(t, s, `SELECT message_id FROM inbox ORDER BY id`, "still-waiting", "bobs-last", "young")
	expectRows(t, s, `SELECT message_id FROM inbox WHERE body LIKE '%private%' ORDER BY id`, "still-waiting", "young")
	expectRows(t, s, `SELECT message_id || ':' || text FROM sent ORDER BY id`, "liked:", "young:private words")
	found, err := s.Read(t.Context()).LastMessagesOf("main", "bob")
	if check(t, err); len(found) != 1 || found[0].Message.Chat != "group" {
		t.Errorf("erasure would look for bob in %+v", found)
	}
}

func TestOnlyRepliesThatWereGivenUpExpire(t *testing.T) {
	t.Parallel()
	s := open(t)
	reply := func(key string) Outgoing {
		return Outgoing{Bot: "main", Key: key, Created: longAgo, Parts: []chat.Part{{File: &chat.Upload{Blob: key}}}}
	}
	commitAt(t, s, longAgo, func(tx *Tx) error {
		return errors.Join(tx.Enqueue(reply("trying")), tx.KeepUndelivered(reply("old")),
			tx.PutBlob(0, "trying", []byte{1}), tx.PutBlob(0, "old", []byte{1}), tx.PutBlob(0, "young", []byte{1}))
	})
	commit(t, s, func(tx *Tx) error { return tx.KeepUndelivered(reply("young")) })
	expireOld(t, s.ExpireWords, 1)
	expectRows(t, s, `SELECT reply_key FROM outbox ORDER BY 1`, "trying", "young")
	expectRows(t, s, `SELECT id FROM blobs ORDER BY 1`, "trying", "young")
}

func TestOldRecordsGoButNotDecisionsInForce(t *testing.T) {
	t.Parallel()
	s := open(t)
	for name, at := range map[string]time.Time{"old": longAgo, "young": time.Now()} {
		commitAt(t, s, at, func(tx *Tx) error {
			err := tx.RecordFeedback(1, chat.Reaction{Person: chat.UserID(name)})
			for _, standing := range []AccessState{Stranger, Admitted, Declined} {
				id := name + " " + string(standing)
				err = errors.Join(err, tx.SaveAccessRecord(AccessRecord{Person: chat.UserID(id), ID: id, State: standing, Told: at}))
			}
			for _, decision := range []Decision{Pending, Approved} {
				id := name + " " + string(decision)
				err = errors.Join(err, tx.AddApproval(Approval{ID: id, CallKey: id, Decision: decision, Created: at, Expires: at}))
			}
			err = errors.Join(err, tx.exec(`INSERT INTO posts (chat, post_key, at, body) VALUES ('', $1, $2, '{}')`, name, millis(at)))
			return errors.Join(err, tx.Audit(Audit{Subject: name, Detail: "arguments"}), // of no conversation, as under /v1
				tx.Spend(Payer{Agent: name}, "main", transcript.Usage{Input: 1}, 0))
		})
	}
	expireOld(t, s.ExpirePosts, 1)
	expectRows(t, s, `SELECT post_key FROM posts`, "young")
	expireOld(t, s.ExpireArguments, 1)
	expectRows(t, s, `SELECT subject || ':' || detail FROM audit ORDER BY 1`, "old:", "young:arguments")
	expireOld(t, s.ExpireWords, 1)
	expectRows(t, s, `SELECT id FROM approvals ORDER BY 1`, "old pending", "young approved", "young pending")
	expireOld(t, s.ExpireRecords, 4)
	expectRows(t, s, `SELECT subject FROM audit UNION ALL SELECT agent FROM usage UNION ALL SELECT person FROM feedback`, "young", "young", "young")
	expectRows(t, s, `SELECT id FROM admissions WHERE id LIKE 'old%' OR state = 'stranger' ORDER BY 1`, "old admitted", "old declined", "young stranger")
}

// converse writes a turn for each word, and leaves open one that ends in "…".
func converse(tx *Tx, room chat.ChatID, words string) error {
	c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: room}, "")
	for word := range strings.FieldsSeq(words) {
		beginning := tx.BeginTurn(c.ID)
		_, appending := tx.Append(c.ID, transcript.Entry{User: &transcript.User{Text: word}}, transcript.Entry{Assistant: &transcript.Assistant{}})
		if err = errors.Join(err, beginning, appending); !strings.HasSuffix(word, "…") {
			err = errors.Join(err, tx.EndTurn(c.ID, transcript.Answered))
		}
	}
	return err
}

func TestOldTurnsGoWholeAndOnlyAbandonedConversationsWithThem(t *testing.T) {
	t.Parallel()
	s := open(t)
	commitAt(t, s, longAgo, func(tx *Tx) error {
		return errors.Join(converse(tx, "idle", "old"), converse(tx, "active", strings.Repeat("old ", 120)+"straddling…"),
			converse(tx, "open", "old suspended…"), converse(tx, "scheduled", "old"),
			tx.LeaveBranch(Conversation{Lease: Lease{ID: 2}, Branch: 1, LastEntry: 2}, "old"))
	})
	commit(t, s, func(tx *Tx) error {
		_, appending := tx.Append(2, transcript.Entry{End: &transcript.End{}})
		_, scheduling := tx.addJob("key", assistant.Job{Owner: assistant.Caller{Bot: "main", Conversation: 4}}, 1)
		return errors.Join(appending, scheduling, tx.EndTurn(2, transcript.Answered), converse(tx, "active", "young"))
	})
	commitAt(t, s, longAgo, func(tx *Tx) error { return converse(tx, "scheduled", "") })

	var left []string
	for c, err := range s.Read(t.Context()).EveryConversation() {
		check(t, err)
		_, err = s.ExpireTurns(t.Context(), c, cutoff)
		check(t, errors.Join(err, s.ExpireConversation(t.Context(), c.ID, cutoff)))
		entries, err := s.Read(t.Context()).Recent(c)
		check(t, err)
		for _, turn := range transcript.Turns(entries) {
			left = append(left, fmt.Sprint(turn[0].User.Text, len(turn)))
		}
	}
	if want := []string{"straddling…3", "young2", "suspended…2"}; !slices.Equal(left, want) {
		t.Errorf("the turns left, with their sizes, are %q; want %q", left, want)
	}
	expectRows(t, s, `SELECT chat FROM conversations ORDER BY id`, "active", "open", "scheduled")
	expectRows(t, s, `SELECT title FROM branches`)
}
