package executor

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errMine = errors.New("mine")

func alive(ctx context.Context) error { return context.Cause(ctx) }

func untilCancelled(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func anHour(ctx context.Context) error {
	time.Sleep(time.Hour)
	return context.Cause(ctx)
}

// submit calls Do in the background and returns once it runs or waits for room.
func submit(ctx context.Context, p *Pool, task Task) <-chan error {
	result := make(chan error, 1)
	go func() { result <- p.Do(ctx, task) }()
	synctest.Wait()
	return result
}

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestWorkersAreBounded(t *testing.T) {
	for workers, want := range map[int]time.Duration{0: 6 * time.Hour, 1: 6 * time.Hour, 3: 2 * time.Hour, 9: time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			p, start := New(t.Context(), Options{Workers: workers}), time.Now()
			for range 6 {
				expect(t, "Go", p.Go(t.Context(), anHour, func(error) {}), nil)
			}
			expect(t, "Shutdown", p.Shutdown(t.Context()), nil)
			if took := time.Since(start); took != want {
				t.Errorf("%d workers took %v over six tasks, want %v", workers, took, want)
			}
		})
	}
}

func TestIdlePoolHasNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	expect(t, "Do", New(t.Context(), Options{Workers: 8}).Do(t.Context(), alive), nil)
}

func TestStuckPoolStopsOnlyItsOwnSubmitters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		metrics := NewMetrics(nil)
		stuck := New(t.Context(), Options{Name: "a", Workers: 1, Metrics: metrics})
		submit(t.Context(), stuck, untilCancelled)
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errMine)
		defer cancel()
		expect(t, "full pool", stuck.Do(ctx, func(context.Context) error { return nil }), errMine)

		other := New(t.Context(), Options{Name: "b", Workers: 1, Metrics: metrics})
		expect(t, "other pool", other.Do(t.Context(), alive), nil)
		expect(t, "ended context", other.Do(ctx, func(context.Context) error { return nil }), errMine)
	})
}

func TestTaskBelongsToItsSubmitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type key struct{}
		p := New(t.Context(), Options{})
		ctx, cancel := context.WithCancelCause(context.WithValue(t.Context(), key{}, errMine))
		expect(t, "value", p.Do(ctx, func(ctx context.Context) error { return ctx.Value(key{}).(error) }), errMine)
		result := submit(ctx, p, untilCancelled)
		cancel(errMine)
		expect(t, "cause", <-result, errMine)
	})
}

func TestDeadTaskIsReportedAndPoolHeals(t *testing.T) {
	for value, die := range map[string]func(){"boom": func() { panic("boom") }, "runtime.Goexit": runtime.Goexit} {
		p := New(t.Context(), Options{Workers: 1})
		err := p.Do(t.Context(), func(context.Context) error { die(); return nil })
		death, ok := errors.AsType[*PanicError](err)
		if !ok || death.Value != value || !strings.Contains(err.Error(), value) || !strings.Contains(string(death.Stack), t.Name()) {
			t.Errorf("got %#v, want a PanicError of %q with the task's stack", err, value)
		}
		expect(t, "next task", p.Do(t.Context(), alive), nil)
	}
}

func TestHealsAfterStrangerCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		base, cancel := context.WithCancelCause(t.Context())
		p := New(base, Options{Workers: 1})
		running, waiting := submit(t.Context(), p, untilCancelled), submit(t.Context(), p, anHour)
		cancel(errMine)
		expect(t, "running task", <-running, errMine)
		expect(t, "next task", <-waiting, nil)

		running = submit(t.Context(), p, untilCancelled)
		expect(t, "Shutdown", p.Shutdown(base), context.Canceled)
		expect(t, "task of the healed pool", <-running, ErrShuttingDown)
	})
}

func TestDoneHasAFreeSlotAndPrecedesShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, calls := New(t.Context(), Options{Workers: 1}), 0
		expect(t, "Go", p.Go(t.Context(), func(context.Context) error { return errMine }, func(err error) {
			expect(t, "result", err, errMine)
			expect(t, "task submitted by done", p.Do(t.Context(), anHour), nil)
			time.Sleep(time.Hour)
			calls++
		}), nil)
		synctest.Wait()
		expect(t, "Shutdown", p.Shutdown(t.Context()), nil)
		if calls != 1 {
			t.Errorf("done finished %d times before Shutdown returned", calls)
		}
	})
}

