// Package fakeclock runs tests on the fake clock of [testing/synctest], in a way that is safe under the race detector.
package fakeclock

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
)

// Test is [synctest.Test]. Under the race detector, the process has a GOMAXPROCS of 1 while any such test runs.
//
// Go 1.26 gives all of a test's fake timers one race detector context. The detector crashes if two threads fire
// timers at the same moment. It still finds data races on one thread, since they need not happen at once.
func Test(t *testing.T, test func(*testing.T)) {
	t.Helper()
	if raceEnabled {
		limit.hold()
		defer limit.release()
	}
	synctest.Test(t, test)
}

var limit threadLimit

// A threadLimit keeps GOMAXPROCS at 1 for as long as any test holds it.
type threadLimit struct {
	mu       sync.Mutex
	holders  int
	previous int // the value of GOMAXPROCS to restore
}

func (l *threadLimit) hold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holders == 0 {
		l.previous = runtime.GOMAXPROCS(1)
	}
	l.holders++
}

func (l *threadLimit) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holders--
	if l.holders == 0 {
		runtime.GOMAXPROCS(l.previous)
	}
}
