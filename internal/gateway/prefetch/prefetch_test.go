package prefetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

const limit = 1 << 20

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fakePlatform serves each attachment's key as its content, once before has passed.
type fakePlatform struct {
	chat.Adapter
	before    func(ctx context.Context, a chat.Attachment, download int64) error
	downloads atomic.Int64
}

func (*fakePlatform) LinkLifetime() time.Duration { return time.Hour }

func (p *fakePlatform) Download(ctx context.Context, a chat.Attachment, w io.Writer, _ int64) error {
	download := p.downloads.Add(1)
	if p.before != nil {
		if err := p.before(ctx, a, download); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, a.Key)
	return err
}

type fixture struct {
	*testing.T
	*Fetcher
}

func start(t *testing.T, platform *fakePlatform) fixture {
	t.Parallel()
	s, err := store.Open(t.Context(), t.TempDir(), store.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	f := New(t.Context(), Options{Bot: "main", Adapter: platform, Store: s, Log: zap.NewNop()})
	t.Cleanup(f.Stop)
	return fixture{t, f}
}

func messageWith(key string) chat.Message {
	id := chat.MessageID("message with " + key)
	return chat.Message{ID: id, Chat: "ann", Attachments: []chat.Attachment{{Message: id, Key: key}}}
}

// accept commits a message as the inbox does.
func (f fixture) accept(m chat.Message) {
	f.Helper()
	decide := f.Expect(m, limit)
	err := f.options.Store.Write(f.Context(), func(tx *store.Tx) error {
		return tx.Accept(store.InboxItem{Bot: "main", Conversation: 1, State: store.Waiting, Message: m})
	})
	decide(err == nil)
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) expectContent(m chat.Message) {
	f.Helper()
	var got strings.Builder
	if err := f.Download(f.Context(), m.Attachments[0], &got, limit); err != nil || got.String() != m.Attachments[0].Key {
		f.Errorf("read %q: %v", got.String(), err)
	}
}

func TestAnAttachmentIsDownloadedOnceHoweverOftenItIsRead(t *testing.T) {
	platform := &fakePlatform{}
	f := start(t, platform)
	m := messageWith("minutes")
	f.Expect(m, limit)(false) // a commit that failed
	f.accept(m)
	f.expectContent(m)
	f.expectContent(m)
	if got := platform.downloads.Load(); got != 1 {
		t.Errorf("%d downloads", got)
	}
}

func TestAFailedDownloadIsTriedAgain(t *testing.T) {
	f := start(t, &fakePlatform{before: func(_ context.Context, _ chat.Attachment, download int64) error {
		if download != 2 {
			return errors.New("connection reset")
		}
		return nil
	}})
	m := messageWith("minutes")
	f.accept(m)
	f.expectContent(m)
	f.expectContent(m)
}

func TestATurnDoesNotWaitBehindOtherDownloads(t *testing.T) {
	begun := make(chan struct{}, maxAhead)
	f := start(t, &fakePlatform{before: func(ctx context.Context, a chat.Attachment, _ int64) error {
		if strings.HasPrefix(a.Key, "slow") {
			begun <- struct{}{}
			<-ctx.Done()
		}
		return ctx.Err()
	}})
	for n := range maxAhead {
		f.accept(messageWith(fmt.Sprint("slow ", n)))
		<-begun
	}
	m := messageWith("minutes")
	f.accept(m)
	f.expectContent(m)
}
