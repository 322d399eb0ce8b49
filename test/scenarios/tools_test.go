package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// reading is a script that reads the file that next names for each step, and
// answers once next returns "". Offered no tool, it writes closing words.
func reading(next func(step int) string) model.Script {
	var steps atomic.Int64
	return func(r *model.Request) model.Reply {
		if !slices.Contains(r.Tools, "read_file") {
			return model.Reply{Text: "I had to stop before finishing."}
		}
		if path := next(int(steps.Add(1)) - 1); path != "" {
			return model.Call("read_file", map[string]any{"path": path})
		}
		return helpful(r)
	}
}

func fileName(n int) string    { return fmt.Sprintf("note%02d.txt", n) }
func fileContent(n int) string { return fmt.Sprintf("CONTENT%02d", n) }

func (s *scene) writeFiles(count int) {
	s.t.Helper()
	for n := range count {
		s.must(s.WriteFile(fileName(n), fileContent(n)+"\n"))
	}
}

// toolResults joins the tool results that the model was shown; it is empty only if no tool ran.
func (s *scene) toolResults() string {
	var results strings.Builder
	for _, r := range s.Model.Requests() {
		results.WriteString(r.Text("tool"))
	}
	return results.String()
}

func TestProductiveToolCallsContinue(t *testing.T) {
	const files = 25
	s := start(t, rig.Options{Script: reading(func(step int) string {
		if step >= files {
			return ""
		}
		return fileName(step)
	})})
	s.writeFiles(files)
	s.dm.Say(question(1))
	s.answeredOnce(s.dm, 1)
	results := s.toolResults()
	for n := range files {
		if !strings.Contains(results, fileContent(n)) {
			s.fail(s.dm, "the model never saw the content of %s", fileName(n))
		}
	}
}

func TestMaxIterations(t *testing.T) {
	const limit = 5
	s := start(t, rig.Options{Config: rig.Config{"agents.default.max_iterations": limit}, Script: reading(fileName)})
	s.writeFiles(4 * limit)
	s.dm.Say(question(1))
	s.toldSomething(s.dm)
	s.settle(s.dm)
	if calls := len(s.Model.Requests()); calls < limit || calls > limit+1 {
		s.fail(s.dm, "%d model calls, want %d and at most one more for closing words", calls, limit)
	}
}

func TestToolLoopIsStopped(t *testing.T) {
	const givesUpAfter = 100
	t.Parallel()
	for name, loop := range map[string]struct{ files, period, mostCalls int }{
		"same_failing_call":    {files: 0, period: 1, mostCalls: 8},
		"same_succeeding_call": {files: 1, period: 1, mostCalls: 8},
		"two_call_cycle":       {files: 2, period: 2, mostCalls: 14},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, rig.Options{Script: reading(func(step int) string {
				if step >= givesUpAfter {
					return ""
				}
				return fileName(step % loop.period)
			})})
			s.writeFiles(loop.files)
			s.dm.Say(question(1))
			s.toldSomething(s.dm)
			s.settle(s.dm)

			results := s.toolResults()
			if results == "" || (loop.files > 0 && !strings.Contains(results, fileContent(loop.files-1))) {
				s.fail(s.dm, "the agent could not read its workspace, so nothing was tested; tool results: %.200q", results)
			}
			calls := len(s.Model.Requests())
			s.figure("%d model calls", calls)
			if calls > loop.mostCalls {
				s.fail(s.dm, "the loop cost %d model calls; at most %d are allowed", calls, loop.mostCalls)
			}
			s.toldSomething(s.dm)
			s.dm.Say(question(2))
			if !eventually(patience, func() bool { return s.promptFor(2) != "" }) {
				s.fail(s.dm, "the next question never reached the model")
			}
			if r := s.Model.Requests()[calls]; r.Rejected != "" {
				s.fail(s.dm, "the stopped loop left a history that the model refuses: %s", r.Rejected)
			}
		})
	}
}
