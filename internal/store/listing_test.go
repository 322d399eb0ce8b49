package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// addConversations adds conversations in one instant, each with some entries. The last entry of each names its chat.
func addConversations(tx *Tx, conversations, entries int) error {
	for n := range conversations {
		c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: chat.ChatID(fmt.Sprint("c", n))}, "")
		added := make([]transcript.Entry, entries)
		for i := range added {
			added[i].User = &transcript.User{Text: strings.Repeat("生产环境 is fine. ", 25)}
		}
		added[entries-1].User.Text = fmt.Sprintf("告警 %d!", n)
		if err == nil {
			_, err = tx.Append(c.ID, added...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestListingYieldsEveryConversationOnce(t *testing.T) {
	s := open(t)
	const count = 150
	commit(t, s, func(tx *Tx) error { return addConversations(tx, count, 1) })
	next, hits := int64(count), 0
	for c, err := range s.Read(t.Context()).ListConversations(ConversationFilter{Search: "警 7!"}) {
		check(t, err)
		if c.ID != next {
			t.Fatalf("got conversation %d, want %d", c.ID, next)
		}
		next--
		if c.MayMatchText {
			hits++
		}
	}
	if next != 0 || hits != 1 {
		t.Errorf("%d were left out, and %d were hits", next, hits)
	}
}

func TestAnIdempotencyKeyIsFirstOnce(t *testing.T) {
	s := open(t)
	firsts := make(chan string, 8)
	for range cap(firsts) {
		go func() {
			var id string
			var first bool
			err := s.Write(t.Context(), func(tx *Tx) (err error) {
				id, first, err = tx.RecordRequest("key", []byte("a"))
				return err
			})
			if err != nil {
				t.Error(err)
			}
			firsts <- fmt.Sprint(id, " ", first)
		}()
	}
	seen := map[string]int{}
	for range cap(firsts) {
		seen[<-firsts]++
	}
	for answer, times := range seen {
		if len(seen) != 2 || (strings.HasSuffix(answer, "true") && times != 1) {
			t.Fatalf("got %v", seen)
		}
	}
	err := s.Write(t.Context(), func(tx *Tx) error {
		_, _, err := tx.RecordRequest("key", []byte("b"))
		return err
	})
	if !errors.Is(err, ErrKeyReused) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkBrowse reads 10,000 conversations of 10 entries: their first page, and all of them in a search that finds nothing.
func BenchmarkBrowse(b *testing.B) {
	s, err := Open(b.Context(), b.TempDir(), Config{})
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	if err := s.Write(b.Context(), func(tx *Tx) error { return addConversations(tx, 10_000, 10) }); err != nil {
		b.Fatal(err)
	}
	for name, search := range map[string]string{"page": "", "search": "部署"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, err := range s.Read(b.Context()).ListConversations(ConversationFilter{Search: search}) {
					if err != nil {
						b.Fatal(err)
					} else if search == "" {
						break
					}
				}
			}
		})
	}
}
