package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// exchange says something in the direct chat, waits until what the bot says after it holds each of the words, and returns that.
func (s *scene) exchange(text string, words ...string) (reply string) {
	s.t.Helper()
	before := len(s.dm.Messages())
	s.dm.Say(text)
	if !s.dm.Wait(patience, func(messages []feishu.Message) bool {
		reply = botText(messages[before:])
		for _, word := range words {
			if !strings.Contains(reply, word) {
				return false
			}
		}
		return reply != ""
	}) {
		s.fail(s.dm, "%.40q was not answered with %q", text, words)
	}
	return reply
}

// askAmong asks question n, and checks that the model is shown just these earlier questions with it.
func (s *scene) askAmong(n int, earlier ...int) {
	s.t.Helper()
	s.ask(n)
	var want []string
	for _, e := range append(earlier, n) {
		want = append(want, question(e))
	}
	if got := questionToken.FindAllString(s.promptFor(n), -1); fmt.Sprint(got) != fmt.Sprint(want) {
		s.fail(s.dm, "the model was shown %v, want %v", got, want)
	}
}

// timesShown checks how often the bot has shown a text in the direct chat.
func (s *scene) timesShown(text string, want int) {
	s.t.Helper()
	if got := strings.Count(botText(s.dm.Messages()), text); got != want {
		s.fail(s.dm, "%q is shown %d times, want %d", text, got, want)
	}
}

func (s *scene) awaitHangUp(call int) {
	s.t.Helper()
	if !eventually(patience, func() bool { return s.Model.Requests()[call-1].HungUp }) {
		s.fail(s.dm, "model call %d was not ended", call)
	}
}

func TestCommandsThatOnlyTellRunDuringATurn(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1), ContextWindow: smallWindow})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	s.exchange("/help", "I can:", "read the documents", "/stop", "/help all")
	s.exchange("/help all", "/stop", "/new", "/retry", "/undo", "/fork", "/history", "/resume", "/compress", "/busy", "/model", "/moa")
	s.exchange("/WhoAmI", feishu.OpenID("alice"), "Admin: no")
	s.exchange("／status", "Running", question(1), fmt.Sprint("of ", smallWindow))
	s.exchange("/moa anything", "not set up")
	s.exchange("/帮助", "常用命令")
	g.open()
	s.await(s.dm, 1, patience)
	if calls := len(s.Model.Requests()); calls != 1 {
		s.fail(s.dm, "%d model calls: a command interrupted the turn or reached the model", calls)
	}
	s.exchange("/etc/hosts is empty "+question(2), answer(2))
}

func TestCommandsThatChangeHistory(t *testing.T) {
	s := start(t, rig.Options{})
	s.ask(1)
	s.ask(2)
	s.ask(3)
	s.exchange("/undo 2", question(2), question(3))
	s.askAmong(4, 1)

	s.exchange("/retry", answer(4))
	if requests := s.Model.Requests(); !asks(&requests[len(requests)-1], 4) {
		s.fail(s.dm, "the retry was shown the answer that it replaces")
	}

	s.exchange("/fork 1", "conversation 2")
	s.askAmong(5, 1)
	s.exchange("/new", "afresh")
	s.askAmong(6)

	s.restart()
	s.exchange("/history", question(6), "/resume 1", question(4), "/resume 2", question(5))
	s.exchange("/resume 1", question(4))
	s.askAmong(7, 1, 4)
}

func TestStopEndsTheModelCallAndWhatWaits(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1)})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	s.dm.Say("/queue " + question(2))
	s.awaitWaiting(1)
	s.exchange("/stop", "Stopped", question(1), "cancelled: 1")
	s.awaitHangUp(1)
	g.open()
	s.askAmong(3, 1)
	s.exchange("/stop", "Nothing is running")
}

func TestStopHoldsAcrossAKill(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: func(r *model.Request) model.Reply {
		if r.Number == 1 {
			g.hold(r)
		}
		return lastQuestionOnly(r)
	}})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	if stop := s.dm.Say("/stop"); !eventually(patience, stop.Events[0].Acked) {
		s.fail(s.dm, "/stop was not acknowledged")
	}
	s.killAndRestart()
	s.ask(2)
	s.timesShown("Stopped", 1)
	if calls := len(s.Model.Requests()); calls != 2 || answered(s.dm, 1) {
		s.fail(s.dm, "%d model calls: the stopped turn came back", calls)
	}
}
