package simulation

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A plantedBug replaces the text right, which must occur once in a file under internal/, with wrong.
type plantedBug struct {
	name      string
	file      string
	right     string
	wrong     string
	complaint string // what the simulation must report
	// caughtBy names the test that must catch a bug which only one fault at one point shows. Seeds must catch the others.
	caughtBy string
}

var plantedBugs = []plantedBug{{
	name: "ack before commit", file: "gateway/inbox/inbox.go", complaint: messageLost,
	right: `err = s.options.Store.Write(ctx, `,
	wrong: `a := new(*a); go s.options.Store.Write(ctx, `,
}, {
	name: "a fresh send key on retry", file: "gateway/outbox/send.go", complaint: happenedTwice,
	right: `part = reply.Parts[0]`,
	wrong: `part = reply.Parts[0]; for range reply.Epoch - 1 { part.Key += "+" }`,
}, {
	name: "no fence", file: "store/conversations.go", complaint: happenedTwice,
	right: `WHERE id = $1 AND epoch = $2 AND owner IS NOT NULL`,
	wrong: `WHERE id = $1 AND $2 = $2`,
}, {
	// A failed write neither sticks nor stops its caller. The later statements commit alone, and only the COMMIT fails.
	name: "statements after a failed one", file: "store/query.go", complaint: messageLost,
	right: `_, err := tx.execCount(query, args...)`,
	wrong: `var err error; _, _ = tx.db.exec(tx.ctx, query, args...)`,
}, {
	name: "a result handed over after its task's last commit", file: "gateway/turns/task.go", complaint: resultLost,
	caughtBy: "TestEachFaultAtEveryPointOfTasks",
	right:    `ended, err := tasks.End(tx, t.bot, t.conversation.ID, outcome, result)`,
	wrong: `var ended bool; var err error; tx.Finally(func(committed bool) { if committed {
		_ = t.store.Write(t.runner.commits, func(tx *store.Tx) error { _, err := tasks.End(tx, t.bot, t.conversation.ID, outcome, result); return err }) } })`,
}}

// The search for a planted bug runs at most maxSeeds seeds. It gives up once maxOtherFailures of them have failed with another complaint.
const (
	maxSeeds         = 2000
	maxOtherFailures = 24
)

var (
	failedSeed  = regexp.MustCompile(`SEED=(\d+)`)
	failedFault = regexp.MustCompile(`--- FAIL: \w+/(\w+)`)
)

func TestPlantedBugsAreCaught(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			if bug.caughtBy != "" {
				t.Logf("figure: caught by %s", bug.firstCatchingFault(t))
				return
			}
			t.Logf("figure: caught with seed %d", bug.firstCatchingSeed(t))
		})
	}
}

// firstCatchingFault runs the bug's own test, which stops at the first fault that makes it fail.
func (bug plantedBug) firstCatchingFault(t *testing.T) string {
	run := exec.CommandContext(t.Context(), bug.build(t), "-test.run=^"+bug.caughtBy+"$")
	output, _ := run.CombinedOutput() // it is meant to fail
	found := failedFault.FindSubmatch(output)
	if found == nil || !strings.Contains(string(output), bug.complaint) {
		t.Fatalf("want the complaint %q and its fault, got:\n%s", bug.complaint, output)
	}
	return string(found[1])
}

// firstCatchingSeed runs seeds only until one of them makes the bug's complaint.
func (bug plantedBug) firstCatchingSeed(t *testing.T) int {
	simulation := bug.build(t)
	var output []byte
	next := 1
	for range maxOtherFailures {
		run := exec.CommandContext(t.Context(), simulation,
			"-test.run=^TestSeeds$", fmt.Sprint("-seed=", next), fmt.Sprint("-seeds=", max(maxSeeds-next, 0)))
		output, _ = run.CombinedOutput() // it is meant to fail
		found := failedSeed.FindSubmatch(output)
		if found == nil {
			break
		}
		seed, err := strconv.Atoi(string(found[1]))
		must(t, err)
		if strings.Contains(string(output), bug.complaint) {
			return seed
		}
		next = seed + 1
	}
	t.Fatalf("want the complaint %q and its seed, got:\n%s", bug.complaint, output)
	return 0
}

// build compiles the simulation with the bug in it, and returns the program's path.
func (bug plantedBug) build(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "simulation.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", program, "-overlay", bug.writeOverlay(t), "-vet=off", "-ldflags=-s -w", ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return program
}

// writeOverlay plants the bug in a copy of its file. It returns the path of an overlay that makes the compiler use the copy.
func (bug plantedBug) writeOverlay(t *testing.T) string {
	file, err := filepath.Abs("../../internal/" + bug.file)
	must(t, err)
	source, err := os.ReadFile(file)
	must(t, err)
	if strings.Count(string(source), bug.right) != 1 {
		t.Fatalf("%s no longer has exactly one %q: plant the bug again", bug.file, bug.right)
	}
	planted := filepath.Join(t.TempDir(), "planted.go")
	must(t, os.WriteFile(planted, []byte(strings.Replace(string(source), bug.right, bug.wrong, 1)), 0o600))

	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{file: planted}})
	must(t, err)
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	must(t, os.WriteFile(overlay, replacements, 0o600))
	return overlay
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
