package llm

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"gatewayd/internal/transcript"
)

func expectValue(t *testing.T, what string, metric prometheus.Collector, want float64) {
	t.Helper()
	if got := testutil.ToFloat64(metric); got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestEveryAttemptIsCharged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reported := Outcome{Usage: transcript.Usage{Input: 4e6, Cached: 2e6, Output: 1e6}, CacheWritten: 1e6}
		f := singleModel(Config{Prices: Prices{Input: 2, Output: 10, CacheRead: new(0.25), CacheWrite: new(3.0)}},
			fails(RateLimit), says("你好").then(Outcome{}, &Error{Kind: NoResponse}), says("ok").then(reported, nil))
		account := &fakeAccount{admits: 3}
		if answer, err := f.ask(t, Request{Account: account}); err != nil || answer.Usage != reported.Usage {
			t.Errorf("got %+v, %v", answer, err)
		}
		want := []Charge{{"a", transcript.Usage{Input: 5, Output: 2, Estimated: true}, 30e-6}, {"a", reported.Usage, 15.5}}
		if diff := cmp.Diff(want, account.charges); diff != "" {
			t.Error(diff)
		}
		series := f.Model("a").metrics
		expectValue(t, "input", series.input, 4e6+5)
		expectValue(t, "cached", series.cached, 2e6)
		expectValue(t, "output", series.output, 1e6+2)
		expectValue(t, "cost", series.cost, 15.5+30e-6)
		for _, outcome := range []string{"ok", "rate_limit", "no_response"} {
			expectValue(t, outcome, series.requests.WithLabelValues(outcome), 1)
		}
	})
}

func TestTheAccountEndsACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeCatalog(map[string]Config{"a": {Fallback: []string{"b"}}, "b": {}},
			script{"a": {says("par").then(Outcome{}, &Error{Kind: NoResponse})}})
		account := &fakeAccount{admits: 1, refusal: errors.New("spent")}
		if answer, err := f.ask(t, Request{Account: account}); !errors.Is(err, account.refusal) || answer.Text != "par" || f.takeRoutes() != "a" {
			t.Errorf("got %+v, %v", answer, err)
		}
	})
}

func TestCancelledCallsLeaveNothingActive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waves, calls, limit = 10, 1200, 1000
		f := singleModel(Config{MaxConcurrent: limit}, hangs)
		series := f.Model("a").metrics
		for range waves {
			ctx, cancel := context.WithCancel(t.Context())
			var wave sync.WaitGroup
			for range calls {
				wave.Go(func() {
					if _, err := f.Model("a").Complete(ctx, Request{}); KindOf(err) != Cancelled {
						t.Errorf("got %v", err)
					}
				})
			}
			synctest.Wait()
			expectValue(t, "active", series.active, limit)
			expectValue(t, "waiting", series.waiting, calls-limit)
			cancel()
			wave.Wait()
		}
		expectValue(t, "cancelled", series.requests.WithLabelValues("cancelled"), waves*limit)
		expectValue(t, "active", series.active, 0)
		expectValue(t, "waiting", series.waiting, 0)
		if got := f.metrics.Snapshot(); got != (Snapshot{}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAPanicEndsTheMeter(t *testing.T) {
	f := singleModel(Config{MaxConcurrent: 1}, says("ok"))
	defer func() {
		if recover() == nil || f.metrics.Snapshot().ActiveStreams != 0 {
			t.Errorf("got %+v", f.metrics.Snapshot())
		}
		f.expect(t, "a a", "")
	}()
	_, _ = f.ask(t, Request{OnText: func(string) { panic("boom") }})
}

func TestSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f *fakeCatalog
		var during Snapshot
		f = singleModel(Config{}, func(_ context.Context, _ Prompt, emit func(Delta)) (Outcome, error) {
			for range 250 {
				emit(Delta{Text: "word"})
				time.Sleep(time.Second / 50)
			}
			during = f.metrics.Snapshot()
			return Outcome{}, nil
		})
		f.expect(t, "a", "")
		time.Sleep(4 * time.Second)
		if after := f.metrics.Snapshot(); during != (Snapshot{1, 50}) || after != (Snapshot{}) {
			t.Errorf("got %+v, then %+v", during, after)
		}
	})
}
