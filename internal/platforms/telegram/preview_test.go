package telegram

import (
	"context"
	"errors"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	fake "gatewayd/test/telegram"
)

// startPreview returns a streaming preview and where its state is saved.
func (s *fixture) startPreview(to chat.Address, state chat.PreviewState) (chat.Preview, *chat.PreviewState) {
	return s.Preview(chat.PreviewOptions{
		To: to, Streaming: true, Stop: chat.Button{Label: "Stop", Action: "stop"}, State: state,
		Save: func(_ context.Context, saved chat.PreviewState) error { state = saved; return nil },
	}), &state
}

func (s *fixture) show(p chat.Preview, text string) {
	s.Helper()
	s.must(p.Show(s.Context(), chat.Frame{Text: text}))
}

func TestAPreviewBecomesTheAnswerExactlyOnce(t *testing.T) {
	s := newFixture(t).connect()
	p, state := s.startPreview(addressOf(s.ann), "")
	s.show(p, "")
	s.assertEqual([]any{s.ann.Typing(0), len(s.ann.Messages())}, []any{true, 0})
	s.must(p.Show(t.Context(), chat.Frame{Tool: "shell"}))
	s.assertEqual([]any{texts(s.ann), latest(s.ann).Buttons[0].Label}, []any{[]string{"Running shell"}, "Stop"})
	long := strings.Repeat("word ", 1000) + "\n\nthe end"
	s.show(p, long)
	s.show(p, long)
	s.assertEqual([]any{strings.HasSuffix(latest(s.ann).Text, "the end\n\nWorking…"), s.server.Calls()["editMessageText"]}, []any{true, 1})

	s.server.Inject(fake.Fault{Kind: fake.ResponseLost, Method: "editMessageText", Times: 1})
	s.reply(chat.Reply{Text: "answer", Preview: *state})
	s.assertEqual([]any{texts(s.ann), len(latest(s.ann).Buttons)}, []any{[]string{"answer"}, 0})
}

func TestAnAnswerArrivesAfterItsPreviewIsDeleted(t *testing.T) {
	s := newFixture(t).connect()
	p, state := s.startPreview(addressOf(s.ann), "")
	s.show(p, "a")
	s.ann.Delete(latest(s.ann).ID)
	s.reply(chat.Reply{Text: "answer", Preview: *state})
	s.assertEqual(texts(s.ann), []string{"answer"})
}

func TestAPreviewWhoseIDIsLostIsNotPostedAgain(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost, Method: "sendMessage", Times: 1})
	p, state := s.startPreview(addressOf(s.ann), "")
	s.assertEqual(p.Show(t.Context(), chat.Frame{Text: "a"}) != nil, true)
	s.show(p, "ab")
	p, state = s.startPreview(addressOf(s.ann), *state)
	s.show(p, "abc")
	s.reply(chat.Reply{Text: "answer", Preview: *state})
	s.assertEqual(texts(s.ann), []string{"a\n\nWorking…", "answer"})
}

func TestAPreviewThatCannotBeSavedLeavesNothing(t *testing.T) {
	s := newFixture(t).connect()
	for saves := range 2 {
		p := s.Preview(chat.PreviewOptions{To: addressOf(s.ann), Streaming: true, Save: func(context.Context, chat.PreviewState) error {
			saves--
			if saves < 0 {
				return errors.New("disk full")
			}
			return nil
		}})
		s.assertEqual([]any{p.Show(t.Context(), chat.Frame{Text: "a"}) != nil, len(s.ann.Messages())}, []any{true, 0})
	}
}

func TestAPreviewPostedAsTheTurnEndsIsStillReplaced(t *testing.T) {
	s := newFixture(t).connect()
	hang := s.server.Inject(fake.Fault{Kind: fake.Hang, Method: "sendMessage"})
	p, state := s.startPreview(addressOf(s.ann), "")
	turn, end := context.WithCancel(t.Context())
	shown := make(chan error)
	go func() { shown <- p.Show(turn, chat.Frame{Text: "a"}) }()
	hang.WaitHits(testTimeout, 1)
	end()
	hang.Lift()
	s.must(receiveFrom(s, shown))
	s.reply(chat.Reply{Text: "answer", Preview: *state})
	s.assertEqual(texts(s.ann), []string{"answer"})
}

func TestALateEditCannotOverwriteTheAnswer(t *testing.T) {
	s := newFixture(t).connect()
	p, state := s.startPreview(addressOf(s.ann), "")
	s.show(p, "a")
	s.server.Inject(fake.Fault{Kind: fake.Hang, Method: "editMessageText"})
	s.assertEqual(errors.Is(p.Show(t.Context(), chat.Frame{Text: "ab"}), context.DeadlineExceeded), true)
	s.reply(chat.Reply{Text: "answer", Preview: *state})
	s.assertEqual([]any{texts(s.ann), latest(s.ann).ID}, []any{[]string{"answer"}, 2})
}

func TestAPreviewTooOldToDeleteIsEmptied(t *testing.T) {
	s := newFixture(t).connect()
	p, state := s.startPreview(addressOf(s.ann), "")
	s.show(p, "a")
	s.server.Inject(fake.Fault{Kind: fake.Refused, Method: "deleteMessage", Description: "Bad Request: message can't be deleted"})
	s.reply(chat.Reply{Preview: *state})
	s.assertEqual([]any{texts(s.ann), len(latest(s.ann).Buttons)}, []any{[]string{"…"}, 0})
}

func TestFramesOverTheRateLimitAreSkipped(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Pacing = true }).connect()
	s.server.EnforceRateLimits()
	group := s.server.NewGroup("ann", s.bot)
	p, state := s.startPreview(addressOf(group), "")
	for i := range 50 {
		s.show(p, strings.Repeat("a", i+1))
	}
	s.reply(chat.Reply{To: addressOf(group), Text: "answer", Preview: *state})
	s.assertEqual([]any{texts(group), len(s.server.Refusals())}, []any{[]string{"answer"}, 0})
}

func TestWithoutStreamingAPreviewIsTyping(t *testing.T) {
	s := newFixture(t).connect()
	forum := s.server.NewForum("ann", s.bot)
	to, topic := addressOf(forum), forum.NewTopic("plans")
	to.Thread = formatID[chat.ThreadID](int64(topic))
	s.show(s.Preview(chat.PreviewOptions{To: to}), "a")
	s.assertEqual([]any{forum.Typing(topic), forum.Typing(0), len(forum.Messages())}, []any{true, false, 0})
}
