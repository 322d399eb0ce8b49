// Package growth measures what a turn costs as the store grows, on the real
// gateway, agent and SQLite, with a platform and a model that cost nothing.
package growth

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/compressor"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/llm"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// BenchmarkConversations takes turns in 100 chats that are spread among those stored.
func BenchmarkConversations(b *testing.B) {
	for _, stored := range []int{100, 100_000} {
		b.Run(fmt.Sprint(stored), func(b *testing.B) {
			d := start(b, bots.RateLimit{})
			d.inParallel(stored, d.turn)
			for n := 0; b.Loop(); n++ {
				d.turn(n % 100 * (stored / 100))
			}
		})
	}
}

// BenchmarkEntries takes turns in one conversation, which is summarised whenever it fills the window.
func BenchmarkEntries(b *testing.B) {
	for _, entries := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			d := start(b, bots.RateLimit{})
			for range entries / 3 { // a request, an answer and an end
				d.turn(0)
			}
			for b.Loop() {
				d.turn(0)
			}
		})
	}
}

// BenchmarkFlood takes turns, each for another person, while one more person writes a number of messages a second.
func BenchmarkFlood(b *testing.B) {
	for _, perSecond := range []int{1, 200} {
		b.Run(fmt.Sprint(perSecond), func(b *testing.B) {
			d := start(b, bots.RateLimit{Burst: 100, Every: time.Second})
			ctx, stop := context.WithCancel(b.Context())
			var flooder sync.WaitGroup
			flooder.Go(func() {
				for tick := time.Tick(time.Second / time.Duration(perSecond)); ctx.Err() == nil; <-tick {
					d.say("flooder")
				}
			})
			for n := 0; b.Loop(); n++ {
				d.turn(n)
			}
			stop()
			flooder.Wait()
		})
	}
}

// BenchmarkCrowd is for profiles: 64 chats at once, each for eight turns.
func BenchmarkCrowd(b *testing.B) {
	d := start(b, bots.RateLimit{})
	b.ResetTimer()
	d.inParallel(b.N/8, func(n int) {
		for range 8 {
			d.turn(n)
		}
	})
}

// A daemon is a gateway, and its own platform and model.
type daemon struct {
	b        *testing.B
	gateway  *gateway.Gateway
	store    *store.Store
	sink     chat.Sink
	messages atomic.Int64
	waiting  sync.Map // a channel for each chat with a turn
}

// start starts a daemon. Each of changes may alter its agent first.
func start(b *testing.B, limit bots.RateLimit, changes ...func(*agent.Options)) *daemon {
	d, dir, registry := &daemon{b: b}, b.TempDir(), prometheus.NewRegistry()
	db, err := store.Open(b.Context(), dir, store.Config{})
	if err != nil {
		b.Fatal(err)
	}
	options := agent.Options{
		Name: "default", Models: func(string) agent.Model { return d }, Tools: tools.NewToolbox(tools.ToolboxOptions{}), Metrics: agent.NewMetrics(registry),
		Config: agent.Config{
			Model: "main", BusyMode: "queue", MaxIterations: 10, TurnTimeout: time.Hour, Guardrails: guardrails.Defaults(),
			Compression: compressor.Config{Threshold: 0.75, Timeout: time.Minute, MaxPerTurn: 8},
		},
	}
	for _, change := range changes {
		change(&options)
	}
	g, err := gateway.Start(b.Context(), gateway.Options{
		Config: gateway.Config{Workers: 1024}, Store: db, Workspaces: dir, Secrets: redact.New("sk-the-daemons-own-key"),
		Registerer: registry, Log: zap.NewNop(),
	}, gateway.Setup{
		Bots:   map[chat.BotID]gateway.Bot{"main": {Adapter: d, Config: bots.Config{Agent: "default", AllowUsers: []string{"*"}, Language: "en", RateLimit: limit}}},
		Agents: map[string]*agent.Agent{"default": agent.New(options)},
	})
	if err != nil {
		b.Fatal(err)
	}
	d.gateway = g
	d.store = db
	b.Cleanup(func() {
		g.Shutdown(context.Background())
		if err := db.Close(); err != nil {
			b.Error(err)
		}
	})
	return d
}

func (d *daemon) inParallel(times int, fn func(n int)) {
	const atOnce = 64
	var wg sync.WaitGroup
	for first := range atOnce {
		wg.Go(func() {
			for n := first; n < times; n += atOnce {
				fn(n)
			}
		})
	}
	wg.Wait()
}

var sentence = strings.Repeat("The warehouse received the parts. ", 8)

// summary has the sections without which the compressor would refuse it.
const summary = "Goal: track the parts.\nFinished: they were received.\nOpen: nothing."

// turn asks in the nth chat and waits for the answer.
func (d *daemon) turn(n int) {
	in, answer := chat.ChatID(fmt.Sprint("chat", n)), make(chan string, 1)
	d.waiting.Store(in, answer)
	if d.say(in) {
		if text := <-answer; text != strings.TrimSpace(sentence) {
			d.b.Errorf("the answer is %q", text)
		}
	}
}

func (d *daemon) say(in chat.ChatID) (accepted bool) {
	err := d.sink.Accept(context.Background(), chat.Message{
		ID: chat.MessageID(fmt.Sprint("m", d.messages.Add(1))), Chat: in, Direct: true,
		Sender: chat.Person{ID: chat.UserID(in)}, Created: time.Now(), Text: sentence,
	})
	if err != nil {
		d.b.Error(err)
	}
	return err == nil
}

func (d *daemon) Connect(_ context.Context, sink chat.Sink) error { d.sink = sink; return nil }
func (*daemon) StopReceiving(context.Context)                     {}
func (*daemon) Disconnect(context.Context) error                  { return nil }
func (*daemon) Problems() []string                                { return nil }

func (*daemon) Split(r chat.Reply) []chat.Part {
	return []chat.Part{{Key: r.Key, To: r.To, Text: r.Text}}
}

func (d *daemon) Send(_ context.Context, p chat.Part) (chat.MessageID, error) {
	if answer, found := d.waiting.LoadAndDelete(p.To.Chat); found {
		answer.(chan string) <- p.Text
	}
	return chat.MessageID(p.Key), nil
}

func (*daemon) Name() string                 { return "main" }
func (*daemon) ContextWindow() int           { return 8000 }
func (*daemon) ImageMode(bool) llm.ImageMode { return llm.SendImages }

func (*daemon) Complete(_ context.Context, req llm.Request) (transcript.Assistant, error) {
	answer := transcript.Assistant{Text: strings.TrimSpace(sentence)}
	if req.OnText == nil { // nobody reads a summary while it is written
		answer.Text = summary
	}
	answer.Usage = transcript.Usage{Input: transcript.EstimateMessages(req.Messages), Output: transcript.EstimateTokens(answer.Text)}
	req.Account.Charge(llm.Charge{Model: "main", Usage: answer.Usage})
	return answer, nil
}
