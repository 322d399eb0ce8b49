package scenarios

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/postgres"
	"gatewayd/test/rig"
)

// takeover is the promised limit on how long a lost replica's work lies idle.
const takeover = 10 * time.Second

// startOnPostgres starts a gateway that replicas can join.
func startOnPostgres(t *testing.T, options rig.Options) *scene {
	t.Helper()
	s := prepare(t, options)
	s.must(s.Configure(rig.Config{"store.url": databases.Database(t)}))
	s.must(s.Start())
	return s
}

// join starts a replica, which shares nothing with s but the database. The model knows it by its key.
func (s *scene) join(key string) *scene {
	s.t.Helper()
	r, err := s.Replica()
	s.must(err)
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("the log of the replica %s ends:\n%s", key, r.LogTail())
		}
		r.Close()
	})
	s.must(r.Configure(rig.Config{"models.main.api_keys": []string{key}}))
	s.must(r.Start())
	return &scene{Rig: r, t: s.t, dm: s.dm}
}

// onlyReplicasAnswer is a script that holds the first gateway's calls at the gate.
func (g *gate) onlyReplicasAnswer(script model.Script) model.Script {
	return func(r *model.Request) model.Reply {
		if r.APIKey == "key-1" {
			g.hold(r)
			return model.Reply{Text: "STALE"}
		}
		return script(r)
	}
}

func TestTurnIsTakenOverWithItsAttachment(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			const ending = "THE LAST LINE"
			attachmentPath := regexp.MustCompile(`attachments/\w+/notes.txt`)
			g := newGate()
			s := startOnPostgres(t, rig.Options{Streaming: true, Config: rig.Config{"agents.default.workspace": nil},
				Script: g.onlyReplicasAnswer(func(r *model.Request) model.Reply {
					if read := r.Text("tool"); read != "" {
						return model.Reply{Text: fmt.Sprint(answer(1), " ", strings.Contains(read, ending))}
					}
					return model.Call("read_file", map[string]any{"path": attachmentPath.FindString(r.Text("user"))})
				})})
			s.awaitThinking(s.dm, g, s.dm.Post(feishu.Draft{File: &feishu.File{Name: "notes.txt", Data: []byte(ending)}}))
			s.join("key-2")
			if !s.dm.Wait(patience, func(messages []feishu.Message) bool { return messages[len(messages)-1].FromBot }) {
				s.fail(s.dm, "the turn showed no preview")
			}

			s.must(s.Signal(signal))
			lost := time.Now()
			s.await(s.dm, 1, patience)
			s.inTime(s.Model.Requests()[1].Started.Sub(lost))
			g.open()
			if signal == syscall.SIGSTOP {
				s.must(s.Signal(syscall.SIGCONT))
				s.awaitMetric(0, "gatewayd_turns_active")
			}
			if reply := s.answeredOnce(s.dm, 1); !strings.Contains(reply.Text, "true") || len(fromBot(s.dm)) != 1 {
				s.fail(s.dm, "want one message, from a replica that could read the file")
			}
		})
	}
}

func (s *scene) inTime(took time.Duration) {
	s.t.Helper()
	s.figure("taken over in %v", took.Round(100*time.Millisecond))
	if took > takeover {
		s.t.Errorf("the takeover took %v, more than %v", took, takeover)
	}
}

// The emulator's connections take events in turn, so of two events each replica hears one.
func TestStopFromAnotherReplica(t *testing.T) {
	s := startOnPostgres(t, rig.Options{Script: newGate().onlyReplicasAnswer(helpful)})
	chats := s.newCrowd(2)
	for n, chat := range chats {
		chat.Say(question(n))
	}
	s.awaitMetric(2, "gatewayd_model_streams_active")
	other := s.join("key-2")
	for _, chat := range chats {
		chat.Say("/stop")
	}
	other.awaitMetric(1, "gatewayd_events_total", "outcome=command")
	s.awaitMetric(2, "gatewayd_turns_total", "outcome=stopped")
	s.awaitMetric(0, "gatewayd_model_streams_active")
	if calls := len(s.Model.Requests()); calls != 2 {
		t.Errorf("%d model calls, want only the 2 that were stopped", calls)
	}
}

func TestApprovalFromOtherReplicas(t *testing.T) {
	s := startOnPostgres(t, rig.Options{
		Config: rig.Config{"bots.main.admins": []string{feishu.OpenID("alice")}, "agents.default.approval.read_file": "always"},
		Script: func(r *model.Request) model.Reply {
			if r.Text("tool") == "" {
				return model.Call("read_file", map[string]any{"path": fileName(0)})
			}
			return helpful(r)
		}})
	s.exchange(question(1), "/approve")
	card := fromBot(s.dm)[0]
	replicas := []*scene{s.join("key-2"), s.join("key-3")}
	s.must(s.Stop(patience))
	eventually(patience, func() bool { return s.App.Connections() == len(replicas) })

	var clicks sync.WaitGroup
	for _, r := range replicas {
		r.writeFiles(1)
	}
	for range replicas {
		clicks.Go(func() { _, _ = s.dm.Click("alice", card.ID, "Approve") }) // the later may find the button gone
	}
	clicks.Wait()
	s.answeredOnce(s.dm, 1)
	var runs float64
	for _, r := range replicas {
		n, err := r.Metric("gatewayd_tool_calls_total", "tool=read_file")
		s.must(err)
		runs += n
	}
	if runs != 1 || !strings.Contains(s.toolResults(), fileContent(0)) {
		s.fail(s.dm, "the approved call ran %v times, and gave %q", runs, s.toolResults())
	}
}

func TestBudgetIsSharedByReplicas(t *testing.T) {
	s := startOnPostgres(t, rig.Options{Config: rig.Config{"agents.default.budget.user_daily_tokens": 1000}})
	other := s.join("key-2")
	s.exchange(longQuestion(1)+" Thank you.", answer(1))
	for _, r := range []*scene{s, other} { // each alone, whichever spent it
		away := map[*scene]*scene{s: other, other: s}[r]
		s.must(away.Stop(patience))
		s.exchange("And now "+question(2)+" please", "daily budget of 1000 tokens")
		s.must(away.Start())
	}
	if calls := len(s.Model.Requests()); calls != 1 {
		t.Errorf("%d model calls, want the one that was within budget", calls)
	}
}

func TestTurnIsCancelledWhileItsLeaseCannotBeRenewed(t *testing.T) {
	g := newGate()
	s := prepare(t, rig.Options{Script: g.holding(1)})
	database := postgres.New(t)
	s.must(s.Configure(rig.Config{"store.url": database.Database(t)}))
	s.must(s.Start())
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))

	database.Stop()
	s.awaitStatus("/readyz", http.StatusServiceUnavailable, "store")
	s.awaitStatus("/healthz", http.StatusOK)
	if !eventually(patience, func() bool { return s.Model.Requests()[0].HungUp }) {
		t.Fatal("the turn went on without a lease")
	}
	if late := s.dm.Say(question(2)).Events[0]; !eventually(patience, func() bool { return len(late.Acks()) > 0 }) || late.Acked() {
		t.Fatalf("a message that could not be stored was answered with %v", late.Acks())
	}
	g.open()
	database.Restart(t)
	s.answeredOnce(s.dm, 2)
	s.timesShown(answer(1), 1)
	s.awaitStatus("/readyz", http.StatusOK)
}
