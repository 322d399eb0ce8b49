//go:build unix

package growth

// Each benchmark here runs one input of a turn at two sizes, the second ten times the first. Its cpu-ns/op
// should grow at most tenfold. They go through the real model client, with a provider that costs nothing.

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

func BenchmarkCallsInOneAnswer(b *testing.B) {
	atTwoSizes(b, 6, func(b *testing.B, calls int) func(int) { return startWith(b, callsInRounds(calls, 1)).turn })
}

func BenchmarkTooManyCallsInOneAnswer(b *testing.B) {
	atTwoSizes(b, 125, func(b *testing.B, calls int) func(int) { return startWith(b, callsInRounds(calls, 1)).turn })
}

// BenchmarkRounds may grow by more than tenfold, since each round's prompt holds all earlier rounds.
func BenchmarkRounds(b *testing.B) {
	atTwoSizes(b, 10, func(b *testing.B, rounds int) func(int) { return startWith(b, callsInRounds(4, rounds)).turn })
}

// BenchmarkTurnsInView takes a turn in a chat whose earlier turns are all in the prompt.
func BenchmarkTurnsInView(b *testing.B) {
	atTwoSizes(b, 100, func(b *testing.B, earlier int) func(int) {
		d := startWith(b, callsInRounds(0, 0))
		for range earlier {
			d.turn(0)
		}
		return func(int) { d.turn(0) }
	})
}

// BenchmarkStreamedPieces streams an answer of five bytes a piece to a client of /v1.
func BenchmarkStreamedPieces(b *testing.B) {
	atTwoSizes(b, 4000, func(b *testing.B, pieces int) func(int) {
		d := startWith(b, func(_ llm.Prompt, emit func(llm.Delta)) llm.Outcome {
			for i := range pieces {
				emit(llm.Delta{Text: fmt.Sprintf("%04x ", i)})
				if i == 0 {
					emit(llm.Delta{Text: "sk-the-daemons-own-key "})
				}
			}
			return llm.Outcome{}
		})
		return func(int) {
			result, err := d.gateway.RunStateless(b.Context(), turns.StatelessTurn{
				Bot: d.gateway.Bot("main"), History: []turns.HistoryMessage{{Text: sentence}}, OnText: func(string) {},
			})
			if err != nil || len(result.Answer) < 5*pieces {
				b.Fatalf("%d bytes, %v", len(result.Answer), err)
			}
		}
	})
}

// BenchmarkConversationsUnderABudget takes a turn of an agent with a daily budget, which many conversations have used today.
func BenchmarkConversationsUnderABudget(b *testing.B) {
	atTwoSizes(b, 2000, func(b *testing.B, conversations int) func(int) {
		d := startWith(b, callsInRounds(0, 0), func(o *agent.Options) { o.Config.Budget.DailyTokens = 1e9 })
		err := d.store.Write(b.Context(), func(tx *store.Tx) error {
			for id := range int64(conversations) {
				if err := tx.RecordUsage(store.Payer{Agent: "default", Conversation: id}, "main", transcript.Usage{Input: 1}, 0); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			b.Fatal(err)
		}
		return d.turn
	})
}

// atTwoSizes measures the operation that prepare returns, at a size and at ten times that.
func atTwoSizes(b *testing.B, size int, prepare func(b *testing.B, size int) (operation func(n int))) {
	for _, size := range []int{size, 10 * size} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			operation := prepare(b, size)
			b.ReportAllocs()
			before := cpuTime(b)
			for n := 0; b.Loop(); n++ {
				operation(n)
			}
			b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/op")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// startWith starts a daemon whose agent has one tool, and a model with this provider and room for any prompt.
func startWith(b *testing.B, p provider, changes ...func(*agent.Options)) *daemon {
	catalog := llm.NewCatalog(llm.Options{
		Models: map[string]llm.Config{"main": {ContextWindow: 10_000_000}}, NewProvider: func(llm.Config) llm.Provider { return p },
		Log: zap.NewNop(), Metrics: llm.NewMetrics(prometheus.NewRegistry()),
	})
	return start(b, bots.RateLimit{}, append(changes, func(o *agent.Options) {
		o.Models = func(name string) agent.Model { return catalog.Model(name) }
		o.Tools = tools.NewToolbox(tools.ToolboxOptions{Tools: []tools.Tool{lookTool{}}})
		o.Config.MaxIterations = 10_000
	})...)
}

// A provider answers a prompt.
type provider func(llm.Prompt, func(llm.Delta)) llm.Outcome

func (p provider) Send(_ context.Context, prompt llm.Prompt, _ string, emit func(llm.Delta)) (llm.Outcome, error) {
	return p(prompt, emit), nil
}
func (provider) Protocol() llm.Protocol { return llm.Protocol{} }
func (provider) Close()                 {}

// callsInRounds returns a provider that makes some rounds of tool calls, and then answers.
func callsInRounds(calls, rounds int) provider {
	return func(prompt llm.Prompt, emit func(llm.Delta)) (outcome llm.Outcome) {
		done := 0
		for _, m := range prompt.Messages {
			done += min(len(m.Calls), 1)
		}
		if done == rounds {
			emit(llm.Delta{Text: strings.TrimSpace(sentence)})
			return outcome
		}
		for i := range calls {
			outcome.Calls = append(outcome.Calls, transcript.Call{Name: "look", Arguments: fmt.Sprintf(`{"at":%d}`, done*calls+i)})
		}
		return outcome
	}
}

// A lookTool returns its arguments.
type lookTool struct{}

func (lookTool) Spec() tools.Spec {
	return tools.Spec{Name: "look", Schema: []byte(`{"type":"object"}`), Traits: tools.Traits{ReadOnly: true}}
}

func (lookTool) Run(_ context.Context, call tools.Call) tools.Result {
	return tools.Result{Text: string(call.Arguments)}
}
