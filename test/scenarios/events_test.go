package scenarios

import (
	"strings"
	"syscall"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

// react puts an emoji on the answer to question 1, once the gateway has stored that answer's id.
func (s *scene) react(emoji string) {
	s.t.Helper()
	s.ask(1)
	s.awaitMetric(0, "gatewayd_outbox_oldest_age_seconds")
	s.acked(s.dm.React("alice", fromBot(s.dm)[0].ID, emoji))
	s.awaitMetric(1, "gatewayd_events_total", "outcome=feedback")
}

func TestReactionIsFeedbackAndStartsNoTurn(t *testing.T) {
	s := start(t, rig.Options{})
	s.react("THUMBSDOWN")
	s.ask(2)
	s.modelCalls(2)
	s.prompted(2, map[string]int{"THUMBSDOWN": 0})
}

func TestReactionIsAnsweredIfSoConfigured(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.answer_reactions": true}})
	s.react("THUMBSDOWN")
	if !eventually(patience, func() bool { return len(fromBot(s.dm)) == 2 }) {
		s.fail(s.dm, "the reaction was not answered")
	}
	if asked := s.Model.Requests()[1].Unanswered(); !strings.Contains(asked, "THUMBSDOWN") || !strings.Contains(asked, answer(1)) {
		t.Errorf("the model was not told the emoji and what it is on: %q", asked)
	}
}

func TestRecallCancelsAWaitingMessage(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1), Config: rig.Config{"agents.default.busy_mode": "queue"}})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	regretted := s.dm.Say(question(2))
	s.acked(regretted.Events)
	s.acked(regretted.RecallWithEvent())
	g.open()
	s.ask(3)
	s.prompted(3, map[string]int{answer(1): 1, question(2): 0})
}

func TestOtherBotsAreIgnoredOrCapped(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.allow_bots": []string{feishu.OpenID("friend")}, "bots.main.max_bot_hops": 2}})
	group := s.Feishu.NewGroup("alice", s.App)
	for n, hop := range []struct {
		from     string
		answered bool
	}{{"other", false}, {"alice", true}, {"friend", true}, {"friend", true}, {"friend", false}, {"alice", true}, {"friend", true}} {
		s.acked(group.Post(feishu.Draft{From: hop.from, ByBot: hop.from != "alice", Text: question(n), Mention: s.App}).Events)
		if hop.answered {
			s.await(group, n, patience)
		}
	}
	s.prompted(6, map[string]int{question(0): 0, question(4): 0})
	s.awaitMetric(1, "gatewayd_events_total", "outcome=from_bot")
	s.awaitMetric(1, "gatewayd_events_total", "outcome=too_many_hops")
}

func TestMessagesMissedInAnOutageAreAnsweredOnce(t *testing.T) {
	s := start(t, rig.Options{})
	group, topics := s.Feishu.NewGroup("alice", s.App), s.Feishu.NewTopicGroup("alice", s.App)
	s.ask(1)
	group.Post(feishu.Draft{Text: question(2), Mention: s.App})
	topic := topics.Post(feishu.Draft{Text: question(3), Mention: s.App})
	s.await(group, 2, patience)
	s.await(topics, 3, patience)
	s.must(s.Stop(patience))

	missed := s.dm.Post(feishu.Draft{Text: question(4), Missed: true})
	group.Post(feishu.Draft{Text: question(5), Mention: s.App, Missed: true})
	for range 120 {
		group.Post(feishu.Draft{From: "bob", Text: "chatter", Missed: true})
	}
	topics.Post(feishu.Draft{Text: question(6), Mention: s.App, ReplyTo: topic.ID, Missed: true})
	topics.Post(feishu.Draft{Text: question(7), Mention: s.App, Missed: true})
	s.must(s.Start())
	s.await(group, 5, patience)
	s.await(topics, 6, patience)
	s.await(topics, 7, patience)
	s.await(s.dm, 4, patience)
	s.acked(missed.Duplicate().Events) // Feishu's own late redelivery
	s.answeredOnce(s.dm, 4)
	s.modelCalls(7)
}

func TestMessageThatWaitsAtShutdownIsAnsweredAfterIt(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1), Config: rig.Config{"agents.default.busy_mode": "queue", "gateway.drain_timeout": "1s"}})
	s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
	s.acked(s.dm.Say(question(2)).Events)
	s.must(s.Signal(syscall.SIGTERM))
	s.dm.Say(question(3))
	s.awaitExit(0)
	g.open()
	s.must(s.Start())
	s.answeredOnce(s.dm, 3)
	if shown := botText(s.dm.Messages()); strings.Count(shown, answer(1)) != 1 || strings.Count(shown, answer(2)) != 1 {
		s.fail(s.dm, "the running and the waiting question must each be answered once")
	}
}
