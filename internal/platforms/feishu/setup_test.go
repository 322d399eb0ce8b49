package feishu

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
	emulator "gatewayd/test/feishu"
)

const (
	testTimeout = 30 * time.Second
	secret      = "hunter2-app-secret"

	routeToken  = "POST /open-apis/auth/v3/tenant_access_token/internal"
	routeCreate = "POST /open-apis/im/v1/messages"
	routeReply  = "POST /open-apis/im/v1/messages/{id}/reply"
)

var _ interface {
	chat.Adapter
	chat.Previewer
	chat.Expander
	chat.Fetcher
	chat.Downloader
	chat.HistoryReader
	chat.OrgChart
	chat.Diagnoser
} = (*Adapter)(nil)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fakeSink stands in for the gateway, and records what it is given.
type fakeSink struct {
	accept    func(context.Context) error // if set, its error refuses the message
	accepted  chan chat.Message
	malformed chan error
	pressed   chan chat.Press
	recalls   chan chat.MessageID
	reactions chan chat.Reaction
	resumed   atomic.Int32
	rechecked atomic.Int32 // conversations
	broken    atomic.Bool  // makes every method but Accept fail
}

func newFakeSink() *fakeSink {
	return &fakeSink{
		accepted:  make(chan chat.Message, 1000),
		malformed: make(chan error, 100),
		pressed:   make(chan chat.Press, 100),
		recalls:   make(chan chat.MessageID, 100),
		reactions: make(chan chat.Reaction, 100),
	}
}

func record[T any](s *fakeSink, to chan<- T, v T) error {
	if s.broken.Load() {
		return errors.New("disk full")
	}
	to <- v
	return nil
}

func (s *fakeSink) Press(_ context.Context, p chat.Press) (string, error) {
	return "Noted", record(s, s.pressed, p)
}

func (s *fakeSink) Departed(context.Context, chat.UserID) error { return nil }

func (s *fakeSink) Recall(_ context.Context, id chat.MessageID) error {
	return record(s, s.recalls, id)
}

func (s *fakeSink) React(_ context.Context, r chat.Reaction) error { return record(s, s.reactions, r) }

func (s *fakeSink) Resumed() { s.resumed.Add(1) }

func (s *fakeSink) Recheck(conversations int) { s.rechecked.Add(int32(conversations)) }

func (*fakeSink) Opened(context.Context, chat.Opening) error    { return nil }
func (*fakeSink) Choose(context.Context, chat.MenuChoice) error { return nil }

func (s *fakeSink) Accept(ctx context.Context, m chat.Message) error {
	if s.accept != nil {
		if err := s.accept(ctx); err != nil {
			return err
		}
	}
	s.accepted <- m
	return nil
}

func (s *fakeSink) Malformed(cause error) { s.malformed <- cause }

// setup is an adapter, the emulated platform, and Alice's direct chat with the bot.
type setup struct {
	*Adapter
	t        *testing.T
	platform *emulator.Server
	app      *emulator.App
	dm       *emulator.Chat
	sink     *fakeSink
	logs     *observer.ObservedLogs
	registry *prometheus.Registry
}

// newSetup returns a setup whose adapter is not connected yet.
func newSetup(t *testing.T, adjust ...func(*Options)) *setup {
	t.Helper()
	platform, err := emulator.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(platform.Close)
	core, logs := observer.New(zap.DebugLevel)
	s := &setup{
		t:        t,
		platform: platform,
		app:      platform.AddApp("cli_test", secret),
		logs:     logs,
		registry: prometheus.NewRegistry(),
		sink:     newFakeSink(),
	}
	s.dm = s.app.Direct("alice")
	retries := slices.Repeat([]time.Duration{50 * time.Millisecond}, 4)
	s.app.SetClock(emulator.Clock{PingInterval: time.Minute, AckTimeout: testTimeout, Retries: retries})
	options := Options{
		Bot: "main", Config: Config{AppID: s.app.ID, AppSecret: secret, Domain: platform.URL, WorkingReaction: true},
		Log: zap.New(core), Metrics: platforms.NewMetrics(s.registry), PoolMetrics: executor.NewMetrics(s.registry),
	}
	for _, apply := range adjust {
		apply(&options)
	}
	s.Adapter = New(options)
	t.Cleanup(s.disconnect)
	return s
}

