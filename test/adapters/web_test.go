package adapters

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/web"
	"gatewayd/internal/store"
	"gatewayd/test/platform"
	"gatewayd/test/storetest"
)

// A browser is the web chat's platform: the real store, and a client that
// repeats a message until it is accepted. Each name has a chat, and everyone is the operator.
type browser struct {
	store.WebChat
	t       testing.TB
	adapter atomic.Pointer[web.Adapter]
	fault   atomic.Pointer[storeFault]
	posting sync.WaitGroup
}

func openBrowser(t testing.TB) platform.Platform {
	dir := t.TempDir()
	storetest.Prepare(t, dir)
	s, err := store.Open(t.Context(), dir, store.Config{})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Write(t.Context(), func(tx *store.Tx) error { return tx.PutBlob(0, report.Blob, report.Content) }); err != nil {
		t.Fatal(err)
	}
	b := &browser{WebChat: s.WebChat(), t: t}
	t.Cleanup(func() {
		b.posting.Wait()
		if err := s.Close(); err != nil {
			t.Errorf("close the store: %v", err)
		}
	})
	return b
}

func newWeb(p platform.Platform, _ map[string]string) chat.Adapter {
	b := p.(*browser)
	b.adapter.Store(web.New(web.Options{Store: b, Redact: func(text string) string { return text }, Now: time.Now}))
	return b.adapter.Load()
}

func (*browser) Settings() map[string]string        { return nil }
func (*browser) UserID(string) string               { return string(chat.Operator) }
func (b *browser) Direct(name string) platform.Chat { return tab{b, chat.ChatID(name)} }
func (*browser) Group() platform.Group              { return nil }
func (*browser) Open(string)                        {}
func (*browser) AddToGroup(string) platform.Group   { return nil }
func (*browser) Drop()                              {}
func (*browser) Refusals() []string                 { return nil }

// A storeFault makes writes fail. If it is Unanswered they fail after their commit,
// as when the socket to PostgreSQL breaks.
type storeFault struct {
	kind   platform.Fault
	hits   atomic.Int32
	lifted atomic.Bool
}

func (f *storeFault) Hits() int { return int(f.hits.Load()) }
func (f *storeFault) Lift()     { f.lifted.Store(true) }

func (b *browser) Break(kind platform.Fault) platform.Injection {
	b.fault.Store(&storeFault{kind: kind})
	return b.fault.Load()
}

func (b *browser) Add(ctx context.Context, in chat.ChatID, p chat.Post, blob string, ends chat.PreviewState) (_ chat.Post, err error) {
	f := b.fault.Load()
	if f == nil || f.lifted.Load() {
		return b.WebChat.Add(ctx, in, p, blob, ends)
	}
	f.hits.Add(1)
	if f.kind == platform.Unanswered {
		_, err = b.WebChat.Add(ctx, in, p, blob, ends)
	}
	return chat.Post{}, errors.Join(err, errors.New("the connection broke"))
}

// A tab shows one chat.
type tab struct {
	*browser
	chat chat.ChatID
}

func (t tab) Post(d platform.Draft) platform.Posted {
	id := rand.Text()
	ctx := t.t.Context()
	var taken atomic.Bool
	say := func() bool {
		_, err := t.adapter.Load().Say(ctx, t.chat, chat.Submission{ID: id, Sender: chat.Person{ID: chat.Operator}, Text: d.Text})
		return err == nil
	}
	t.posting.Go(func() {
		for {
			accepted := say()
			if accepted || ctx.Err() != nil {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		taken.Store(true)
	})
	return platform.Posted{Acknowledged: taken.Load, Redeliver: func() { say() }}
}

// load returns what the chat shows. A draft comes last, as a post with the id zero.
func (t tab) load() (posts []chat.Post) {
	for update, err := range t.adapter.Load().Follow(t.t.Context(), t.chat, 0) {
		if err != nil {
			t.t.Fatal(err)
		}
		for _, p := range update.Posts {
			if at := slices.IndexFunc(posts, func(earlier chat.Post) bool { return earlier.ID == p.Replaces }); at >= 0 {
				posts[at].Card = p.Card
			} else {
				posts = append(posts, p)
			}
		}
		if d := update.Draft; d != nil {
			posts = append(posts, chat.Post{Text: d.Text, Card: &chat.Card{Buttons: []chat.Button{d.Stop}}})
		}
		if update.CaughtUp {
			break
		}
	}
	return posts
}

func (t tab) Messages() (all []platform.Message) {
	for _, p := range t.load() {
		m := platform.Message{ID: strconv.FormatInt(p.ID, 10), FromBot: p.ClientID == "", Text: p.Text}
		if p.FileName != "" {
			file, err := t.File(t.t.Context(), t.chat, p.ID)
			if err != nil {
				t.t.Fatal(err)
			}
			data, err := io.ReadAll(io.NewSectionReader(file.Content, 0, file.Content.Size()))
			if err != nil {
				t.t.Fatal(err)
			}
			m.File = &platform.File{Name: file.Name, Data: data}
		}
		if p.Card != nil {
			m.Text += p.Card.Title + p.Card.Text
			for _, b := range p.Card.Buttons {
				m.Buttons = append(m.Buttons, b.Label)
				m.Link = cmp.Or(b.URL, m.Link)
			}
		}
		all = append(all, m)
	}
	return all
}

func (t tab) Click(_, message, label string) (string, error) {
	for _, p := range t.load() {
		if p.Card == nil || strconv.FormatInt(p.ID, 10) != message {
			continue
		}
		if at := slices.IndexFunc(p.Card.Buttons, func(b chat.Button) bool { return b.Label == label }); at >= 0 {
			press := chat.Press{Action: p.Card.Buttons[at].Action, Person: chat.Person{ID: chat.Operator}, Chat: t.chat}
			return t.adapter.Load().Press(t.t.Context(), p.ID, press)
		}
	}
	return "", errors.New("no such button")
}
