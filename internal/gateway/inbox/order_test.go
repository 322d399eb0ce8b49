package inbox

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
)

func TestOneSendersMessagesCommitInOrderAndHoldUpNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order senderOrder
		committed := make(chan string, 5)
		arrive := func(ctx context.Context, person chat.UserID, name string, commit time.Duration) {
			go func() {
				done := order.wait(ctx, chat.Message{Chat: "group", Sender: chat.Person{ID: person}})
				defer done()
				time.Sleep(commit)
				committed <- name
			}()
			synctest.Wait()
		}
		impatient, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		arrive(t.Context(), "alice", "first", time.Minute)
		arrive(t.Context(), "alice", "second", time.Second)
		arrive(t.Context(), "alice", "third", 0)
		arrive(t.Context(), "bob", "bob's", time.Second)
		arrive(impatient, "alice", "given up", 0)

		got := []string{<-committed, <-committed, <-committed, <-committed, <-committed}
		if want := []string{"bob's", "given up", "first", "second", "third"}; !slices.Equal(got, want) {
			t.Errorf("the order was %q, want %q", got, want)
		}
		synctest.Wait()
		if len(order.latest) != 0 {
			t.Errorf("%d senders are still tracked", len(order.latest))
		}
	})
}
