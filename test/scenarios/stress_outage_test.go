//go:build stress

package scenarios

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// onOneDaemonAndTwoReplicas runs a scenario on SQLite, and then on PostgreSQL with a second replica.
func onOneDaemonAndTwoReplicas(t *testing.T, scenario func(t *testing.T, start func(rig.Options) *scene)) {
	t.Run("sqlite", func(t *testing.T) {
		scenario(t, func(options rig.Options) *scene { return start(t, options) })
	})
	t.Run("replicas", func(t *testing.T) {
		scenario(t, func(options rig.Options) *scene {
			s := startOnPostgres(t, options)
			s.join("key-2")
			return s
		})
	})
}

func TestStressQuestionsOutlastAModelOutage(t *testing.T) {
	onOneDaemonAndTwoReplicas(t, func(t *testing.T, start func(rig.Options) *scene) {
		const people, outage = 500, 15 * time.Second
		var back atomic.Bool
		s := start(rig.Options{Config: rig.Config{"bots.main.pacing": false}, Script: downUntil(&back)})
		chats := stressPeople(s, people)
		for i, chat := range chats {
			chat.Say(question(i))
		}
		for _, chat := range chats {
			if !chat.Wait(2*patience, shows("not responding")) {
				s.fail(chat, "the person was not told")
			}
		}
		before := len(s.Model.Requests())
		time.Sleep(outage)
		probes := len(s.Model.Requests()) - before
		back.Store(true)
		returned := time.Now()
		for i, chat := range chats {
			s.await(chat, i, patience)
			if len(fromBot(chat)) != 2 {
				s.fail(chat, "want one notice and the answer")
			}
		}
		s.figure("%d probes in %v; all %d answered %v after the model was back", probes, outage, people, time.Since(returned))
		if probes > 6 {
			t.Errorf("%d probes in %v", probes, outage)
		}
	})
}

func TestStressBudgetHoldsAcrossTopics(t *testing.T) {
	onOneDaemonAndTwoReplicas(t, func(t *testing.T, start func(rig.Options) *scene) {
		const budget, topics = 10_000, 50
		s := start(rig.Options{
			Config: rig.Config{
				"agents.default.budget.user_daily_tokens": budget, "agents.default.budget.daily_tokens": 100 * budget, "bots.main.pacing": false,
			},
			Script: always(model.Reply{Text: "Done.", Delay: 3 * time.Second}),
		})
		group := s.Feishu.NewTopicGroup("alice", s.App)
		for i := range topics {
			group.Post(feishu.Draft{Text: question(i) + strings.Repeat(" word", 4000), Mention: s.App})
		}
		if !eventually(patience, func() bool { return len(fromBot(group)) == topics }) {
			t.Errorf("%d of %d topics got a reply", len(fromBot(group)), topics)
		}
		spent, largest := 0, 0
		for _, r := range s.Model.Requests() {
			spent += r.Tokens
			largest = max(largest, r.Tokens)
		}
		s.figure("%d tokens spent of a budget of %d, in %d calls", spent, budget, len(s.Model.Requests()))
		if spent < budget || spent > budget+largest {
			t.Errorf("one person spent %d tokens of a daily budget of %d", spent, budget)
		}
	})
}

func TestStressManyCallsInOneAnswer(t *testing.T) {
	var calls atomic.Int64
	s := start(t, rig.Options{ContextWindow: 1_000_000, Script: func(r *model.Request) (reply model.Reply) {
		if r.Text("tool") != "" {
			return helpful(r)
		}
		for i := range calls.Load() {
			reply.Calls = append(reply.Calls, model.ToolCall{Name: "read_file", Arguments: fmt.Sprintf(`{"path":"f%d"}`, i)})
		}
		return reply
	}})
	cost := func(n int64) time.Duration {
		calls.Store(n)
		chat := s.App.Direct(fmt.Sprint("asker", n))
		return stressCPU(s, func() {
			chat.Say(question(1))
			s.await(chat, 1, 2*patience)
		})
	}
	few, many, most := cost(125), cost(1250), cost(12_500)
	s.figure("CPU: %v for 125 calls, %v for 1,250, %v for 12,500", few, many, most)
	if many > 30*few || most > 30*many {
		t.Error("ten times the calls cost over thirty times the CPU")
	}
}
