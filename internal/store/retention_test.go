package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// longAgo is a time that the tests treat as old, and cutoff is the time that they expire by.
var longAgo, cutoff = time.Now().Add(-100 * time.Hour), time.Now().Add(-50 * time.Hour)

// commitAt runs fn in a transaction whose clock shows the given time. fn passes each of its errors to must.
func commitAt(t *testing.T, s *Store, at time.Time, fn func(tx *Tx, must func(error))) {
	t.Helper()
	commit(t, s, func(tx *Tx) error {
		tx.now = at
		fn(tx, func(err error) {
			if err != nil {
				t.Error(err) // not Fatal, since on SQLite this is the committer's goroutine
			}
		})
		return nil
	})
}

func expectRows(t *testing.T, s *Store, query string, want ...string) {
	t.Helper()
	got, err := queryAll(s.Read(t.Context()), scanValue[string], query)
	check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

// expireOld calls expire and checks its count. It also checks that a second call finds nothing left.
func expireOld(t *testing.T, expire func(context.Context, time.Time) (int, error), want int) {
	t.Helper()
	for _, want := range []int{want, 0} {
		got, err := expire(t.Context(), cutoff)
		check(t, err)
		if got != want {
			t.Errorf("expired %d rows, want %d", got, want)
		}
	}
}

func acceptInGroup(tx *Tx, sender chat.UserID, id string, state InboxState) error {
	c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: "group"}, "")
	if err != nil {
		return err
	}
	return tx.Accept(InboxItem{Bot: "main", Conversation: c.ID, State: state, Message: chat.Message{
		ID: chat.MessageID(id), Chat: "group", Sender: chat.Person{ID: sender}, Text: "private words", Created: tx.Now(),
	}})
}

func TestOldMessagesGoButNotTheOpenOrWhatErasureNeeds(t *testing.T) {
	t.Parallel()
	const many = 450 // over two pages
	s := open(t)
	reply := OutboxReply{Bot: "main"}
	part := chat.Part{Text: "private words"}
	commitAt(t, s, longAgo, func(tx *Tx, must func(error)) {
		must(acceptInGroup(tx, "alice", "still-waiting", Waiting))
		must(acceptInGroup(tx, "bob", "bobs-first", Done))
		must(acceptInGroup(tx, "bob", "bobs-last", Done))
		for n := range many {
			must(acceptInGroup(tx, "alice", fmt.Sprint("old", n), Done))
		}
		must(tx.RecordSent(reply, "liked", part))
		must(tx.RecordSent(reply, "old", part))
	})
	commitAt(t, s, time.Now(), func(tx *Tx, must func(error)) {
		must(tx.RecordFeedback(1, chat.Reaction{Person: "bob", Emoji: "THUMBSUP"}))
		must(acceptInGroup(tx, "alice", "young", Done))
		must(tx.RecordSent(reply, "young", part))
	})

	expireOld(t, s.ExpireMessages, many+2)
	expireOld(t, s.ExpireTextCopies, 2)
	expectRows(t, s, `SELECT message_id FROM inbox ORDER BY id`, "still-waiting", "bobs-last", "young")
	expectRows(t, s, `SELECT message_id FROM inbox WHERE body LIKE '%private%' ORDER BY id`, "still-waiting", "young")
	expectRows(t, s, `SELECT message_id || ':' || text FROM sent ORDER BY id`, "liked:", "young:private words")
	found, err := s.Read(t.Context()).LastMessagesOf("main", "bob")
	check(t, err)
	if len(found) != 1 || found[0].Message.Chat != "group" {
		t.Errorf("erasure would look for bob in %+v", found)
	}
}

func TestOnlyRepliesThatWereGivenUpExpire(t *testing.T) {
	t.Parallel()
	s := open(t)
	reply := func(key string) OutboxReply {
		return OutboxReply{Bot: "main", Key: key, Created: longAgo, Parts: []chat.Part{{File: &chat.Upload{Blob: key}}}}
	}
	commitAt(t, s, longAgo, func(tx *Tx, must func(error)) {
		must(tx.Enqueue(reply("trying")))
		must(tx.KeepUndelivered(reply("old")))
		for _, id := range []string{"trying", "old", "young"} {
			must(tx.PutBlob(0, id, strings.NewReader("1")))
		}
	})
	commit(t, s, func(tx *Tx) error { return tx.KeepUndelivered(reply("young")) })
	expireOld(t, s.ExpireTextCopies, 1)
	expectRows(t, s, `SELECT reply_key FROM outbox ORDER BY 1`, "trying", "young")
	expectRows(t, s, `SELECT id FROM blobs ORDER BY 1`, "trying", "young")
}

