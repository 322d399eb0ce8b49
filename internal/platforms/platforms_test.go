package platforms

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

func mustWait(t *testing.T, p *Pacer, key string) {
	t.Helper()
	if err := p.Wait(t.Context(), key); err != nil {
		t.Fatal(err)
	}
}

func TestPacerSpacesEachKeyApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPacer(Rate{PerSecond: 0.25, Burst: 1})
		start := time.Now()
		for range 4 {
			mustWait(t, p, "a")
			mustWait(t, p, "b")
		}
		if took := time.Since(start); took != 12*time.Second {
			t.Errorf("four calls under each key took %v, want 12s", took)
		}
	})
}

func TestPacerForgetsIdleKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPacer(Rate{PerSecond: 4, Burst: 1})
		for n := range 1000 {
			mustWait(t, p, fmt.Sprint(n))
		}
		time.Sleep(sweepInterval)
		mustWait(t, p, "last")
		if len(p.keys) != 1 {
			t.Errorf("%d keys are remembered, want 1", len(p.keys))
		}
	})
}

func TestPacerWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPacer(Rate{PerSecond: 0.01, Burst: 1})
		mustWait(t, p, "a")
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if err := p.Wait(ctx, "a"); err == nil {
			t.Error("a cancelled caller was allowed its call")
		}
	})
}

func TestBotSeriesStartAtZero(t *testing.T) {
	registry := prometheus.NewRegistry()
	m := NewMetrics(registry)
	m.Bot("a", "send")
	m.Bot("b", "send")
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	series := map[string]int{}
	for _, family := range families {
		series[family.GetName()] = len(family.GetMetric())
	}
	if len(series) != 4 || series["gatewayd_platform_calls_total"] != 14 || series["gatewayd_bot_connected"] != 2 {
		t.Errorf("series per metric: %v", series)
	}
}

func TestCacheIsBoundedInSizeAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := NewCache[int, int](time.Minute)
		const last = 5*cacheGeneration + 1
		for n := range last + 1 {
			c.Put(n, n)
		}
		recent, _ := c.Get(last - cacheGeneration)
		time.Sleep(time.Minute)
		if _, kept := c.Get(last); kept || recent != last-cacheGeneration || len(c.current)+len(c.previous) > 2*cacheGeneration {
			t.Errorf("%d entries; a recent one read %d; an expired one kept: %v", len(c.current)+len(c.previous), recent, kept)
		}
	})
}
