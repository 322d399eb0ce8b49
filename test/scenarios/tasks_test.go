package scenarios

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"gatewayd/internal/store"
	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

// isTask reports whether a request is made by a task.
func isTask(r *model.Request) bool { return strings.Contains(r.Text("system"), "running as a task") }

func lastMessage(r *model.Request) model.Message { return r.Messages[len(r.Messages)-1] }

type taskGoal struct {
	Goal    string `json:"goal"`
	Context string `json:"context,omitempty"`
	Agent   string `json:"agent,omitempty"`
}

func delegates(background bool, goals ...taskGoal) model.Reply {
	return model.Call("delegate", map[string]any{"tasks": goals, "background": background})
}

var returnedFile = regexp.MustCompile(`tasks/\w+/summary.md`)

// researches has a task of another agent read a file of its parent's and write one, which the parent then reads.
func researches(g *gate) model.Script {
	return func(r *model.Request) model.Reply {
		results := r.Text("tool")
		switch {
		case isTask(r) && strings.Contains(r.Text("user"), "Count"):
			return model.Reply{Text: "THREE"}
		case isTask(r) && results == "":
			g.hold(r)
			return model.Call("read_file", map[string]any{"path": "brief.txt"})
		case isTask(r) && !strings.Contains(results, "summary.md"):
			return model.Call("write_file", map[string]any{"path": "summary.md", "content": "SUMMARY of " + results})
		case isTask(r):
			return model.Reply{Text: "It is written."}
		case results == "":
			return model.Call("write_file", map[string]any{"path": "brief.txt", "content": "THE BRIEF"})
		case strings.Contains(results, "SUMMARY"):
			return model.Reply{Text: answer(1) + " " + lastMessage(r).Text}
		case strings.Contains(results, "THREE"):
			return model.Call("read_file", map[string]any{"path": returnedFile.FindString(results)})
		}
		return delegates(false, taskGoal{Goal: "Summarise brief.txt", Context: "Be short", Agent: "researcher"}, taskGoal{Goal: "Count the vendors"})
	}
}

func TestTasksWorkOnFilesAndShowTheirCost(t *testing.T) {
	onBothStores(t, func(t *testing.T, database storeURL) {
		g := newGate()
		s := start(t, withToken(rig.Options{Streaming: true, Script: researches(g), Config: rig.Config{
			"store.url": database(t), "agents.default.workspace": nil, "agents.default.delegates": []string{"researcher"},
			"agents.default.tools":    []string{"delegate", "read_file", "write_file", "schedule"},
			"agents.researcher.model": "main", "agents.researcher.tools": []string{"read_file", "write_file"},
		}}))
		s.dm.Say(question(1))
		if !s.dm.Wait(patience, shows("1 of 2 ended")) {
			s.fail(s.dm, "no card shows the tasks")
		}
		s.awaitMetric(1, "gatewayd_tasks_open")
		s.killAndRestart()
		g.open()
		s.await(s.dm, 1, 2*patience)
		reply := s.answeredOnce(s.dm, 1)
		if !strings.Contains(reply.Text, "THE BRIEF") || strings.Count(botText(s.dm.Messages()), "2 of 2 ended") != 1 {
			s.fail(s.dm, "want the task's file in the answer, and one card")
		}
		for _, r := range s.Model.Requests() {
			if isTask(&r) && (strings.Contains(r.Text(), question(1)) || slices.Contains(r.Tools, "delegate") || slices.Contains(r.Tools, "schedule")) {
				t.Errorf("a task was offered %v, and saw\n%s", r.Tools, r.Text())
			}
		}
		s.checkTasksInAPI(s.operator())
	})
}

func (s *scene) checkTasksInAPI(api *operator.Client) {
	t := s.t
	parent := api.Get("/conversations?q=%s", question(1)).Text("items.0.id")
	turns := api.Get("/conversations/%s/transcript", parent).Expect(t, "items.0.tasks.*.outcome", "answered,answered",
		"items.0.tasks.*.agent", "researcher,default", "items.0.tasks.*.requests", "3,1")
	task := turns.Text("items.0.tasks.0.id")
	api.Get("/conversations/%s", task).Expect(t, "parent", parent, "person", "", "agent", "researcher")
	page := api.Get("/conversations/%s/tasks?limit=1", parent).Expect(t, "items.*.title", "Count the vendors")
	api.Get("/conversations/%s/tasks?cursor=%s", parent, page.Text("next")).Expect(t, "items.*.id", task, "next", "")

	api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID("alice")})
	api.Get("/conversations").Expect(t, "items", "[]")
}

var findingToken = regexp.MustCompile(`FINDING\d{4}`)

// worksInTheBackground has each task take two steps, which stop at the gate, and answers each report with its findings.
func worksInTheBackground(g *gate) model.Script {
	return func(r *model.Request) model.Reply {
		last := lastMessage(r)
		asked := questionToken.FindString(r.Text("user"))
		pace := time.Duration(200+r.Number%5*200) * time.Millisecond
		switch {
		case isTask(r) && last.Role != "tool":
			reply := model.Call("read_file", map[string]any{"path": "notes.txt"})
			reply.Delay = pace
			return reply
		case isTask(r):
			g.hold(r)
			return model.Reply{Text: strings.Replace(asked, "QUESTION", "FINDING", 1), Delay: pace}
		case last.Role == "tool":
			return model.Reply{Text: "It is under way."}
		case findingToken.MatchString(last.Text):
			return model.Reply{Text: strings.Replace(findingToken.FindString(last.Text), "FINDING", "ANSWER", 1), Delay: pace}
		}
		return delegates(true, taskGoal{Goal: questionToken.FindString(last.Text)})
	}
}

