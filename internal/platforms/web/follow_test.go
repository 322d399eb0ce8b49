package web

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/test/storetest"
)

const room chat.ChatID = "default.a"

// hintlessStore is a store whose hints are all lost, as while PostgreSQL's listener reconnects.
type hintlessStore struct{ Store }

func (hintlessStore) Watch(func(chat.ChatID)) func() { return func() {} }

// withAdapter runs a test under synctest, which fails it if any goroutine outlives it.
func withAdapter(t *testing.T, test func(*testing.T, *Adapter)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := storetest.Open(t)
		a := New(Options{Store: s.WebChat(), Now: s.Now})
		must(t, a.Connect(t.Context(), nil))
		test(t, a)
		must(t, a.Disconnect(t.Context()))
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reply(t *testing.T, a *Adapter, r chat.Reply) {
	r.To.Chat = room
	for _, part := range a.Split(r) {
		_, err := a.Send(t.Context(), part)
		must(t, err)
	}
}

// follow returns a function that waits for a reader's next update.
func follow(t *testing.T, a *Adapter) (next func() chat.Update, stop func()) {
	pull, stop := iter.Pull2(a.Follow(t.Context(), room, 0))
	return func() chat.Update {
		update, err, _ := pull()
		must(t, err)
		return update
	}, stop
}

func TestAReaderWhoFallsBehindMissesNothing(t *testing.T) {
	withAdapter(t, func(t *testing.T, a *Adapter) {
		next, stop := follow(t, a)
		defer stop()
		next()
		const count = 2*postsPerUpdate + 1
		for n := range count {
			reply(t, a, chat.Reply{Key: fmt.Sprint(n), Text: fmt.Sprint(n)})
		}
		var posts []chat.Post
		for u := (chat.Update{}); !u.CaughtUp; posts = append(posts, u.Posts...) {
			u = next()
		}
		if len(posts) != count || posts[count-1].Text != fmt.Sprint(count-1) {
			t.Errorf("got %+v", posts)
		}
	})
}

func TestAReplyEndsItsOwnDraftAndNoLaterOne(t *testing.T) {
	withAdapter(t, func(t *testing.T, a *Adapter) {
		show := func(f chat.Frame) (state chat.PreviewState) {
			save := func(_ context.Context, saved chat.PreviewState) error { state = saved; return nil }
			must(t, a.Preview(chat.PreviewOptions{To: chat.Address{Chat: room}, Save: save}).Show(t.Context(), f))
			return state
		}
		next, stop := follow(t, a)
		defer stop()
		first, second := show(chat.Frame{Text: "first"}), show(chat.Frame{Tool: "shell"})
		reply(t, a, chat.Reply{Key: "late", Text: "answer", Preview: first})
		if u := next(); len(u.Posts) != 1 || u.Draft == nil || u.Draft.Tool != "shell" {
			t.Fatalf("got %+v", u)
		}
		reply(t, a, chat.Reply{Key: "stopped", Preview: second})
		if u := next(); !u.DraftEnded || u.Draft != nil || len(u.Posts) != 0 {
			t.Errorf("got %+v", u)
		}
	})
}

func TestALostHintCostsASecond(t *testing.T) {
	withAdapter(t, func(t *testing.T, a *Adapter) {
		must(t, a.Disconnect(t.Context()))
		a.options.Store = hintlessStore{a.options.Store}
		must(t, a.Connect(t.Context(), nil))
		next, stop := follow(t, a)
		defer stop()
		next()
		reply(t, a, chat.Reply{Key: "a", Text: "a"})
		began := time.Now()
		u := next()
		if len(u.Posts) != 1 || !u.Tick || time.Since(began) != time.Second {
			t.Errorf("got %+v after %v", u, time.Since(began))
		}
	})
}

func TestReadersLeaveNothingBehind(t *testing.T) {
	withAdapter(t, func(t *testing.T, a *Adapter) {
		tab, closeTab := context.WithCancel(t.Context())
		for in, ctx := range map[chat.ChatID]context.Context{room: tab, "ended by Disconnect": context.Background()} {
			go func() {
				for range a.Follow(ctx, in, 0) {
				}
			}()
		}
		synctest.Wait()
		if !a.Watched(room) {
			t.Error("an open tab does not watch")
		}
		closeTab()
		synctest.Wait()
		if a.Watched(room) || len(a.readers.hints) != 1 {
			t.Errorf("a closed tab left %v", a.readers.hints)
		}
	})
}
