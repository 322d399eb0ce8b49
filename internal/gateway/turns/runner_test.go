package turns

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/compressor"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/llm"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
	"gatewayd/test/bottest"
)

// A model is a function that answers every request.
type model func(context.Context) (transcript.Assistant, error)

func (model) Name() string                        { return "main" }
func (model) ContextWindow() int                  { return 100_000 }
func (model) ImageMode(bool) (none llm.ImageMode) { return none }

func (m model) Complete(ctx context.Context, _ llm.Request) (transcript.Assistant, error) {
	return m(ctx)
}

func answersAfter(d time.Duration) model {
	return func(ctx context.Context) (transcript.Assistant, error) {
		if !outbound.Sleep(ctx, d) {
			return transcript.Assistant{}, &llm.Error{Kind: llm.Cancelled}
		}
		return transcript.Assistant{Text: "ok"}, nil
	}
}

// startRunner runs the turns of a fixture's bot until the test ends.
func startRunner(t *testing.T, f *bottest.Fixture, m model) *Runner {
	registry := prometheus.NewRegistry()
	f.Agents["default"] = agent.New(agent.Options{
		Name: "default", Models: func(string) agent.Model { return m },
		Config: agent.Config{Model: "main", MaxIterations: 5, TurnTimeout: time.Hour, Compression: compressor.Config{Threshold: 0.75}},
		Tools:  tools.NewToolbox(tools.ToolboxOptions{}), Metrics: agent.NewMetrics(registry),
	})
	r := Start(t.Context(), Options{
		Workers: 2, Memory: memlimit.Unlimited().Turns, Bots: f.Find, Store: f.Store,
		NewApprover: approvals.NewApprover, Log: f.Log, Metrics: NewMetrics(registry),
	})
	t.Cleanup(func() { stopWithin(r, 0) })
	return r
}

func stopWithin(r *Runner, d time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	r.Stop(ctx)
}

func expectSent(t *testing.T, f *bottest.Fixture, want ...string) {
	t.Helper()
	var got []string
	for _, reply := range f.Sent() {
		got = append(got, reply.Text)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the bot sent %q, want %q", got, want)
	}
}

func TestEachFailureOfTheModelIsExplainedAndEndsTheTurn(t *testing.T) {
	for kind, want := range map[llm.ErrorKind]string{
		llm.Auth:         "refused this bot's API key",
		llm.NoUsableKey:  "keys are resting",
		llm.Quota:        "out of credit",
		llm.RateLimit:    "limiting how often",
		llm.Overloaded:   "overloaded",
		llm.ModelMissing: "does not know the model",
		llm.Timeout:      "took too long",
		llm.NoResponse:   "could not be reached",
	} {
		t.Run(string(kind), func(t *testing.T) {
			bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
				startRunner(t, f, func(context.Context) (transcript.Assistant, error) {
					return transcript.Assistant{}, &llm.Error{Kind: kind}
				})
				f.Accept(chat.Message{Text: "hello"})
				if sent := f.Sent(); len(sent) != 1 || !strings.Contains(sent[0].Text, want) {
					t.Errorf("the bot sent %+v, want one reply with %q", sent, want)
				}
				open, err := f.Read().CountOpen(f.Name)
				if err != nil || open != 0 {
					t.Errorf("%d messages are still open (%v)", open, err)
				}
			})
		})
	}
}

func TestATurnThatStopCutsShortResumesWithoutACrash(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		item := f.Accept(chat.Message{Text: "hello"})
		for range store.MaxCrashes + 1 {
			r := startRunner(t, f, answersAfter(time.Minute))
			expectSent(t, f)
			stopWithin(r, time.Second)
		}
		c, err := f.Read().Conversation(item.Conversation)
		if err != nil || c.Turn == 0 || c.Crashes != 0 {
			t.Fatalf("got %+v, want an open turn that has not crashed (%v)", c, err)
		}

		r := startRunner(t, f, answersAfter(time.Second))
		expectSent(t, f)
		stopWithin(r, time.Minute)
		expectSent(t, f, "ok")
	})
}

func TestAStoppedRunnerLeavesMessagesWaiting(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		stopWithin(startRunner(t, f, answersAfter(0)), time.Second)
		item := f.Accept(chat.Message{Text: "hello"})
		time.Sleep(5 * time.Second)
		expectSent(t, f)
		if waiting, err := f.Read().CountWaiting(item.Conversation); err != nil || waiting != 1 {
			t.Errorf("%d messages wait (%v)", waiting, err)
		}
	})
}

func TestAPanickingTurnIsSetAsideAndItsConversationGoesOn(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		var calls atomic.Int32
		startRunner(t, f, func(context.Context) (transcript.Assistant, error) {
			if calls.Add(1) <= store.MaxCrashes {
				panic("a bug")
			}
			return transcript.Assistant{Text: "ok"}, nil
		})
		f.Accept(chat.Message{Text: "你好"})
		time.Sleep(time.Minute)
		expectSent(t, f, endPhrase(transcript.End{Outcome: transcript.Crashed}).Chinese)
		f.Accept(chat.Message{Text: "hello"})
		expectSent(t, f, "ok")
	})
}

func TestATurnSpeaksTheLanguageOfItsLatestMessage(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		turn := newTurn(&Runner{}, f.Bot, store.Conversation{Language: chat.Chinese})
		for _, step := range []struct {
			message chat.Message
			want    chat.Language
		}{
			{chat.Message{Text: "hello"}, chat.English},
			{chat.Message{Text: "你好"}, chat.Chinese},
			{chat.Message{Text: "你好", Language: chat.English}, chat.English},
			{chat.Message{Text: "123"}, chat.Chinese}, // the conversation's
		} {
			turn.addTaken([]store.InboxItem{{Message: step.message}})
			if got := turn.Language(); got != step.want {
				t.Errorf("after %+v the language is %q, want %q", step.message, got, step.want)
			}
		}
	})
}

func TestAFileWaitsForItsTextOnlyForTheBatchWindow(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Config.BatchWindow = 3 * time.Second
		f.Platform.Files = map[string]string{"key": "content"}
		startRunner(t, f, answersAfter(0))
		f.Accept(chat.Message{Attachments: []chat.Attachment{{Kind: chat.File, Name: "a.txt", Key: "key"}}})
		time.Sleep(2 * time.Second)
		expectSent(t, f)
		time.Sleep(time.Second)
		expectSent(t, f, "ok")
	})
}