// killMostActive kills the replica that runs the most turns, and starts it again.
func (s *storm) killMostActive() {
	victim := s.mostActive()
	victim.Kill()
	s.must(victim.Start())
}

// freezeMostActive stops the replica that runs the most turns until their leases have run out, and then lets it go on.
func (s *storm) freezeMostActive() {
	victim := s.mostActive()
	s.must(victim.Signal(syscall.SIGSTOP))
	time.Sleep(store.LeaseTerm + 2*time.Second)
	s.must(victim.Signal(syscall.SIGCONT))
}

// backgroundTasksThrough runs tasks on three replicas. The first fault comes while all tasks are in
// their second step, and the others while tasks end and their reports are written.
func backgroundTasksThrough(t *testing.T, tasks int, faults ...func(*storm)) {
	g := newGate()
	s := &storm{url: databases.Database(t)}
	s.scene = newScene(t, rig.Options{Script: worksInTheBackground(g), Config: rig.Config{
		"store.url": s.url, "agents.default.tools": []string{"delegate", "read_file"},
		"agents.default.busy_mode": "queue", "bots.main.pacing": false,
	}})
	s.must(s.Start())
	s.replicas = []*scene{s.scene, s.join("key-2"), s.join("key-3")}
	s.crowd = s.newCrowd(tasks / 2)
	for n := range tasks {
		text := question(n)
		if n%3 == 0 {
			text = "/background " + text
		}
		<-s.crowd.chat(n).Say(text).Events[0].Settled() // two messages that arrived out of order would share a turn
	}
	s.awaitMetric(float64(tasks), "gatewayd_tasks_open")
	for i, fault := range faults {
		if i == 1 {
			g.open()
			time.Sleep(500 * time.Millisecond)
		}
		fault(s)
	}
	g.open()
	s.allAnsweredOnce(s.crowd, tasks)

	conn := s.connect()
	resumed := s.column(conn, `SELECT id::text FROM conversations WHERE parent <> 0 AND epoch > 1`)
	reports := s.column(conn, `SELECT id::text FROM inbox WHERE message_id LIKE 'report/%'`)
	s.figure("%d tasks through %d faults: %d were taken over, and there were %d reports", tasks, len(faults), len(resumed), len(reports))
	if len(resumed) == 0 || len(reports) != tasks {
		t.Error("want tasks that were taken over, and one report for each task")
	}
	s.awaitMetric(0, "gatewayd_tasks_open")
}

// mostActive returns the replica that runs the most turns.
func (s *storm) mostActive() (busiest *scene) {
	most := -1.0
	for _, r := range s.replicas {
		active, err := r.Metric("gatewayd_turns_active")
		s.must(err)
		if active > most {
			busiest = r
			most = active
		}
	}
	return busiest
}

func TestBackgroundTasksOutlastAKilledReplica(t *testing.T) {
	t.Parallel()
	backgroundTasksThrough(t, 8, (*storm).killMostActive)
}

func TestBackgroundTasksOutlastAFrozenReplica(t *testing.T) {
	t.Parallel()
	backgroundTasksThrough(t, 8, (*storm).freezeMostActive)
}

// parentsDelayNoOtherChat has many more parents wait for their tasks than there are workers.
// Those tasks cannot end, so any answer meanwhile shows that they have left a worker free.
func parentsDelayNoOtherChat(t *testing.T, parents, workers int) {
	const asks = 20
	g := newGate()
	var running atomic.Int64
	s := start(t, rig.Options{
		Config: rig.Config{"agents.default.tools": []string{"delegate"}, "gateway.workers": workers, "bots.main.pacing": false},
		Script: func(r *model.Request) model.Reply {
			last := lastMessage(r)
			switch {
			case isTask(r):
				running.Add(1)
				g.hold(r)
			case last.Role == "tool":
				return model.Reply{Text: last.Text}
			case strings.Contains(last.Text, "Delegate"):
				return delegates(false, taskGoal{Goal: questionToken.FindString(last.Text)})
			}
			return helpful(r)
		}})
	medianAnswer := func(first int) time.Duration {
		var times []time.Duration
		for n := first; n < first+asks; n++ {
			began := time.Now()
			s.dm.Say(question(n))
			s.await(s.dm, n, patience)
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		return times[asks/2]
	}
	alone := medianAnswer(parents)

	waiting := s.newCrowd(parents)
	for n, chat := range waiting {
		chat.Say(fmt.Sprint("Delegate ", question(n)))
	}
	for _, chat := range waiting {
		if !chat.Wait(patience, shows("0 of 1 ended")) {
			s.fail(chat, "the parent does not wait for its task")
		}
	}
	s.awaitMetric(float64(workers/2), "gatewayd_turns_active")
	s.figure("the median answer took %v alone, and %v beside %d waiting parents", alone, medianAnswer(parents+asks), parents)
	if got := running.Load(); got > int64(workers/2) {
		t.Errorf("%d tasks run on %d workers", got, workers)
	}
	g.open()
	s.allAnsweredOnce(waiting, parents)
}

func TestWaitingParentsDelayNoOtherChat(t *testing.T) { parentsDelayNoOtherChat(t, 20, 4) }
