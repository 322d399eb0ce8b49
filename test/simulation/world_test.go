package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/internal/store"
)

// These limits are far above what any plan needs to finish.
const (
	maxDuration = 10 * time.Minute
	maxPoints   = 2000
)

// A world is one run of the simulation: the processes, and everything that outlives them.
type world struct {
	t     *testing.T
	plan  plan
	dir   string
	began time.Time
	busy  atomic.Int64 // goroutines started by spawn that are still running

	mu        sync.Mutex
	db        *store.Store
	random    *rand.Rand
	processes []*process
	ending    bool // the run is over, so no more faults are injected
	trace     []string
	counts    map[string]int // how often each notable thing happened

	platform
	lastNumber int            // the number of the model's latest answer or tool call
	runs       map[string]int // how often each tool call ran, by its id
}

func newWorld(t *testing.T, s plan) *world {
	dir, err := os.MkdirTemp(tempDir, "run")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(tempDir+"/empty"))
	}
	if err != nil {
		t.Fatal(err)
	}
	w := &world{
		t: t, plan: s, dir: dir, began: time.Now(), random: rand.New(rand.NewPCG(s.seed, 1)),
		counts: map[string]int{}, runs: map[string]int{}, platform: newPlatform(len(s.messages)),
	}
	w.reopen()
	return w
}

// play sends the plan's messages, waits until nothing is left to happen, and stops the processes.
func (w *world) play() {
	w.startProcess()
	if w.plan.shared {
		w.startProcess()
	}
	for n, planned := range w.plan.messages {
		time.Sleep(planned.pause + time.Millisecond)
		w.send(n)
	}
	for !w.isIdle() {
		time.Sleep(200 * time.Millisecond)
		if w.exceededLimits() {
			w.t.Error("the run never becomes idle")
			break
		}
	}
	w.logAndChange(nil, "is idle", func() { w.ending = true })
	for w.busy.Load() > 0 {
		time.Sleep(time.Second)
	}
	for _, p := range w.processes {
		p.stopOnce.Do(p.stop)
	}
}

// exceededLimits reports whether the run has gone on for so long that it would never end.
func (w *world) exceededLimits() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.began) > maxDuration || w.counts["points"] > maxPoints
}

// isIdle reports whether nothing is running or due, now or later.
func (w *world) isIdle() bool {
	w.mu.Lock()
	db := w.db
	frozen := slices.ContainsFunc(w.processes, func(p *process) bool { return time.Until(p.frozenUntil) > -time.Second })
	w.mu.Unlock()
	if frozen || w.busy.Load() > 0 {
		return false
	}
	// The queues are checked in the order in which one creates work for the next.
	for _, untilDue := range []func(context.Context) (time.Duration, bool, error){
		db.Schedules().UntilDue, db.Conversations().UntilDue, db.Tasks().UntilDue, db.Conversations().UntilDue,
		db.Replies(bot).UntilDue, db.Schedules().UntilDue,
	} {
		if _, found, err := untilDue(w.t.Context()); found || err != nil {
			return false
		}
	}
	return w.busy.Load() == 0
}

func (w *world) end() {
	if err := w.db.Close(); err != nil {
		w.t.Error(err)
	}
	if w.t.Failed() {
		w.t.Logf("%+v\n%s", w.plan, strings.Join(w.trace, "\n"))
	}
	if err := os.RemoveAll(w.dir); err != nil {
		w.t.Error(err)
	}
}

// spawn runs fn in a goroutine. The world is not idle until fn has returned.
func (w *world) spawn(fn func()) {
	w.busy.Add(1)
	go func() {
		defer w.busy.Add(-1)
		fn()
	}()
}

// logAndChange adds a line to the trace and calls change, both under the world's mutex. p and change may be nil.
func (w *world) logAndChange(p *process, what string, change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logLocked(p, what)
	if change != nil {
		change()
	}
}

func (w *world) logLocked(p *process, what string) {
	if p != nil {
		what = p.name + " " + what
	}
	w.trace = append(w.trace, fmt.Sprintf("%8.3f %.200s", time.Since(w.began).Seconds(), what))
}

func (w *world) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[what]++
}

func (w *world) sleepRandomly() {
	w.mu.Lock()
	moment := time.Duration(1+w.random.IntN(8000)) * time.Microsecond
	w.mu.Unlock()
	time.Sleep(moment)
}
