package dingtalk

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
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
	fake "gatewayd/test/dingtalk"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fixture is an adapter between the emulator and a fake gateway.
type fixture struct {
	*Adapter
	chat.Sink // the methods that the adapter never calls

	t      *testing.T
	server *fake.Server
	dm     *fake.Chat // alice's

	onAccept  func(chat.Message) error
	messages  chan chat.Message
	presses   chan chat.Press
	malformed chan error
	resumed   chan struct{}
}

// newFixture returns an adapter that is not yet connected.
func newFixture(t *testing.T, adjust ...func(*Options)) *fixture {
	t.Parallel()
	server, err := fake.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	o := Options{
		Config: Config{
			ClientID: server.ClientID, ClientSecret: server.ClientSecret, Domain: server.URL,
			CardTemplate: fake.CardTemplate, WorkingReaction: true,
		},
		Log: zap.NewNop(), Metrics: platforms.NewMetrics(prometheus.NewRegistry()), PoolMetrics: executor.NewMetrics(nil),
	}
	for _, apply := range adjust {
		apply(&o)
	}
	s := &fixture{
		Adapter: New(o), t: t, server: server, dm: server.Direct("alice"),
		messages: make(chan chat.Message, 1000), presses: make(chan chat.Press, 100),
		malformed: make(chan error, 100), resumed: make(chan struct{}, 100),
	}
	t.Cleanup(func() { s.must(s.Disconnect(context.Background())) })
	return s
}

func (s *fixture) connect() *fixture {
	s.t.Helper()
	s.must(s.Connect(s.t.Context(), s))
	receiveFrom(s.t, s.resumed)
	return s
}

func (s *fixture) Accept(_ context.Context, m chat.Message) error {
	if s.onAccept != nil {
		if err := s.onAccept(m); err != nil {
			return err
		}
	}
	s.messages <- m
	return nil
}

func (s *fixture) Press(_ context.Context, p chat.Press) (string, error) {
	s.presses <- p
	return "Noted", nil
}

func (s *fixture) Malformed(err error) { s.malformed <- err }
func (s *fixture) Resumed()            { s.resumed <- struct{}{} }

func (s *fixture) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func receiveFrom[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("no %T came", value)
	}
	return value
}

// await waits for a state of the emulator.
func (s *fixture) await(what string, holds func() bool) {
	s.t.Helper()
	if !s.server.WaitUntil(patience, holds) {
		s.t.Fatalf("gave up waiting for %s; problems: %q; refusals: %q", what, s.Problems(), s.server.Refusals())
	}
}

func (s *fixture) awaitSockets(open, receiving int) {
	s.t.Helper()
	s.await("the sockets", func() bool {
		gotOpen, gotReceiving := s.server.Sockets()
		return gotOpen == open && gotReceiving == receiving
	})
}

func (s *fixture) assertProblem(words string) {
	s.t.Helper()
	if !strings.Contains(strings.Join(s.Problems(), "\n"), words) {
		s.t.Errorf("want a problem with %q, got %q", words, s.Problems())
	}
}

// ask posts a question, and returns the address for its reply.
func (s *fixture) ask(in *fake.Chat) chat.Address {
	s.t.Helper()
	in.Say("a question")
	return receiveFrom(s.t, s.messages).ReplyAddress()
}

// toAlice returns an address that has no reply handle.
func toAlice() chat.Address {
	return chat.Address{User: chat.UserID(fake.UserID("alice")), Direct: true}
}

// deliver sends a reply as the outbox does, with fallbacks but no retries. It returns the last message shown, or the first failure.
func (s *fixture) deliver(r chat.Reply) (last chat.MessageID, failure *chat.SendError) {
	for parts := s.Split(r); len(parts) > 0; {
		var p chat.Part
		s.must(json.Unmarshal(platforms.MustJSON(parts[0]), &p))
		parts = parts[1:]
		if p.File != nil {
			p.File.Content = r.File.Content
		}
		id, err := s.Send(s.t.Context(), p)
		if failure, failed := errors.AsType[*chat.SendError](err); failed {
			if len(failure.Replacements) == 0 {
				return "", failure
			}
			parts = slices.Concat(failure.Replacements, parts)
		} else if id != "" {
			last = id
		}
	}
	return last, nil
}

func (s *fixture) mustDeliver(r chat.Reply) chat.MessageID {
	s.t.Helper()
	id, failure := s.deliver(r)
	if failure != nil {
		s.t.Fatal(failure)
	}
	return id
}

func fromBot(in *fake.Chat) []fake.Message {
	return slices.DeleteFunc(in.Messages(), func(m fake.Message) bool { return !m.FromBot })
}

func botTexts(in *fake.Chat) (texts []string) {
	for _, m := range fromBot(in) {
		texts = append(texts, m.Text)
	}
	return texts
}
