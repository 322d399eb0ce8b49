package gateway_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// The fake model checks that the messages of each request are valid, so this test need not.
func TestViewIsValidAndHoldsTheLatestRequestAfterAnything(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				var calls atomic.Int64
				w.shrinkWindow().script = slowly(3*time.Second, summariseFacts)
				w.addTool("read", tools.Traits{ReadOnly: true, Idempotent: true}, time.Second).says = longMessage
				w.addTool("write", tools.Traits{}, 2*time.Second)
				w.model.script = slowly(time.Second, func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
					batches := [][]string{nil, {"read"}, {"read", "read", "write"}, {"write", "missing"}, nil}
					if batch := batches[rand.New(rand.NewPCG(seed, uint64(calls.Add(1)))).IntN(len(batches))]; batch != nil && !req.NoCalls {
						return calling(batch...), nil
					}
					return transcript.Assistant{Text: "ok"}, nil
				})
				w.start()

				draw := rand.New(rand.NewPCG(seed, 0))
				commands := []string{"/undo", "/undo 3", "/fork", "/fork 2", "/compress", "/retry", "/resume", "/stop", "/new", "/steer s", "/queue q"}
				for step := range 40 {
					switch n := draw.IntN(20); {
					case n < 9:
						w.say(longMessage(step))
					case n < 17:
						w.say(commands[draw.IntN(len(commands))])
					case n == 17:
						w.crash()
					default:
						w.expectLatestRequest(step)
					}
					w.pass(time.Duration(draw.IntN(4000)) * time.Millisecond)
				}
				w.expectLatestRequest(-1)
			})
		})
	}
}

func (w *world) expectLatestRequest(n int) {
	w.t.Helper()
	request := fmt.Sprint("REQUEST", n)
	w.say("/queue " + request)
	for w.metric("gatewayd_inbox_waiting")+w.metric("gatewayd_turns_active") > 0 {
		w.pass(10 * time.Second)
	}
	if prompt := w.model.prompt(); !strings.Contains(prompt+"\n", "user: "+request+"\n") || w.model.overflows > 0 {
		w.t.Fatalf("%d overflows; want %s in:\n%s", w.model.overflows, request, prompt)
	}
}
