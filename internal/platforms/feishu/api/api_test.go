package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/outbound"
)

func concurrently(count int, do func(n int)) {
	var wg sync.WaitGroup
	for n := range count {
		wg.Go(func() { do(n) })
	}
	wg.Wait()
}

func TestTokenIsRenewedEarlyAndUsedUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches int
		var outage, reported error
		fetch := func(context.Context) (tenantToken, error) {
			fetches++
			time.Sleep(time.Second)
			return tenantToken{value: fmt.Sprint("t", fetches), lifetime: 2 * time.Hour}, outage
		}
		source := newTokenSource(fetch, func(err error) { reported = err })
		expect := func(when, wantToken string, wantFetches int, wantErr error) {
			t.Helper()
			concurrently(10, func(int) { _, _ = source.get(t.Context()) })
			token, err := source.get(t.Context())
			if token != wantToken || fetches != wantFetches || !errors.Is(err, wantErr) || !errors.Is(reported, wantErr) {
				t.Fatalf("%s: %q, %v after %d fetches; reported: %v", when, token, err, fetches, reported)
			}
		}
		expect("at first", "t1", 1, nil)
		time.Sleep(time.Hour)
		expect("halfway through its lifetime", "t1", 1, nil)
		time.Sleep(55 * time.Minute)
		expect("near its expiry", "t2", 2, nil)
		outage = errors.New("down")
		time.Sleep(115 * time.Minute)
		expect("near its expiry, in an outage", "t2", 3, nil)
		time.Sleep(10 * time.Minute)
		expect("expired, in an outage", "", 4, outage)
		outage = nil
		time.Sleep(fetchRetryInterval)
		expect("after the outage", "t5", 5, nil)
	})
}

func TestCancelledTokenFetchDoesNotFailOtherCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newTokenSource(func(ctx context.Context) (tenantToken, error) {
			outbound.Sleep(ctx, time.Minute)
			return tenantToken{value: "t", lifetime: time.Hour}, ctx.Err()
		}, nil)
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { _, _ = source.get(short) }()
		synctest.Wait()
		if token, err := source.get(t.Context()); token != "t" {
			t.Errorf("got %q, %v", token, err)
		}
	})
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
