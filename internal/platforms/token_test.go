package platforms

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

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
		fetch := func(context.Context) (Token, error) {
			fetches++
			time.Sleep(time.Second)
			return Token{Value: fmt.Sprint("t", fetches), Lifetime: 2 * time.Hour}, outage
		}
		source := NewTokenSource(fetch, func(err error) { reported = err })
		expect := func(when, wantToken string, wantFetches int, wantErr error) {
			t.Helper()
			concurrently(10, func(int) { _, _ = source.Get(t.Context()) })
			token, err := source.Get(t.Context())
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
		source := NewTokenSource(func(ctx context.Context) (Token, error) {
			outbound.Sleep(ctx, time.Minute)
			return Token{Value: "t", Lifetime: time.Hour}, ctx.Err()
		}, nil)
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { _, _ = source.Get(short) }()
		synctest.Wait()
		if token, err := source.Get(t.Context()); token != "t" {
			t.Errorf("got %q, %v", token, err)
		}
	})
}
