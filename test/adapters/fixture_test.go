package adapters

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/chat"
	"gatewayd/test/platform"
)

const testTimeout = 30 * time.Second

// A fixture is an adapter between its platform and a fake gateway.
type fixture struct {
	*testing.T
	chat.Adapter
	subject  subject
	platform platform.Platform
	traits   platform.Traits
	dm       platform.Chat // alice's
	sink     *sink
}

func newFixture(t *testing.T, subject subject) *fixture {
	s := &fixture{T: t, subject: subject, platform: subject.platform(t), sink: &sink{}}
	s.traits = platform.TraitsOf(s.platform)
	s.dm = s.platform.Direct("alice")
	t.Cleanup(func() { s.must(s.Disconnect(context.Background())) })
	s.restart(s.platform.Settings())
	s.awaitReady()
	return s
}

// restart disconnects the adapter and connects a new one, as a restart of the daemon does.
func (s *fixture) restart(settings map[string]string) {
	s.Helper()
	if s.Adapter != nil {
		s.must(s.Disconnect(s.Context()))
	}
	s.Adapter = s.subject.adapter(s.platform, settings)
	s.connect()
}

// restartAndWait restarts the adapter with the right settings, and waits until it is ready.
func (s *fixture) restartAndWait() {
	s.Helper()
	s.restart(s.platform.Settings())
	s.awaitReady()
}

// connect cancels Connect's context as soon as it returns, because the adapter must keep receiving after that.
func (s *fixture) connect() {
	s.Helper()
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	s.must(s.Connect(ctx, s.sink))
}

// optional returns the adapter as an I, or skips the rest of the test.
func optional[I any](s *fixture) I {
	s.Helper()
	as, ok := s.Adapter.(I)
	if !ok {
		s.Skipf("the adapter is no %v", reflect.TypeFor[I]())
	}
	return as
}

func (s *fixture) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *fixture) assertEqual(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *fixture) waitUntil(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s; problems: %q; refusals: %q", what, s.Problems(), s.platform.Refusals())
		}
	}
}

func (s *fixture) awaitReady() {
	s.Helper()
	s.waitUntil("the bot is ready", func() bool { return len(s.Problems()) == 0 })
}

// awaitMessage waits for the gateway to have a message with this text, and returns it as the store would.
func (s *fixture) awaitMessage(text string) chat.Message {
	s.Helper()
	s.waitUntil("the gateway has "+text, func() bool { return len(s.sink.messagesWithText(text)) > 0 })
	return jsonRoundTrip(s, s.sink.messagesWithText(text)[0])
}

// ask posts a message, and returns the address for its reply.
func (s *fixture) ask(in platform.Chat, d platform.Draft) chat.Address {
	s.Helper()
	in.Post(d)
	return s.awaitMessage(d.Text).ReplyAddress()
}

func (s *fixture) askDirectly() chat.Address {
	s.Helper()
	return s.ask(s.dm, platform.Draft{Text: "a question"})
}

// jsonRoundTrip encodes and decodes a value, which keeps only what would survive a restart.
func jsonRoundTrip[T any](s *fixture, v T) (back T) {
	s.Helper()
	encoded, err := json.Marshal(v)
	s.must(err)
	s.must(json.Unmarshal(encoded, &back))
	return back
}

// attempt sends a part once.
func (s *fixture) attempt(ctx context.Context, p chat.Part) (chat.MessageID, *chat.SendError) {
	id, err := s.Send(ctx, p)
	failure, classified := errors.AsType[*chat.SendError](err)
	if err != nil && !classified {
		s.Errorf("Send returned %v, which is no SendError", err)
	}
	return id, failure
}

// reply sends a reply as the outbox does, including fallbacks but no retries, and returns the last
// message shown. edits is the message that r.Replaces refers to.
func (s *fixture) reply(r chat.Reply, edits chat.MessageID) (last chat.MessageID) {
	s.Helper()
	for parts := s.Split(r); len(parts) > 0; {
		p := jsonRoundTrip(s, parts[0])
		if p.File != nil {
			p.File.Content = r.File.Content
		}
		if p.Replaces != "" {
			p.Edits = edits
		}
		id, failure := s.attempt(s.Context(), p)
		if failure != nil {
			if len(failure.Replacements) == 0 {
				s.Fatal(failure)
			}
			parts = slices.Concat(failure.Replacements, parts[1:])
			continue
		}
		if id != "" {
			last = id
		}
		parts = parts[1:]
	}
	return last
}

func (s *fixture) say(to chat.Address, text string) chat.MessageID {
	s.Helper()
	return s.reply(chat.Reply{Key: text, To: to, Text: text}, "")
}

// botTexts lists the bot's texts in a chat.
func botTexts(c platform.Chat) (texts []string) {
	for _, m := range platform.FromBot(c) {
		texts = append(texts, m.Text)
	}
	return texts
}

// A sink records what the adapter hands to the gateway.
type sink struct {
	mu       sync.Mutex
	commit   func() error // if set, runs before a message is recorded and may refuse it
	messages []chat.Message
	presses  []chat.Press
}

func (k *sink) onCommit(commit func() error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.commit = commit
}

func (k *sink) Accept(_ context.Context, m chat.Message) error {
	k.mu.Lock()
	commit := k.commit
	k.mu.Unlock()
	if commit != nil {
		if err := commit(); err != nil {
			return err
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.messages = append(k.messages, m)
	return nil
}

func (k *sink) Press(_ context.Context, p chat.Press) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.presses = append(k.presses, p)
	return "Noted", nil
}

func (*sink) Departed(context.Context, chat.UserID) error { return nil }

func (*sink) Recall(context.Context, chat.MessageID) error { return nil }
func (*sink) React(context.Context, chat.Reaction) error   { return nil }
func (*sink) Recheck(int)                                  {}

func (*sink) Opened(context.Context, chat.Opening) error    { return nil }
func (*sink) Choose(context.Context, chat.MenuChoice) error { return nil }
func (*sink) Resumed()                                      {}
func (*sink) Malformed(error)                               {}

func (k *sink) messagesWithText(text string) []chat.Message {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(k.messages), func(m chat.Message) bool { return m.Text != text })
}

func (k *sink) pressed() []chat.Press {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.presses)
}