func TestOldRecordsGoButNotDecisionsInForce(t *testing.T) {
	t.Parallel()
	s := open(t)
	for name, at := range map[string]time.Time{"old": longAgo, "young": time.Now()} {
		commitAt(t, s, at, func(tx *Tx, must func(error)) {
			must(tx.RecordFeedback(1, chat.Reaction{Person: chat.UserID(name)}))
			for _, state := range []AccessState{Stranger, Admitted, Declined} {
				id := name + " " + string(state)
				must(tx.SaveAccessRecord(AccessRecord{Person: chat.UserID(id), ID: id, State: state, RefusalSentAt: at}))
			}
			for _, decision := range []Decision{Pending, Approved} {
				id := name + " " + string(decision)
				must(tx.AddApproval(Approval{ID: id, CallKey: id, Decision: decision, Created: at, Expires: at}))
			}
			must(tx.exec(`INSERT INTO posts (chat, post_key, at, body) VALUES ('', $1, $2, '{}')`, name, millis(at)))
			must(tx.Audit(AuditRecord{Subject: name, Detail: "arguments"})) // with no conversation, as in a stateless turn
			must(tx.RecordUsage(Payer{Agent: name}, "main", transcript.Usage{Input: 1}, 0))
		})
	}
	expireOld(t, s.ExpirePosts, 1)
	expectRows(t, s, `SELECT post_key FROM posts`, "young")
	expireOld(t, s.ExpireArguments, 1)
	expectRows(t, s, `SELECT subject || ':' || detail FROM audit ORDER BY 1`, "old:", "young:arguments")
	expireOld(t, s.ExpireTextCopies, 1)
	expectRows(t, s, `SELECT id FROM approvals ORDER BY 1`, "old pending", "young approved", "young pending")
	expireOld(t, s.ExpireRecords, 4)
	expectRows(t, s, `SELECT subject FROM audit UNION ALL SELECT agent FROM usage UNION ALL SELECT person FROM feedback`,
		"young", "young", "young")
	expectRows(t, s, `SELECT id FROM admissions WHERE id LIKE 'old%' OR state = 'stranger' ORDER BY 1`,
		"old admitted", "old declined", "young stranger")
}

// writeTurns writes a turn for each word. It leaves a turn open if its word ends in "…".
func writeTurns(tx *Tx, in chat.ChatID, words string) error {
	c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: in}, "")
	if err != nil {
		return err
	}
	for word := range strings.FieldsSeq(words) {
		if err := tx.BeginTurn(c.ID); err != nil {
			return err
		}
		if _, err := tx.Append(c.ID, userEntry(word), transcript.Entry{Assistant: &transcript.Assistant{}}); err != nil {
			return err
		}
		if strings.HasSuffix(word, "…") {
			continue
		}
		if err := tx.EndTurn(c.ID, transcript.Answered); err != nil {
			return err
		}
	}
	return nil
}

func TestOldTurnsGoWholeAndOnlyAbandonedConversationsWithThem(t *testing.T) {
	t.Parallel()
	s := open(t)
	commitAt(t, s, longAgo, func(tx *Tx, must func(error)) {
		must(writeTurns(tx, "idle", "old"))
		must(writeTurns(tx, "active", strings.Repeat("old ", 120)+"straddling…"))
		must(writeTurns(tx, "open", "old suspended…"))
		must(writeTurns(tx, "scheduled", "old"))
		must(tx.LeaveBranch(Conversation{Lease: Lease{ID: 2}, Branch: 1, LastEntry: 2}, "old"))
	})
	commitAt(t, s, time.Now(), func(tx *Tx, must func(error)) {
		_, err := tx.Append(2, transcript.Entry{End: &transcript.End{}})
		must(err)
		_, err = tx.addJob("key", assistant.Job{Owner: assistant.Caller{Bot: "main", Conversation: 4}}, 1)
		must(err)
		must(tx.EndTurn(2, transcript.Answered))
		must(writeTurns(tx, "active", "young"))
	})
	commitAt(t, s, longAgo, func(tx *Tx, must func(error)) { must(writeTurns(tx, "scheduled", "")) })

	var left []string
	for c, err := range s.Read(t.Context()).EveryConversation() {
		check(t, err)
		_, err = s.ExpireTurns(t.Context(), c, cutoff)
		check(t, err)
		check(t, s.ExpireConversation(t.Context(), c.ID, cutoff))
		entries, err := s.Read(t.Context()).RecentEntries(c)
		check(t, err)
		for _, turn := range transcript.SplitTurns(entries) {
			left = append(left, fmt.Sprint(turn[0].User.Text, len(turn)))
		}
	}
	if want := []string{"straddling…3", "young2", "suspended…2"}; !slices.Equal(left, want) {
		t.Errorf("the turns left, with their sizes, are %q; want %q", left, want)
	}
	expectRows(t, s, `SELECT chat FROM conversations ORDER BY id`, "active", "open", "scheduled")
	expectRows(t, s, `SELECT title FROM branches`)
}