// start marks the test as parallel, and returns a setup whose bot is connected and ready.
func start(t *testing.T, adjust ...func(*Options)) *setup {
	t.Helper()
	t.Parallel()
	s := newSetup(t, adjust...)
	s.connect()
	s.awaitReady()
	return s
}

func (s *setup) connect() {
	s.t.Helper()
	if err := s.Connect(s.t.Context(), s.sink); err != nil {
		s.t.Fatal(err)
	}
}

func (s *setup) disconnect() {
	s.t.Helper()
	if err := s.Disconnect(context.Background()); err != nil {
		s.t.Error(err)
	}
}

// waitUntil polls for a state that has no signal to wait on.
func (s *setup) waitUntil(what string, reached func() bool) {
	s.t.Helper()
	deadline := time.After(testTimeout)
	tick := time.Tick(5 * time.Millisecond)
	for !reached() {
		select {
		case <-tick:
		case <-deadline:
			s.t.Fatalf("gave up waiting until %s; problems: %q", what, s.Problems())
		}
	}
}

func (s *setup) awaitReady() {
	s.t.Helper()
	s.waitUntil("the bot is ready", func() bool { return len(s.Problems()) == 0 && s.app.Connections() == 1 })
}

func (s *setup) hasProblem(words string) bool {
	return strings.Contains(strings.Join(s.Problems(), "\n"), words)
}

// metric sums the series of a counter or gauge that have all the given label values.
func (s *setup) metric(name string, values ...string) (sum float64) {
	s.t.Helper()
	families, err := s.registry.Gather()
	if err != nil {
		s.t.Fatal(err)
	}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			missing := slices.Clone(values)
			for _, label := range series.GetLabel() {
				missing = slices.DeleteFunc(missing, func(v string) bool { return v == label.GetValue() })
			}
			if family.GetName() == name && len(missing) == 0 {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
	}
	return sum
}

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(testTimeout):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// nextMessage returns the next message that the gateway accepted.
func (s *setup) nextMessage() chat.Message {
	s.t.Helper()
	return next(s.t, s.sink.accepted)
}

// ackCodes waits for an event to settle, and returns how each delivery was answered.
func (s *setup) ackCodes(e *emulator.Event) (codes []int) {
	s.t.Helper()
	next(s.t, e.Settled())
	for _, ack := range e.Acks() {
		codes = append(codes, ack.Code)
	}
	return codes
}

func (s *setup) toAlice() chat.Address { return chat.Address{Chat: chat.ChatID(s.dm.ID), Direct: true} }

// part returns a short reply as one part, with its text as the key.
func (s *setup) part(to chat.Address, text string) chat.Part {
	return s.Split(chat.Reply{Key: text, To: to, Text: text})[0]
}

// deliver sends parts in order and follows Instead, as the outbox does, but retries nothing.
func (s *setup) deliver(parts ...chat.Part) *chat.SendError {
	for _, p := range parts {
		failure := s.attempt(p)
		if failure != nil && len(failure.Replacements) > 0 {
			failure = s.deliver(failure.Replacements...)
		}
		if failure != nil {
			return failure
		}
	}
	return nil
}

func (s *setup) mustDeliver(parts ...chat.Part) {
	s.t.Helper()
	if failure := s.deliver(parts...); failure != nil {
		s.t.Error(failure)
	}
}

func (s *setup) attempt(p chat.Part) *chat.SendError {
	if _, err := s.Send(s.t.Context(), p); err != nil {
		return err.(*chat.SendError) //nolint:errorlint // Send promises that every error is one
	}
	return nil
}

func botMessages(c *emulator.Chat) []emulator.Message {
	return slices.DeleteFunc(c.Messages(), func(m emulator.Message) bool { return !m.FromBot })
}

func concurrently(count int, do func(n int)) {
	var wg sync.WaitGroup
	for n := range count {
		wg.Go(func() { do(n) })
	}
	wg.Wait()
}
