package main

import "testing"

func TestHeapGetsHeadroomAndIsGivenBackOnceIdle(t *testing.T) {
	const mb = 1 << 20
	tuner := newGCTuner(128 * mb)
	for second, c := range []struct {
		heap    heapStats
		percent int
		release bool
	}{
		{heapStats{allocated: 5 * mb, live: 2 * mb}, 400, false},
		{heapStats{allocated: 5 * mb, live: 2 * mb}, 400, true},
		{heapStats{allocated: 5 * mb, live: 2 * mb}, 400, false},
		{heapStats{allocated: 90 * mb, live: 8 * mb}, 200, false},
		{heapStats{allocated: 900 * mb, live: 500 * mb}, 50, false},
		{heapStats{allocated: 900*mb + 1000, live: 500 * mb}, 50, true},
	} {
		if percent, release := tuner.next(c.heap); percent != c.percent || release != c.release {
			t.Errorf("second %d: got %d%% and release %v, want %d%% and %v", second, percent, release, c.percent, c.release)
		}
	}
	if percent, _ := newGCTuner(1024 * mb).next(heapStats{live: 16 * mb}); percent != 200 {
		t.Errorf("under a high limit, 16 MB may grow by %d%%", percent)
	}
}
