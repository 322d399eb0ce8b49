package slack

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
	fake "gatewayd/test/slack"
)

const patience = 30 * time.Second

var _ interface {
	chat.Adapter
	chat.Previewer
	chat.Expander
	chat.Fetcher
	chat.Downloader
	chat.HistoryReader
	chat.Diagnoser
} = (*Adapter)(nil)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// scene is an adapter, an emulated workspace, and the gateway's side of the sink.
type scene struct {
	*Adapter
	t               *testing.T
	server          *fake.Server
	app             *fake.App
	direct, channel *fake.Chat

	onAccept  func(context.Context, chat.Message) error
	messages  chan chat.Message
	presses   chan chat.Press
	recalls   chan chat.MessageID
	reactions chan chat.Reaction
	resumed   chan struct{}
	malformed chan error
}

// newScene has not connected yet.
func newScene(t *testing.T, adjust ...func(*Options)) *scene {
	t.Parallel()
	server, err := fake.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	app := server.AddApp("gatewayd")
	app.SetClock(fake.Clock{PingInterval: time.Second, AckTimeout: patience, Retries: []time.Duration{time.Second, time.Second, time.Second}})
	o := Options{
		Bot: "main", Config: Config{BotToken: app.BotToken, AppToken: app.AppToken, Domain: server.URL}, Log: zap.NewNop(),
		Metrics: platforms.NewMetrics(prometheus.NewRegistry()), PoolMetrics: executor.NewMetrics(nil),
	}
	for _, f := range adjust {
		f(&o)
	}
	s := &scene{
		Adapter: New(o), t: t, server: server, app: app, direct: app.Direct("ada"), channel: server.NewGroup("ada", app),
		messages: make(chan chat.Message, 1000), presses: make(chan chat.Press, 10), recalls: make(chan chat.MessageID, 10),
		reactions: make(chan chat.Reaction, 10), resumed: make(chan struct{}, 100), malformed: make(chan error, 10),
	}
	t.Cleanup(func() { s.must(s.Disconnect(context.Background())) })
	return s
}

func connected(t *testing.T, adjust ...func(*Options)) *scene {
	return newScene(t, adjust...).connect()
}

func (s *scene) connect() *scene {
	s.must(s.Connect(s.t.Context(), s))
	next(s.t, s.resumed)
	return s
}

func (s *scene) Accept(ctx context.Context, m chat.Message) error {
	if s.onAccept != nil {
		if err := s.onAccept(ctx, m); err != nil {
			return err
		}
	}
	s.messages <- m
	return nil
}

func (s *scene) Press(_ context.Context, p chat.Press) (string, error) {
	s.presses <- p
	return "Noted <!here>", nil
}

func (s *scene) Recall(_ context.Context, id chat.MessageID) error { s.recalls <- id; return nil }
func (s *scene) React(_ context.Context, r chat.Reaction) error    { s.reactions <- r; return nil }
func (s *scene) Resumed()                                          { s.resumed <- struct{}{} }
func (s *scene) Malformed(cause error)                             { s.malformed <- cause }

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func next[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// eventually is for health and connections, which give no signal.
func (s *scene) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); <-time.After(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never saw %s; problems: %q", what, s.Problems())
		}
	}
}

func (s *scene) awaitProblem(text string) {
	s.t.Helper()
	s.eventually(text, func() bool { return strings.Contains(strings.Join(s.Problems(), "\n"), text) })
}

func (s *scene) acked(events ...*fake.Event) {
	s.t.Helper()
	for _, e := range events {
		if next(s.t, e.Settled()); !e.Acked() {
			s.t.Fatalf("not acknowledged: %v", e.Acks())
		}
	}
}

func in(c *fake.Chat) chat.Address { return chat.Address{Chat: chat.ChatID(c.ID)} }

// deliver sends parts as the outbox does while all goes well or a step down is offered, and returns the last id.
func (s *scene) deliver(parts ...chat.Part) (id chat.MessageID) {
	s.t.Helper()
	for _, p := range parts {
		var err error
		id, err = s.Send(s.t.Context(), p)
		if failure, ok := errors.AsType[*chat.SendError](err); ok && len(failure.Instead) > 0 {
			id, err = s.deliver(failure.Instead...), nil
		}
		s.must(err)
	}
	return id
}

func (s *scene) reply(r chat.Reply) chat.MessageID {
	s.t.Helper()
	return s.deliver(s.Split(r)...)
}

func (s *scene) fail(p chat.Part) *chat.SendError {
	s.t.Helper()
	_, err := s.Send(s.t.Context(), p)
	failure, ok := errors.AsType[*chat.SendError](err)
	if !ok {
		s.t.Fatalf("Send returned %v, want a SendError", err)
	}
	return failure
}

// said lists the texts of the bots in a chat.
func said(c *fake.Chat) (texts []string) {
	for _, m := range c.Messages() {
		if m.FromBot {
			texts = append(texts, m.Text)
		}
	}
	return texts
}