func TestShutdownRefusesDrainsCancelsAndLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := New(t.Context(), Options{Workers: 2}), time.Now()
		finishing := submit(t.Context(), p, anHour)
		stubborn := submit(t.Context(), p, func(ctx context.Context) error { <-ctx.Done(); return anHour(ctx) })
		waiting := submit(t.Context(), p, alive)
		go func() {
			expect(t, "waiting task", <-waiting, ErrShuttingDown)
			if waited := time.Since(start); waited != 0 {
				t.Errorf("the waiting task was refused after %v", waited)
			}
		}()

		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
		defer cancel()
		expect(t, "Shutdown", p.Shutdown(ctx), context.DeadlineExceeded)
		if took := time.Since(start); took != 3*time.Hour {
			t.Errorf("Shutdown took %v, want two hours of grace and one of waiting", took)
		}
		expect(t, "task that finished in time", <-finishing, nil)
		expect(t, "task that did not", <-stubborn, ErrShuttingDown)
		for range 20 {
			expect(t, "Shutdown again", p.Shutdown(ctx), nil)
			expect(t, "new task", p.Do(t.Context(), alive), ErrShuttingDown)
		}
	})
}

func TestSubmitRacingShutdown(t *testing.T) {
	for range 3000 {
		base, stranger := context.WithCancel(t.Context())
		p := New(base, Options{Workers: 2})
		var shut atomic.Bool
		var owed atomic.Int32
		var racers sync.WaitGroup
		for range 4 {
			racers.Go(func() {
				err := p.Go(t.Context(), untilCancelled, func(error) {
					owed.Add(-1)
					if shut.Load() {
						t.Error("a task outlived Shutdown")
					}
				})
				if err == nil {
					owed.Add(1)
				} else {
					expect(t, "refusal", err, ErrShuttingDown)
				}
			})
			runtime.Gosched()
		}
		racers.Go(stranger)
		for range 2 {
			racers.Go(func() { _ = p.Shutdown(base); shut.Store(true) })
		}
		racers.Wait()
		if owed.Load() != 0 || len(p.slots) != 0 {
			t.Fatalf("%d results owed and %d slots taken after Shutdown", owed.Load(), len(p.slots))
		}
	}
}

func TestRenewableOpensOnlyWhenArmed(t *testing.T) {
	r := NewRenewable(Options{Workers: 1})
	expect(t, "before Arm", r.Do(t.Context(), alive), ErrShuttingDown)
	expect(t, "Shutdown before Arm", r.Shutdown(t.Context()), nil)
	for range 3 {
		failedConnect, cancel := context.WithCancel(t.Context())
		r.Arm(failedConnect)
		cancel()
		expect(t, "armed", r.Do(t.Context(), alive), nil)
		open := r.current()
		r.Arm(t.Context())
		if r.current() != open {
			t.Error("Arm abandoned an open pool")
		}
		expect(t, "Shutdown", r.Shutdown(t.Context()), nil)
		expect(t, "shut", r.Do(t.Context(), alive), ErrShuttingDown)
	}
}

func TestMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reg := prometheus.NewRegistry()
		check := func(busy, waiting, panics, heals float64) {
			t.Helper()
			families, err := reg.Gather()
			expect(t, "Gather", err, nil)
			got := map[string]float64{}
			for _, family := range families {
				series := family.GetMetric()[0]
				got[strings.TrimPrefix(family.GetName(), "gatewayd_pool_")] = series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
			want := map[string]float64{"workers_max": 1, "workers_busy": busy, "waiting": waiting, "panics_total": panics, "heals_total": heals}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		}
		base, cancel := context.WithCancel(t.Context())
		p := New(base, Options{Name: "turns", Workers: 1, Metrics: NewMetrics(reg)})
		check(0, 0, 0, 0)
		submit(t.Context(), p, untilCancelled)
		last := submit(t.Context(), p, func(context.Context) error { panic("boom") })
		check(1, 1, 0, 0)
		cancel()
		<-last
		check(0, 0, 1, 1)
	})
}
