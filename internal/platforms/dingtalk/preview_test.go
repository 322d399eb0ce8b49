package dingtalk

import (
	"context"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	fake "gatewayd/test/dingtalk"
)

// newPreview returns a preview of a question in a chat, and a reply that always has its last saved state.
func (s *fixture) newPreview(in *fake.Chat, streaming bool) (chat.Preview, *chat.Reply) {
	reply := &chat.Reply{Key: "answer", To: s.ask(in), Text: "an answer"}
	return s.Preview(chat.PreviewOptions{
		To: reply.To, Streaming: streaming, Stop: chat.Button{Label: "Stop", Action: "stop:1"},
		Save: func(_ context.Context, state chat.PreviewState) error {
			reply.Preview = state
			return nil
		},
	}), reply
}

func TestWithoutStreamingASlowTurnCostsTwoCalls(t *testing.T) {
	s := newFixture(t).connect()
	preview, reply := s.newPreview(s.dm, false)
	s.must(preview.Show(t.Context(), chat.Frame{Elapsed: time.Second}))
	assertEqual(t, s.server.QuotaUsed(), 0)
	for seconds := range 600 {
		s.must(preview.Show(t.Context(), chat.Frame{Elapsed: time.Duration(seconds) * time.Second}))
	}
	assertEqual(t, s.dm.Messages()[0].Reacted, true)
	s.mustDeliver(*reply)
	assertEqual(t, []any{s.dm.Messages()[0].Reacted, botTexts(s.dm), s.server.QuotaUsed()}, []any{false, []string{"an answer"}, 2})
}

func TestALongStreamedAnswerStaysWithinItsCalls(t *testing.T) {
	s := newFixture(t).connect()
	group := s.server.NewGroup("alice")
	preview, reply := s.newPreview(group, true)
	reply.Text = ""
	for range 100 {
		reply.Text += strings.Repeat("字 \"word\"\n", 30)
		s.must(preview.Show(t.Context(), chat.Frame{Text: reply.Text}))
	}
	s.mustDeliver(*reply)
	assertEqual(t, s.server.QuotaUsed(), maxPreviewCalls+2)
	assertEqual(t, strings.Count(strings.Join(botTexts(group), ""), "字"), 3000)
	assertEqual(t, fromBot(group)[0].Unfinished, false)
	assertEqual(t, s.server.Refusals(), nil)
}

func TestWithPacingFramesAreSkipped(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Pacing = true }).connect()
	view, _ := s.newPreview(s.dm, true)
	began := time.Now()
	s.must(view.Show(t.Context(), chat.Frame{Text: "one"}))
	if next := view.(*preview).next; next.Before(began.Add(frameInterval)) {
		t.Errorf("the next frame may follow after %v", next.Sub(began))
	}
}

func TestARefusedCardIsNotAskedForAgain(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Configure(func(c *fake.Settings) { c.MissingScopes = []string{fake.ScopeCards} })
	for range 2 {
		preview, reply := s.newPreview(s.dm, true)
		_ = preview.Show(t.Context(), chat.Frame{Text: "half"}) // only the first turn's fails
		s.mustDeliver(*reply)
	}
	assertEqual(t, []any{botTexts(s.dm), s.server.QuotaUsed(), s.Problems()}, []any{[]string{"an answer", "an answer"}, 1, []string(nil)})
}

func TestACardIsFinishedWithoutThePermissionToStream(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Configure(func(c *fake.Settings) { c.MissingScopes = []string{fake.ScopeStreaming} })
	preview, reply := s.newPreview(s.dm, true)
	assertEqual(t, preview.Show(t.Context(), chat.Frame{Text: "half"}) != nil, true)
	s.mustDeliver(*reply)
	assertEqual(t, botTexts(s.dm), []string{"an answer"})
}

func TestTheAnswerArrivesWhenTheQuotaEndsMidCard(t *testing.T) {
	s := newFixture(t).connect()
	preview, reply := s.newPreview(s.dm, true)
	s.must(preview.Show(t.Context(), chat.Frame{Text: "half"}))
	s.server.Configure(func(c *fake.Settings) { c.QuotaSpent = true })
	s.mustDeliver(*reply)
	assertEqual(t, botTexts(s.dm)[1], "an answer")
	s.assertProblem("monthly quota")
}

func TestACardWhoseCreationWasNotAnsweredIsFinished(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost, Paths: []string{fake.PathCreateCard}})
	preview, reply := s.newPreview(s.dm, true)
	assertEqual(t, preview.Show(t.Context(), chat.Frame{Text: "half"}) != nil, true)
	for range 2 { // as after a crash
		s.mustDeliver(*reply)
	}
	assertEqual(t, []any{botTexts(s.dm), fromBot(s.dm)[0].Unfinished}, []any{[]string{"an answer"}, false})
}

func TestACardThatWasNeverMadeLeavesAMessage(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Inject(fake.Fault{Kind: fake.ServerError, Paths: []string{fake.PathCreateCard}})
	preview, reply := s.newPreview(s.dm, true)
	assertEqual(t, preview.Show(t.Context(), chat.Frame{Text: "half"}) != nil, true)
	s.mustDeliver(*reply)
	assertEqual(t, botTexts(s.dm), []string{"an answer"})
}
