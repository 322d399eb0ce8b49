package scenarios

import (
	"fmt"
	"net/http"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

func TestDailyBudgetsHoldAcrossAKill(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"agents.default.budget.user_daily_tokens": 1000, "agents.default.budget.daily_tokens": 5000}})
	s.exchange(longQuestion(1)+" Thank you.", answer(1))
	s.killAndRestart()
	s.exchange("And now "+question(2)+" please", "daily budget of 1000 tokens", "resets at")
	s.exchange("/usage", fmt.Sprint("You, today: ", s.Model.Requests()[0].Tokens, " tokens in"), "in 1 model calls", "0 of 1000")

	for n, name := range []string{"bob", "carol"} {
		chat := s.App.Direct(name)
		chat.Say(longQuestion(n + 3))
		s.await(chat, n+3, patience)
	}
	late := s.App.Direct("dave")
	late.Say("And now " + question(5) + " please")
	if !late.Wait(patience, shows("5000 tokens for everyone")) {
		s.fail(late, "the agent's budget did not hold")
	}
	if calls := len(s.Model.Requests()); calls != 3 {
		t.Errorf("%d model calls, want the 3 that were within budget", calls)
	}
}

func TestSpentTurnEndsWithOneClosing(t *testing.T) {
	t.Parallel()
	const fixed = "I stopped before finishing"
	for name, c := range map[string]struct {
		limit      rig.Config
		closing    model.Reply
		outcome    string
		says, nots string
	}{
		"tokens":         {rig.Config{"agents.default.budget.turn_tokens": 1}, model.Reply{Text: "CLOSING"}, "out_of_tokens", "CLOSING\n\nThis request has used its budget", fixed},
		"closing_fails":  {rig.Config{"agents.default.max_iterations": 2}, model.Reply{Status: http.StatusBadRequest}, "out_of_steps", fixed, "could not answer"},
		"only_reasoning": {rig.Config{"agents.default.max_iterations": 2}, model.Reply{Reasoning: "MUSING", Truncated: true}, "out_of_steps", fixed, "MUSING"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, rig.Options{Config: c.limit, Script: func(r *model.Request) model.Reply {
				switch {
				case asks(r, 2):
					return lastQuestionOnly(r)
				case len(r.Tools) == 0:
					return c.closing
				}
				return model.Call("read_file", map[string]any{"path": fmt.Sprint(r.Number, ".txt")})
			}})
			s.exchange(question(1), c.says)
			s.ask(2)
			s.timesShown(c.says, 1)
			s.timesShown(c.nots, 0)
			s.awaitMetric(1, "gatewayd_turns_total", "outcome="+c.outcome)
		})
	}
}
