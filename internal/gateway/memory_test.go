package gateway_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/llm"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// smallLimit leaves 1 MiB for turns, of which new ones get four fifths. That is four short turns, or two of 66 KB.
const smallLimit = 4 << 20

func (w *world) everyoneSays(people int, text string) {
	for i := range people {
		w.post(chat.Message{Sender: chat.Person{ID: chat.UserID(fmt.Sprint("person", i))}, Text: text})
	}
}

func (w *world) expectTurns(running, waiting float64) {
	w.t.Helper()
	gotRunning := w.metric("gatewayd_turns_active")
	gotWaiting := w.metric("gatewayd_memory_waiting", "turns")
	if gotRunning != running || gotWaiting != waiting {
		w.t.Fatalf("%v turns run and %v wait for memory, want %v and %v", gotRunning, gotWaiting, running, waiting)
	}
}

// expectAllAnswered lets every turn end, and checks that there were this many replies and that no memory stays reserved.
func (w *world) expectAllAnswered(people int) {
	w.t.Helper()
	w.pass(5 * time.Minute)
	w.expectTurns(0, 0)
	if sent, reserved := w.platform.unread(), w.metric("gatewayd_memory_reserved_bytes"); len(sent) != people || reserved != 0 {
		w.t.Fatalf("the bot sent %.80q to %d people, and %v bytes are still reserved", sent, people, reserved)
	}
}

func TestTurnsBeyondTheMemoryLimitWaitInTheStore(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.memory = memlimit.New(smallLimit)
		w.model.script = slowly(10*time.Second, acknowledge)
		w.start()
		w.everyoneSays(6, "short")
		w.expectTurns(4, 2)
		w.expectAllAnswered(6)

		w.everyoneSays(6, strings.Repeat("lengthily ", 6_600))
		w.expectTurns(2, 4)
		w.expectAllAnswered(6)
		w.everyoneSays(6, "short, after a long history")
		w.expectTurns(2, 4)
		w.expectAllAnswered(6)

		// The release with schema 8 stored no sizes, so its conversations are claimed as if they were short.
		w.must(w.store.Write(t.Context(), func(tx *store.Tx) error {
			for id := range int64(6) {
				w.must(tx.SetPromptBytes(id+1, 0))
			}
			return nil
		}))
		w.everyoneSays(6, "short, after an upgrade")
		w.expectTurns(2, 4)
		w.expectAllAnswered(6)

		w.everyoneSays(6, "/new")
		w.expectAllAnswered(6)
		w.everyoneSays(6, "this turn finds the history gone")
		w.expectAllAnswered(6)
		w.everyoneSays(6, "short again")
		w.expectTurns(4, 2)
		w.expectAllAnswered(6)
	})
}

// reading returns a tool with a long result, and a script that calls it in each of several rounds.
func reading(rounds int) (tools.Tool, script) {
	tool := tools.New(tools.Spec{Name: "read"}, func(_ context.Context, call tools.Call, _ struct{}) tools.Result {
		return tools.Result{Text: call.Key + strings.Repeat(" text", 6000)}
	})
	return tool, slowly(time.Second, func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		if len(req.Messages) > 2*rounds {
			return acknowledge(ctx, req)
		}
		return calling("read"), nil
	})
}

func TestTurnsThatAllOutgrowTheirMemoryAllFinish(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const people, clients, rounds = 2, 2, 5
		w.memory = memlimit.New(smallLimit)
		tool, script := reading(rounds)
		w.tools = append(w.tools, tool)
		w.model.script = script
		w.start()
		w.everyoneSays(people, "read it all")
		var completions sync.WaitGroup
		for range clients {
			completions.Go(func() {
				result, err := w.gateway.RunStateless(t.Context(), turns.StatelessTurn{
					Bot: w.gateway.Bot("main"), History: []turns.HistoryMessage{{Role: transcript.RoleUser, Text: "read"}}, OnText: func(string) {},
				})
				if err != nil || result.Outcome != transcript.Answered {
					t.Errorf("a stateless turn ended as %q: %v", result.Outcome, err)
				}
			})
		}
		w.pass(rounds*time.Second - time.Millisecond)
		if w.metric("gatewayd_memory_waiting", "turns") == 0 {
			t.Error("no turn had to wait")
		}
		completions.Wait()
		w.expectAllAnswered(people)
		if calls := w.model.calls(); calls != (people+clients)*(rounds+1) {
			t.Errorf("waiting for memory changed the model calls to %d", calls)
		}
	})
}

func TestTurnHoldsNoMoreOfItsResultsThanItsPromptShows(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const rounds, turnOverhead, roundOverhead = 60, 192 << 10, 1 << 10
		w.model.window = 40_000
		tool, read := reading(rounds)
		w.tools = append(w.tools, tool)
		w.agent.MaxIterations = 2 * rounds
		w.agent.Guardrails.Repeatable = []string{"read"}
		var promptBytes, share int
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			promptBytes = 0
			for _, m := range req.Messages {
				promptBytes += len(m.Text)
			}
			share = int(w.metric("gatewayd_memory_reserved_bytes", "turns"))
			return read(ctx, req)
		}
		w.start()
		for _, text := range []string{"read it all", "and now?"} {
			w.everyoneSays(1, text)
			w.pass(2 * rounds * time.Second)
			w.expectAllAnswered(1)
			// A share is three times what the turn holds.
			if held := (share-turnOverhead)/3 - rounds*roundOverhead; held > 2*promptBytes {
				t.Errorf("%q: the turn holds %d bytes for a prompt of %d", text, held, promptBytes)
			}
		}
	})
}
