package turns

import (
	"sync"
	"testing"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/test/postgres"
)

// awaitBlockedStatement returns once some statement waits for another transaction's lock.
const awaitBlockedStatement = `DO $$ BEGIN
	WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP PERFORM pg_sleep(0.01); END LOOP;
END $$`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecallDuringAClaimDoesNotFailTheTransaction(t *testing.T) {
	server := postgres.New(t)
	for recalled, wantTaken := range map[chat.MessageID]int{"first": 0, "second": 1} {
		t.Run(string(recalled), func(t *testing.T) {
			url := server.Database(t)
			s, err := store.Open(t.Context(), t.TempDir(), store.Config{URL: url})
			must(t, err)
			defer s.Close()
			id := acceptMessages(t, s, "first", "second")
			bot := &bots.Bot{Agents: map[string]*agent.Agent{"": {}}, Name: "main", Secrets: redact.New(), People: &people.Directory{}}
			runner := &Runner{options: Options{Store: s, Bots: func(chat.BotID) *bots.Bot { return bot }}}

			// The recall commits after the claim has listed the message, while the claim waits to take it.
			var claimed claim
			var claimErr error
			var claiming sync.WaitGroup
			must(t, s.Write(t.Context(), func(tx *store.Tx) error {
				item, err := tx.Item("main", recalled)
				if err != nil {
					return err
				}
				if _, err := tx.Settle(item.ID, store.Cancelled, "recalled"); err != nil {
					return err
				}
				claiming.Go(func() {
					claimErr = s.Write(t.Context(), func(tx *store.Tx) (err error) {
						due, err := tx.Claimable(id)
						if err != nil {
							return err
						}
						claimed, err = runner.claimInTransaction(tx, due)
						return err
					})
				})
				postgres.Exec(t, url, awaitBlockedStatement)
				return nil
			}))
			claiming.Wait()
			must(t, claimErr)

			stored, err := s.Read(t.Context()).Conversation(id)
			must(t, err)
			if len(claimed.taken) != wantTaken || int(stored.LastEntry) != wantTaken || stored.Turn != claimed.Turn {
				t.Errorf("claimed %+v and stored %+v, want %d messages in the turn", claimed, stored, wantTaken)
			}
		})
	}
}

// acceptMessages stores waiting messages in a direct chat, and returns the id of its conversation.
func acceptMessages(t *testing.T, s *store.Store, ids ...chat.MessageID) (conversation int64) {
	must(t, s.Write(t.Context(), func(tx *store.Tx) error {
		c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: "alice"}, "")
		if err != nil {
			return err
		}
		conversation = c.ID
		for _, id := range ids {
			message := chat.Message{ID: id, Chat: "alice", Direct: true, Text: "hello", Created: time.Now()}
			if err := tx.Accept(store.InboxItem{Bot: "main", Conversation: c.ID, State: store.Waiting, Message: message}); err != nil {
				return err
			}
		}
		return nil
	}))
	return conversation
}
