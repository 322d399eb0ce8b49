package api

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
)

func concurrently(count int, do func(n int)) {
	var wg sync.WaitGroup
	for n := range count {
		wg.Go(func() { do(n) })
	}
	wg.Wait()
}

func TestMissingScopeIsTriedAgainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(zap.NewNop(), prometheus.NewGauge(prometheus.GaugeOpts{}))
		b.recordFailure(OpNames, &Error{Code: codeScopeMissing})
		if b.missingScope(OpNames) == nil || b.missingScope(OpChatInfo) != nil {
			t.Errorf("at first: names %v, chat info %v", b.missingScope(OpNames), b.missingScope(OpChatInfo))
		}
		time.Sleep(scopeRetryInterval)
		if err := b.missingScope(OpNames); err != nil {
			t.Errorf("later: %v", err)
		}
	})
}

func TestPacingKeepsWithinThePublishedRates(t *testing.T) {
	for name, c := range map[string]struct {
		chats, limit int
		window       time.Duration
	}{
		"one chat":         {1, 5, time.Second},
		"app, each second": {500, 50, time.Second},
		"app, each minute": {500, 1000, time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := Client{pacers: newPacers()}
			times := make([]time.Time, 1500)
			concurrently(len(times), func(n int) {
				if err := client.Pace(t.Context(), OpSend, fmt.Sprint(n%c.chats)); err != nil {
					t.Error(err)
				}
				times[n] = time.Now()
			})
			slices.SortFunc(times, time.Time.Compare)
			for n := c.limit; n < len(times); n++ {
				if took := times[n].Sub(times[n-c.limit]); took <= c.window {
					t.Fatalf("%s: %d calls within %v", name, c.limit+1, took)
				}
			}
		})
	}
}
