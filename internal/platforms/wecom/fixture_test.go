package wecom

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
	emulator "gatewayd/test/wecom"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fixture is a connected adapter between the emulator and a fake gateway.
type fixture struct {
	*testing.T
	*Adapter
	server *emulator.Server
	dm     *emulator.Chat // alice's
	sink   *fakeSink
}

type fakeSink struct {
	chat.Sink
	messages  chan chat.Message
	presses   chan chat.Press
	openings  chan chat.Opening
	malformed chan error
	resumed   chan struct{}
}

func (k *fakeSink) Accept(_ context.Context, m chat.Message) error {
	k.messages <- m
	return nil
}

func (k *fakeSink) Press(_ context.Context, p chat.Press) (string, error) {
	k.presses <- p
	return "Noted", nil
}

func (k *fakeSink) Opened(_ context.Context, o chat.Opening) error {
	k.openings <- o
	return nil
}

func (k *fakeSink) Malformed(cause error) { k.malformed <- cause }
func (k *fakeSink) Resumed()              { k.resumed <- struct{}{} }

func newAdapter(server *emulator.Server) *Adapter {
	return New(Options{
		Config: Config{BotID: server.BotID, Secret: server.Secret, BotName: emulator.BotName, Domain: server.URL}, Pacing: true,
		Log: zap.NewNop(), Metrics: platforms.NewMetrics(prometheus.NewRegistry()), PoolMetrics: executor.NewMetrics(nil),
	})
}

// start connects an adapter, after each of prepare has changed it or the emulator.
func start(t *testing.T, prepare ...func(*fixture)) *fixture {
	t.Parallel()
	server, err := emulator.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	const room = 100
	f := &fixture{T: t, Adapter: newAdapter(server), server: server, dm: server.Direct("alice"), sink: &fakeSink{
		messages: make(chan chat.Message, room), presses: make(chan chat.Press, room), openings: make(chan chat.Opening, room),
		malformed: make(chan error, room), resumed: make(chan struct{}, room),
	}}
	for _, change := range prepare {
		change(f)
	}
	f.must(f.Connect(t.Context(), f.sink))
	t.Cleanup(func() { f.must(f.Disconnect(context.Background())) })
	next(f, f.sink.resumed)
	return f
}

func next[T any](f *fixture, c <-chan T) (value T) {
	f.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		f.Fatalf("no %T came; problems: %q", value, f.Problems())
	}
	return value
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) assertEqual(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// ask has alice write to the bot, and returns the address for the answer.
func (f *fixture) ask() chat.Address {
	f.Helper()
	f.dm.Post(emulator.Draft{Text: "a question"})
	return next(f, f.sink.messages).ReplyAddress()
}

// reply sends a reply as the outbox does, with replacements but no retries, and returns the last message's id.
func (f *fixture) reply(r chat.Reply, edits chat.MessageID) (last chat.MessageID) {
	f.Helper()
	for parts := f.Split(r); len(parts) > 0; {
		part := parts[0]
		part.Edits = edits
		id, err := f.Send(f.Context(), part)
		parts = parts[1:]
		if failure, failed := errors.AsType[*chat.SendError](err); failed && len(failure.Replacements) > 0 {
			parts = slices.Concat(failure.Replacements, parts)
			continue
		}
		f.must(err)
		last = id
	}
	return last
}

func (f *fixture) expectFailure(ctx context.Context, part chat.Part, want chat.SendReason) {
	f.Helper()
	_, err := f.Send(ctx, part)
	if failure, failed := errors.AsType[*chat.SendError](err); !failed || failure.Reason != want {
		f.Fatalf("got %v, want a failure that is %s", err, want)
	}
}

// describe lists the bot's messages: a text, "card: " and a title, or a file's type and name.
func describe(messages []emulator.Message) (all []string) {
	for _, m := range messages {
		switch {
		case !m.FromBot:
		case m.Card != nil:
			all = append(all, "card: "+m.Card.Title.Text)
		case m.File != nil:
			all = append(all, m.File.Type+": "+m.File.Name)
		case m.Unfinished:
			all = append(all, "unfinished")
		default:
			all = append(all, m.Text)
		}
	}
	return all
}

// expectChat waits until alice's chat shows exactly these messages of the bot.
func (f *fixture) expectChat(want ...string) {
	f.Helper()
	if !f.dm.Wait(patience, func(all []emulator.Message) bool { return slices.Equal(describe(all), want) }) {
		f.Fatalf("the chat shows %q, want %q; refusals: %q", describe(f.dm.Messages()), want, f.server.Refusals())
	}
}

func (f *fixture) lastMessage() emulator.Message {
	all := f.dm.Messages()
	return all[len(all)-1]
}

// beginPreview shows a frame, and returns the preview and the state that it saved.
func (f *fixture) beginPreview(ctx context.Context, to chat.Address) (preview chat.Preview, state chat.PreviewState) {
	preview = f.Preview(chat.PreviewOptions{To: to, Streaming: true, Save: func(_ context.Context, saved chat.PreviewState) error {
		state = saved
		return nil
	}})
	_ = preview.Show(ctx, chat.Frame{Text: "half"}) // some tests break this frame
	return preview, state
}
