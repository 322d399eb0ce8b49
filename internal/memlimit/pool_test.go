package memlimit

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func expectUsage(t *testing.T, p *Pool, wantUsed int64, wantWaiting int) {
	t.Helper()
	synctest.Wait()
	if used, waiting := p.Usage(); used != wantUsed || waiting != wantWaiting {
		t.Fatalf("%d bytes are used and %d wait, want %d and %d", used, waiting, wantUsed, wantWaiting)
	}
}

// growing returns a share that grows to size in the background.
func growing(ctx context.Context, p *Pool, size int64) *Share {
	share := p.NewShare()
	go func() { _ = share.Grow(ctx, size) }()
	synctest.Wait()
	return share
}

func TestNewSharesKeepTheirOrderAndLeaveRoomToGrow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Pool{capacity: 100, admitBelow: 80}
		first := growing(t.Context(), p, 60)
		large := growing(t.Context(), p, 500)
		growing(t.Context(), p, 1)
		expectUsage(t, p, 60, 2)
		second, ok := p.TryTake(20)
		if _, more := p.TryTake(1); !ok || more || !second.TryResize(40) || second.TryResize(41) {
			t.Error("new shares must stop at 80, and grow to 100")
		}
		first.Release()
		second.Release()
		expectUsage(t, p, 500, 1) // a share beyond the capacity runs alone
		large.Release()
		large.Release()
		expectUsage(t, p, 1, 0)
	})
}

func TestABacklogGoesFirstAndAWaitCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Pool{capacity: 100, admitBelow: 100}
		p.SetBacklog(3)
		ctx, cancel := context.WithCancel(t.Context())
		growing(ctx, p, 10)
		released := growing(t.Context(), p, 20)
		growing(t.Context(), p, 30)
		expectUsage(t, p, 0, 6)
		cancel()
		released.Release()
		expectUsage(t, p, 0, 4)
		p.SetBacklog(0)
		expectUsage(t, p, 30, 0)
	})
}

func TestAJobThatFitsDoesNotWaitForLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Pool{capacity: 100, admitBelow: 100, newMayOverdraw: true}
		first := growing(t.Context(), p, 500)
		growing(t.Context(), p, 600)
		growing(t.Context(), p, 90)
		growing(t.Context(), p, 20)
		expectUsage(t, p, 590, 2)
		first.Release()
		expectUsage(t, p, 690, 1)
	})
}

// A deadlock fails this test, because synctest reports goroutines that can never go on.
func TestSharesThatAllGrowFinishWithinTheBound(t *testing.T) {
	const capacity, steps, largestStep = 100, 8, 30
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			p := &Pool{capacity: capacity, admitBelow: capacity, newMayOverdraw: seed%2 == 0}
			var jobs sync.WaitGroup
			for job := range uint64(30) {
				jobs.Go(func() {
					random := rand.New(rand.NewPCG(seed, job))
					share := p.NewShare()
					defer share.Release()
					var size int64
					for range 1 + random.IntN(steps) {
						size += 1 + random.Int64N(largestStep)
						err := share.Grow(t.Context(), size)
						if used, _ := p.Usage(); err != nil || used > capacity+steps*largestStep {
							t.Errorf("seed %d: %d bytes are used: %v", seed, used, err)
						}
						time.Sleep(time.Duration(random.IntN(10)))
					}
				})
			}
			jobs.Wait()
			expectUsage(t, p, 0, 0)
		})
	}
}

func TestALargeInputWaitsOutsideItsTimeoutAndASmallOneNever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Pool{capacity: step, admitBelow: step, newMayOverdraw: true}
		holder := growing(t.Context(), p, 2*step)
		share := p.NewShare()
		late := errors.New("late")
		ctx, cancel := share.WithTimeout(t.Context(), time.Minute, late)
		defer cancel()
		began := time.Now()
		time.AfterFunc(time.Hour, holder.Release)
		for _, c := range []struct {
			size int
			took time.Duration
		}{{1000, 0}, {step, time.Hour}} {
			read, err := io.ReadAll(share.Reader(ctx, strings.NewReader(strings.Repeat("x", c.size)), 4))
			if len(read) != c.size || err != nil || time.Since(began) != c.took {
				t.Errorf("read %d of %d bytes in %v: %v", len(read), c.size, time.Since(began), err)
			}
		}
		<-ctx.Done()
		if took := time.Since(began); took != time.Hour+time.Minute || !errors.Is(context.Cause(ctx), late) {
			t.Errorf("ended after %v with %v", took, context.Cause(ctx))
		}
	})
}

func TestParse(t *testing.T) {
	for size, want := range map[string]int64{
		"1GiB": 1 << 30, "1Gi": 1 << 30, "1.5 gib": 3 << 29, "512MB": 512e6, "268435456": 256 << 20,
		"512": 0, "63MiB": 0, "-1GiB": 0, "lots": 0, "9EiB": 0,
	} {
		if got, err := Parse(size); got != want || (err == nil) != (want != 0) {
			t.Errorf("%s: got %d, %v", size, got, err)
		}
	}
}

func TestAutoTakesGOMEMLIMITFirst(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(300 << 20))
	restore := New(Detect()).LimitHeap()
	heap := debug.SetMemoryLimit(-1)
	restore()
	if heap != 300<<20-baseline || Detect() != 300<<20 {
		t.Errorf("the limit is %d, and the heap's was %d", Detect(), heap)
	}
}
