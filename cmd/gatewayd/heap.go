package main

import (
	"context"
	"os"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync"
	"time"

	"gatewayd/internal/outbound"
)

const (
	// The headroom is how much garbage a small heap may gather between collections.
	// It is a sixteenth of the memory limit, kept between minHeadroom and maxHeadroom.
	minHeadroom = 16 << 20
	maxHeadroom = 32 << 20
	// minPercent is how much garbage a large heap may gather. Such a heap is mostly prompts, which cost little to mark.
	minPercent = 50
	// idleRate is the allocation per second below which the daemon counts as idle.
	idleRate = 64 << 10
	// minRelease is how much the daemon must allocate between two releases of memory to the system.
	minRelease = 2 << 20
)

// startGCTuner tunes the garbage collector for a heap of a few megabytes, until stop is called. Untuned,
// the collector runs many times a second under load, and keeps a burst's memory for minutes.
// It calls releaseMemory whenever it gives memory back. If the operator has set GOGC, startGCTuner does nothing.
func startGCTuner(ctx context.Context, memoryLimit int64, releaseMemory func(context.Context)) (stop func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var tuning sync.WaitGroup
	tuning.Go(func() {
		tuner := newGCTuner(memoryLimit)
		for {
			percent, release := tuner.next(readHeap())
			debug.SetGCPercent(percent)
			if release {
				releaseMemory(ctx)
				debug.FreeOSMemory()
			}
			if !outbound.Sleep(ctx, time.Second) {
				return
			}
		}
	})
	return func() {
		cancel()
		tuning.Wait()
	}
}

// heapStats holds the collector's figures, in bytes.
type heapStats struct {
	allocated uint64 // since the process started
	live      uint64 // at the last collection
}

func readHeap() heapStats {
	samples := []runtimemetrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(samples)
	return heapStats{allocated: samples[0].Value.Uint64(), live: samples[1].Value.Uint64()}
}

// A gcTuner decides, once a second, how to set the garbage collector.
type gcTuner struct {
	headroom  uint64
	allocated uint64 // a second ago
	released  uint64 // what had been allocated at the last release
}

func newGCTuner(memoryLimit int64) *gcTuner {
	return &gcTuner{headroom: uint64(min(max(memoryLimit/16, minHeadroom), maxHeadroom))}
}

// next returns the collector's percentage for the coming second, and whether to give memory back now.
func (t *gcTuner) next(h heapStats) (percent int, release bool) {
	idle := h.allocated-t.allocated < idleRate
	t.allocated = h.allocated
	release = idle && h.allocated-t.released > minRelease
	if release {
		t.released = h.allocated
	}
	return int(min(max(100*t.headroom/max(h.live, 1), minPercent), 400)), release
}
