package telegram

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
	fake "gatewayd/test/telegram"
)

const testTimeout = 30 * time.Second

var _ interface {
	chat.Adapter
	chat.Previewer
	chat.Downloader
	chat.Diagnoser
} = (*Adapter)(nil)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a default: the command line is parsed later
	_ = flag.Set("rapid.nofailfile", "true")
	goleak.VerifyTestMain(m)
}

// sink records what the gateway is given.
type sink struct {
	messages  chan chat.Message
	presses   chan chat.Press
	reactions chan chat.Reaction
	malformed chan error
	resumed   atomic.Int32
	failing   atomic.Bool
	storing   func() // if set, runs before a message is stored
}

func (s *sink) Accept(_ context.Context, m chat.Message) error {
	if s.storing != nil {
		s.storing()
	}
	if s.failing.Load() {
		return errors.New("disk full")
	}
	s.messages <- m
	return nil
}

func (s *sink) Press(_ context.Context, p chat.Press) (string, error) {
	if s.failing.Load() {
		return "", errors.New("disk full")
	}
	s.presses <- p
	return strings.Repeat("Done. ", 50), nil
}

func (s *sink) React(_ context.Context, r chat.Reaction) error { s.reactions <- r; return nil }
func (s *sink) Departed(context.Context, chat.UserID) error    { return nil }
func (s *sink) Recall(context.Context, chat.MessageID) error   { return nil }
func (s *sink) Recheck(int)                                    {}

func (*sink) Opened(context.Context, chat.Opening) error    { return nil }
func (*sink) Choose(context.Context, chat.MenuChoice) error { return nil }
func (s *sink) Resumed()                                    { s.resumed.Add(1) }
func (s *sink) Malformed(cause error)                       { s.malformed <- cause }

// fixture holds an adapter, the emulator that it talks to, and Ann's direct chat there.
type fixture struct {
	*testing.T
	*Adapter
	*sink
	server *fake.Server
	bot    *fake.Bot
	ann    *fake.Chat
}

func newFixture(t *testing.T, change ...func(*Options)) *fixture {
	t.Parallel()
	server, err := fake.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	b := server.NewBot("helper_bot")
	return (&fixture{T: t, server: server, bot: b, ann: b.Direct("ann")}).replica(change...)
}

// replica returns a fixture for another process of the same bot. The test fails if its log shows the token.
func (s fixture) replica(change ...func(*Options)) *fixture {
	core, logs := observer.New(zap.DebugLevel)
	o := Options{
		Bot: "main", Config: Config{BotToken: s.bot.Token, Domain: s.server.URL}, Log: zap.New(core),
		Metrics: platforms.NewMetrics(prometheus.NewRegistry()), PoolMetrics: executor.NewMetrics(nil),
	}
	for _, apply := range change {
		apply(&o)
	}
	s.Adapter = New(o)
	s.sink = &sink{
		messages: make(chan chat.Message, 64), presses: make(chan chat.Press, 64),
		reactions: make(chan chat.Reaction, 64), malformed: make(chan error, 64),
	}
	s.Cleanup(func() {
		s.must(s.Disconnect(context.Background()))
		for _, entry := range logs.All() {
			s.assertNoToken(entry.Message, entry.ContextMap())
		}
	})
	return &s
}

func (s *fixture) connect() *fixture {
	s.must(s.Connect(s.Context(), s.sink))
	return s
}

func (s *fixture) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *fixture) assertEqual(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("(-want +got)\n%s", diff)
	}
}

func (s *fixture) assertNoToken(shown ...any) {
	s.Helper()
	_, secret, _ := strings.Cut(s.bot.Token, ":")
	if text := fmt.Sprintf("%+v", shown); strings.Contains(text, secret) {
		s.Errorf("the token shows in %s", text)
	}
}

func receiveFrom[T any](s *fixture, events <-chan T) (event T) {
	s.Helper()
	select {
	case event = <-events:
	case <-time.After(testTimeout):
		s.Fatalf("no %T arrived; problems: %q", event, s.Problems())
	}
	return event
}

func (s *fixture) nextMessage() chat.Message {
	s.Helper()
	return receiveFrom(s, s.messages)
}

// awaitProblem waits for a problem that contains text, or with "" for there to be none.
// Health gives no signal, so it is probed as the daemon's callers do.
func (s *fixture) awaitProblem(text string) {
	s.Helper()
	probes := time.Tick(5 * time.Millisecond)
	for began := time.Now(); time.Since(began) < testTimeout; <-probes {
		problems := strings.Join(s.Problems(), "\n")
		s.assertNoToken(problems)
		if strings.Contains(problems, text) && (text != "" || problems == "") {
			return
		}
	}
	s.Fatalf("problems are %q, want %q", s.Problems(), text)
}

func addressOf(c *fake.Chat) chat.Address {
	return chat.Address{Chat: formatID[chat.ChatID](c.ID), Direct: c.ID > 0}
}

// reply sends a reply as the outbox does, and returns the last message's id. The default address is Ann's.
func (s *fixture) reply(r chat.Reply) (last chat.MessageID) {
	s.Helper()
	if r.To == (chat.Address{}) {
		r.To = addressOf(s.ann)
	}
	for parts := s.Split(r); len(parts) > 0; {
		id, err := s.Send(s.Context(), parts[0])
		failure, _ := errors.AsType[*chat.SendError](err)
		switch {
		case err == nil:
			last = id
			parts = parts[1:]
		case failure.Reason == chat.Ambiguous && !parts[0].Uncertain:
			parts[0].Uncertain = true
		case len(failure.Replacements) > 0:
			parts = slices.Concat(failure.Replacements, parts[1:])
		default:
			s.Fatal(err)
		}
	}
	return last
}

// sendError returns the error of the first attempt to send a reply, which must fail.
func (s *fixture) sendError(ctx context.Context, r chat.Reply) *chat.SendError {
	s.Helper()
	_, err := s.Send(ctx, s.Split(r)[0])
	failure, ok := errors.AsType[*chat.SendError](err)
	if !ok {
		s.Fatalf("got %v, want a SendError", err)
	}
	s.assertNoToken(failure)
	return failure
}

func texts(c *fake.Chat) (all []string) {
	for _, m := range c.Messages() {
		all = append(all, m.Text)
	}
	return all
}

func latest(c *fake.Chat) fake.Message {
	all := c.Messages()
	return all[len(all)-1]
}
