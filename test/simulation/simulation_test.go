// Package simulation runs the real gateway, agent and store on fake time between
// a fake platform and a fake model, injects faults at any commit, statement or outside call,
// and then checks the promises of docs/architecture.md.
package simulation

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/store"
)

var (
	seeds     = flag.Uint64("seeds", 200, "how many seeds to run")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	duration  = flag.Duration("for", 0, "run seeds for this long, however many that is")
	failures  = flag.Uint64("failures", 1, "stop after this many seeds have failed")
)

// tempDir holds a folder for each run, and in "empty" a new database for each run to copy.
var tempDir string

func TestMain(m *testing.M) {
	var err error
	tempDir, err = os.MkdirTemp("/dev/shm", "simulation") // in memory, where a sync costs nothing
	if err != nil {
		tempDir, err = os.MkdirTemp("", "simulation")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(tempDir)
	empty, err := store.Open(context.Background(), tempDir+"/empty", store.Config{})
	if err == nil {
		err = empty.Close()
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func TestSeeds(t *testing.T) {
	var begun, failed atomic.Uint64
	var total totals
	until := time.Now().Add(*duration)
	onEveryCore(func() bool {
		n := begun.Add(1)
		done := n > *seeds
		if *duration > 0 {
			done = time.Now().After(until)
		}
		if done || failed.Load() >= *failures {
			return false
		}
		seed := *firstSeed + n - 1
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { total.add(simulate(t, withQuestions(withTasks(randomPlan(seed))))) })
		if !passed {
			failed.Add(1)
			t.Logf("to run it again: make simulate SEED=%d SEEDS=1", seed)
		}
		return true
	})
	fmt.Printf("figure: from seed %d: %v\n", *firstSeed, &total)
	if total.counts["runs"] >= 200 {
		total.mustHave(t, "crash", "fail", "lose", "freeze", "restart", "rollback", "outage notice",
			"redelivery", "interrupt", "summary", "approved", "denied", "outcome unknown", "reminder", "preview", "turn stopped",
			"foreground result", "background result", "task stopped", "task out_of_time", "question answered", "side conversation")
	}
}

// In this seed a side conversation creates a reminder and crashes, and the reminder fires in the group
// before the call is repeated. The call must not create it again.
func TestARepeatedCallDoesNotRenewAReminderThatHasFired(t *testing.T) {
	counts := simulate(t, withQuestions(withTasks(randomPlan(20006650))))
	if counts["reminder"] != 1 || counts["crash"] != 1 || counts["side conversation"] == 0 {
		t.Errorf("the seed no longer has a reminder, a crash and a side conversation: %v", counts)
	}
}

// A process may freeze inside the schedule tool, and resume after its successor has created, fired and
// removed the reminder. It must not create the reminder again.
func TestAToolThatWakesLateHasNoEffect(t *testing.T) {
	s := plan{busyMode: "interrupt", shared: true, messages: []plannedMessage{{chat: "alice", sender: "alice", rounds: [][]string{{"schedule"}}}}}
	for i := range simulate(t, s)["points"] {
		s.faults = []fault{{kind: faultKind{effect: freeze}, at: i + 1}}
		simulate(t, s)
	}
}

func TestEachFaultAtEveryPoint(t *testing.T) {
	var clean totals
	clean.add(simulate(t, fixedPlan()))
	clean.mustHave(t, "interrupt", "summary", "approved", "reminder", "preview", "turn stopped")
	injectEverywhere(t, fixedPlan, pointFaults...)
}

func TestRollbackAtEveryStatement(t *testing.T) {
	injectEverywhere(t, fixedPlan, faultKind{effect: rollback})
}

// simulate runs a plan, checks the promises, and returns how often each notable thing happened.
func simulate(t *testing.T, s plan) (counts map[string]int) {
	synctest.Test(t, func(t *testing.T) { // it also fails if a goroutine is left
		w := newWorld(t, s)
		defer w.end()
		w.play()
		w.checkPromises()
		counts = w.counts
	})
	return counts
}

// onEveryCore calls more from one goroutine per core, until it returns false.
func onEveryCore(more func() bool) {
	var wg sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for more() {
			}
		})
	}
	wg.Wait()
}

// totals sums the counts of many runs, to show that the runs exercised what they should.
type totals struct {
	mu     sync.Mutex
	counts map[string]int
}

func (s *totals) add(counts map[string]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	s.counts["runs"]++
	for what, n := range counts {
		s.counts[what] += n
	}
}

func (s *totals) String() string { return fmt.Sprint(s.counts) }

func (s *totals) mustHave(t *testing.T, things ...string) {
	t.Helper()
	for _, what := range things {
		if s.counts[what] == 0 {
			t.Errorf("there was never a %q", what)
		}
	}
}
