package scenarios

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// tightWindow is filled by about six long questions.
const tightWindow = 16000

// summarising is a script that hands calls for a summary to another.
func summarising(summariser model.Script) model.Script {
	return func(r *model.Request) model.Reply {
		if wantsSummary(r) {
			return summariser(r)
		}
		return lastQuestionOnly(r)
	}
}

// talkUntil asks long questions, from number n on, until done. It returns the last one's number, which may be unanswered.
func (s *scene) talkUntil(n int, done func() bool) int {
	s.t.Helper()
	for ; n <= longTurns; n++ {
		s.dm.Say(longQuestion(n))
		if !eventually(patience, func() bool { return done() || answered(s.dm, n) }) {
			s.fail(s.dm, "%s was not answered", question(n))
		}
		if done() {
			return n
		}
	}
	s.fail(s.dm, "%d long turns did not bring it about", longTurns)
	return 0
}

func TestHungSummariserGivesWayToTheMainModel(t *testing.T) {
	g := newGate()
	s := prepare(t, rig.Options{ContextWindow: tightWindow, Script: summarising(func(r *model.Request) model.Reply {
		if r.Model == "scribe" {
			g.hold(r)
		}
		return summary(r, "DIGEST")
	})})
	s.addScriptedModel("scribe")
	s.must(s.Configure(rig.Config{"agents.default.compression.model": "scribe", "agents.default.compression.timeout": "2s"}))
	s.must(s.Start())
	n := s.talkUntil(1, g.reached.Load)
	s.await(s.dm, n, patience)
	if !strings.Contains(s.promptFor(n), "DIGEST") {
		s.fail(s.dm, "the main model's summary was not used")
	}
	s.awaitMetric(0, "gatewayd_model_streams_active")
}

func TestFailingSummariserLosesNothing(t *testing.T) {
	var mended, asked, sawTheStart atomic.Bool
	s := start(t, rig.Options{ContextWindow: tightWindow, Script: summarising(func(r *model.Request) model.Reply {
		asked.Store(true)
		if !mended.Load() {
			return model.Reply{Status: http.StatusBadRequest}
		}
		sawTheStart.CompareAndSwap(false, strings.Contains(r.Text(), question(1)))
		return summary(r, "DIGEST")
	})})
	n := s.talkUntil(1, asked.Load)
	s.await(s.dm, n, patience)
	if !strings.Contains(s.promptFor(n), question(1)) {
		s.fail(s.dm, "a history that fits was not kept whole")
	}

	n = s.talkUntil(n+1, func() bool { return shows("没有参考最早的部分")(s.dm.Messages()) })
	mended.Store(true)
	n = s.talkUntil(n+1, sawTheStart.Load)
	s.await(s.dm, n, patience)
	if !strings.Contains(s.promptFor(n), "DIGEST") {
		s.fail(s.dm, "the late summary was not used")
	}
	for _, r := range s.Model.Requests() {
		if r.Rejected != "" {
			t.Errorf("call %d: %s", r.Number, r.Rejected)
		}
	}
}

func TestKillDuringASummary(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{ContextWindow: tightWindow, Script: summarising(func(r *model.Request) model.Reply {
		g.hold(r)
		if text := r.Text(); strings.Contains(text, question(1)) || strings.Contains(text, "DIGEST") {
			return summary(r, "DIGEST") // which marks a summary that reaches back to the start
		}
		return summary(r, "")
	})})
	n := s.talkUntil(1, g.reached.Load)
	s.Kill()
	g.open()
	s.must(s.Start())
	s.await(s.dm, n, patience)
	s.ask(n + 1)
	s.timesShown(answer(n), 1)
	if !strings.Contains(s.promptFor(n+1), "DIGEST") {
		s.fail(s.dm, "no summary covers the start of the conversation")
	}
}

func TestCompressCanBeStoppedAndUndone(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: summarising(func(r *model.Request) model.Reply {
		if !strings.Contains(r.Text(), "FOCUS") {
			g.hold(r)
		}
		return summary(r, "DIGEST")
	})})
	s.exchange("/compress", "too little")
	s.ask(1)
	s.exchange(question(2)+strings.Repeat(" Stock is counted every week.", 200), answer(2))

	s.awaitThinking(s.dm, g, s.dm.Say("/compress"))
	s.exchange("/stop", "Stopped", "/compress")
	s.awaitHangUp(3)

	s.exchange("/compress FOCUS", "Compressed")
	s.askAmong(3)
	if prompt := s.promptFor(3); !strings.Contains(prompt, "DIGEST") || strings.Contains(prompt, "FOCUS") {
		t.Errorf("want the summary, and no trace of the command, in:\n%s", prompt)
	}
	s.exchange("/undo 2", question(2))
	s.askAmong(4, 1)
}
