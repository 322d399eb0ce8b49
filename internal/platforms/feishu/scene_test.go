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
	patience = 30 * time.Second
	secret   = "hunter2-app-secret"
	// sdkJanitor is the goroutine that the SDK starts for a socket client, and cannot stop.
	sdkJanitor = "github.com/larksuite/oapi-sdk-go/v3/cache.(*cron).start"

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

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction(sdkJanitor)) }

// sink stands in for the gateway.
type sink struct {
	accept    func(context.Context) error // decides on each message, if set
	accepted  chan chat.Message
	malformed chan error
	pressed   chan chat.Press
	recalls   chan chat.MessageID
	reactions chan chat.Reaction
	resumed   atomic.Int32
	broken    atomic.Bool // fails all but messages
}

func newSink() *sink {
	return &sink{
		accepted: make(chan chat.Message, 1000), malformed: make(chan error, 100), pressed: make(chan chat.Press, 100),
		recalls: make(chan chat.MessageID, 100), reactions: make(chan chat.Reaction, 100),
	}
}

func record[T any](s *sink, to chan<- T, v T) error {
	if s.broken.Load() {
		return errors.New("disk full")
	}
	to <- v
	return nil
}

func (s *sink) Press(_ context.Context, p chat.Press) (string, error) {
	return "Noted", record(s, s.pressed, p)
}

func (s *sink) Recall(_ context.Context, id chat.MessageID) error { return record(s, s.recalls, id) }

func (s *sink) React(_ context.Context, r chat.Reaction) error { return record(s, s.reactions, r) }

func (s *sink) Resumed() { s.resumed.Add(1) }

func (s *sink) Accept(ctx context.Context, m chat.Message) error {
	if s.accept != nil {
		if err := s.accept(ctx); err != nil {
			return err
		}
	}
	s.accepted <- m
	return nil
}

func (s *sink) Malformed(cause error) { s.malformed <- cause }

// scene is an adapter, the emulated platform, and Alice's direct chat with the bot.
type scene struct {
	*Adapter
	t        *testing.T
	platform *emulator.Server
	app      *emulator.App
	dm       *emulator.Chat
	sink     *sink
	logs     *observer.ObservedLogs
	registry *prometheus.Registry
}

// newScene leaves the adapter unconnected.
func newScene(t *testing.T, adjust ...func(*Options)) *scene {
	t.Helper()
	platform, err := emulator.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(platform.Close)
	core, logs := observer.New(zap.DebugLevel)
	s := &scene{
		t: t, platform: platform, app: platform.AddApp("cli_test", secret), logs: logs, registry: prometheus.NewRegistry(),
		sink: newSink(),
	}
	s.dm = s.app.Direct("alice")
	s.app.SetClock(emulator.Clock{PingInterval: time.Minute, AckTimeout: patience, Retries: slices.Repeat([]time.Duration{50 * time.Millisecond}, 4)})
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

// start returns a scene whose bot is ready, for a parallel test.
func start(t *testing.T, adjust ...func(*Options)) *scene {
	t.Helper()
	t.Parallel()
	s := newScene(t, adjust...)
	s.connect()
	s.awaitReady()
	return s
}

func (s *scene) connect() {
	s.t.Helper()
	if err := s.Connect(s.t.Context(), s.sink); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) disconnect() {
	s.t.Helper()
	if err := s.Disconnect(context.Background()); err != nil {
		s.t.Error(err)
	}
}

// until waits for a state that has no signal.
func (s *scene) until(what string, reached func() bool) {
	s.t.Helper()
	for deadline, tick := time.After(patience), time.Tick(5*time.Millisecond); !reached(); {
		select {
		case <-tick:
		case <-deadline:
			s.t.Fatalf("gave up waiting until %s; problems: %q", what, s.Problems())
		}
	}
}

func (s *scene) awaitReady() {
	s.t.Helper()
	s.until("the bot is ready", func() bool { return len(s.Problems()) == 0 && s.app.Connections() == 1 })
}

func (s *scene) reports(words string) bool {
	return strings.Contains(strings.Join(s.Problems(), "\n"), words)
}

// metric sums the series of a counter or gauge that have all the given label values.
func (s *scene) metric(name string, values ...string) (sum float64) {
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
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// heard returns the next message that the gateway accepted.
func (s *scene) heard() chat.Message {
	s.t.Helper()
	return next(s.t, s.sink.accepted)
}

// ackCodes waits for an event to settle, and returns how each delivery was answered.
func (s *scene) ackCodes(e *emulator.Event) (codes []int) {
	s.t.Helper()
	next(s.t, e.Settled())
	for _, ack := range e.Acks() {
		codes = append(codes, ack.Code)
	}
	return codes
}

func (s *scene) toAlice() chat.Address { return chat.Address{Chat: chat.ChatID(s.dm.ID), Direct: true} }

// part is a short reply, keyed by its text.
func (s *scene) part(to chat.Address, text string) chat.Part {
	return s.Split(chat.Reply{Key: text, To: to, Text: text})[0]
}

// deliver does what the outbox does, but for retrying: it sends parts in order, and follows Instead.
func (s *scene) deliver(parts ...chat.Part) *chat.SendError {
	for _, p := range parts {
		failure := s.attempt(p)
		if failure != nil && len(failure.Instead) > 0 {
			failure = s.deliver(failure.Instead...)
		}
		if failure != nil {
			return failure
		}
	}
	return nil
}

func (s *scene) mustDeliver(parts ...chat.Part) {
	s.t.Helper()
	if failure := s.deliver(parts...); failure != nil {
		s.t.Error(failure)
	}
}

func (s *scene) attempt(p chat.Part) *chat.SendError {
	if _, err := s.Send(s.t.Context(), p); err != nil {
		return err.(*chat.SendError) //nolint:errorlint // the contract: every error is one
	}
	return nil
}

func botSaid(c *emulator.Chat) []emulator.Message {
	return slices.DeleteFunc(c.Messages(), func(m emulator.Message) bool { return !m.FromBot })
}

func concurrently(count int, do func(n int)) {
	var wg sync.WaitGroup
	for n := range count {
		wg.Go(func() { do(n) })
	}
	wg.Wait()
}
