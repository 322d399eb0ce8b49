package gateway_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

func TestCrashesSetOnlyTheirCauseAside(t *testing.T) {
	const bystanders = 10
	for _, position := range []int{0, bystanders} {
		t.Run(fmt.Sprint("after ", position, " others"), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				var fatal atomic.Bool
				w.settings.Workers = 2 * bystanders
				w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
					if strings.Contains(render(req.Messages), "poison") {
						fatal.Store(true)
					}
					return slowly(8*time.Second, acknowledge)(ctx, req)
				}
				w.start()
				for i, text := range slices.Insert(slices.Repeat([]string{"hello"}, bystanders), position, "poison") {
					w.sayAs(chat.UserID(fmt.Sprint("person", i)), text)
				}
				crashes := 0
				for range 100 {
					if fatal.Swap(false) {
						crashes++
						w.crash()
					}
					w.pass(time.Second)
				}
				sent := w.platform.unread()
				others := slices.DeleteFunc(slices.Clone(sent), func(text string) bool { return text == "ok" })
				if crashes != 3 || len(sent) != bystanders+1 || len(others) != 1 {
					t.Errorf("after %d crashes the bot has sent %q", crashes, sent)
				}
			})
		})
	}
}

func TestSuspectsHoldUpNoNewWorkAndCanBeStopped(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Hour, echo)
		w.start()
		w.sayAs("alice", "a")
		w.sayAs("bob", "b")
		w.crash()
		w.crash()
		w.pass(time.Minute)
		if calls := w.model.calls(); calls != 5 {
			t.Fatalf("%d model calls, want two, two more, and one last attempt by itself", calls)
		}
		w.model.follow(echo)
		w.sayAs("carol", "c")
		w.sayAs("bob", "/stop")
		w.sayAs("bob", "d")
		w.expectSent("re c", "Stopped…", "re d")
	})
}
