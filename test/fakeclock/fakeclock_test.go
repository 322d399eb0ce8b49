package fakeclock

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

// With synctest.Test alone, this test usually crashes the race detector.
func TestManyGoroutinesMayFireTimersAtOnce(t *testing.T) {
	const rounds = 50_000
	Test(t, func(t *testing.T) {
		began := time.Now()
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				ticker := time.NewTicker(time.Second)
				defer ticker.Stop()
				for range rounds {
					time.Sleep(time.Minute)
					<-ticker.C // the tick is overdue, so this goroutine fires the timer itself
				}
			})
		}
		wg.Wait()
		if got := time.Since(began); got != rounds*time.Minute {
			t.Errorf("%v passed, want %v", got, rounds*time.Minute)
		}
	})
}

func TestTheLimitLastsUntilItsLastHolderReleasesIt(t *testing.T) {
	before := runtime.GOMAXPROCS(0)
	var l threadLimit
	l.hold()
	l.hold()
	l.release()
	if got := runtime.GOMAXPROCS(0); got != 1 {
		t.Errorf("with one holder left, GOMAXPROCS is %d", got)
	}
	l.release()
	if got := runtime.GOMAXPROCS(0); got != before {
		t.Errorf("afterwards GOMAXPROCS is %d, want %d", got, before)
	}
}
