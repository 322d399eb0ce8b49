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

// BenchmarkBytesInAMessage sends a long message through /v1.
func BenchmarkBytesInAMessage(b *testing.B) {
	atTwoSizes(b, 100_000, func(b *testing.B, size int) func(int) {
		history := []turns.HistoryMessage{{Role: transcript.RoleUser, Text: strings.Repeat(sentence, size/len(sentence))}}
		return startWith(b, callsInRounds(0, 0)).statelessTurn(history)
	})
}

// BenchmarkCallsInAClientsHistory sends a history with one large round through /v1, where nothing limits its calls.
func BenchmarkCallsInAClientsHistory(b *testing.B) {
	atTwoSizes(b, 4000, func(b *testing.B, calls int) func(int) {
		request := turns.HistoryMessage{Role: transcript.RoleUser, Text: sentence}
		history := []turns.HistoryMessage{request, {Role: transcript.RoleAssistant}}
		for i := range calls {
			id := fmt.Sprint("call", i)
			history[1].Calls = append(history[1].Calls, transcript.Call{ID: id, Name: "look", Arguments: "{}"})
			history = append(history, turns.HistoryMessage{Role: transcript.RoleTool, CallID: id, Text: "found"})
		}
		return startWith(b, callsInRounds(0, 1)).statelessTurn(append(history, request))
	})
}

// BenchmarkLinesInANote builds the model's view of a transcript in which a note, such as the remembered facts, has changed 20 times.
func BenchmarkLinesInANote(b *testing.B) {
	atTwoSizes(b, 150, func(_ *testing.B, lines int) func(int) {
		var entries []transcript.Entry
		for change := range 20 {
			note := &transcript.Note{Heading: "Facts"}
			for i := range lines {
				note.Lines = append(note.Lines, fmt.Sprintf("fact %05d", change+i))
			}
			entries = append(entries, transcript.Entry{ID: transcript.ID(change + 1), Note: note})
		}
		return func(int) { transcript.ModelView(entries) }
	})
}

// BenchmarkStreamedPieces streams an answer of five bytes a piece to a client of /v1, after a round with text of its own.
func BenchmarkStreamedPieces(b *testing.B) {
	atTwoSizes(b, 4000, func(b *testing.B, pieces int) func(int) {
		d := startWith(b, func(prompt llm.Prompt, emit func(llm.Delta)) llm.Outcome {
			if len(prompt.Messages) == 1 {
				emit(llm.Delta{Text: "Let me look."})
				return llm.Outcome{Calls: []transcript.Call{{Name: "look", Arguments: "{}"}}}
			}
			for i := range pieces {
				emit(llm.Delta{Text: fmt.Sprintf("%04x ", i)})
				if i == 0 {
					emit(llm.Delta{Text: "sk-the-daemons-own-key "})
				}
			}
			return llm.Outcome{}
		})
		return d.statelessTurn([]turns.HistoryMessage{{Role: transcript.RoleUser, Text: sentence}})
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

// statelessTurn returns an operation that has this history answered, as /v1 does.
func (d *daemon) statelessTurn(history []turns.HistoryMessage) func(int) {
	return func(int) {
		request := turns.StatelessTurn{Bot: d.gateway.Bot("main"), History: history, OnText: func(string) {}}
		result, err := d.gateway.RunStateless(d.b.Context(), request)
		if err != nil || result.Outcome != transcript.Answered || result.Incomplete {
			d.b.Fatalf("the turn ended with %+v, %v", result.End, err)
		}
	}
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
