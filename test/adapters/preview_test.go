package adapters

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/test/platform"
)

// A testPreview is a preview, and the state that it last saved.
type testPreview struct {
	chat.Preview
	fixture *fixture
	state   chat.PreviewState
	elapsed time.Duration
}

func (s *fixture) preview(to chat.Address, state chat.PreviewState) *testPreview {
	preview := &testPreview{fixture: s, state: state}
	preview.Preview = optional[chat.Previewer](s).Preview(chat.PreviewOptions{
		To: to, Streaming: true, Stop: chat.Button{Label: "Stop", Action: "stop:1"}, State: state,
		Save: func(_ context.Context, state chat.PreviewState) error {
			preview.state = state
			return nil
		},
	})
	return preview
}

// show repeats a frame, as a turn does, until the chat shows word.
func (preview *testPreview) show(in platform.Chat, f chat.Frame, word string) {
	preview.fixture.Helper()
	preview.fixture.waitUntil("the preview shows "+word, func() bool {
		preview.elapsed += time.Second
		f.Elapsed = preview.elapsed
		preview.fixture.must(preview.Show(preview.fixture.Context(), f))
		return strings.Contains(strings.Join(botTexts(in), "\n"), word)
	})
}

// assertFinalTexts checks that the bot shows exactly these texts, with no buttons and nothing unfinished.
func (s *fixture) assertFinalTexts(texts ...string) {
	s.Helper()
	s.assertEqual("the chat", botTexts(s.dm), texts)
	if slices.ContainsFunc(platform.FromBot(s.dm), func(m platform.Message) bool { return m.Unfinished || m.Buttons != nil }) {
		s.Errorf("the chat shows %+v", platform.FromBot(s.dm))
	}
}

func TestAPreviewGrowsAndIsReplacedByTheAnswer(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		to := s.askDirectly()
		preview := s.preview(to, "")
		preview.show(s.dm, chat.Frame{Text: "first"}, "first")
		preview.show(s.dm, chat.Frame{Text: "first, then second"}, "second")
		s.assertEqual("the number of messages", len(botTexts(s.dm)), 1)
		if !s.traits.FixedPreviews {
			_, err := s.dm.Click("alice", platform.FromBot(s.dm)[0].ID, "Stop")
			s.must(err)
			s.assertEqual("the press", []any{s.sink.pressed()[0].Action, s.sink.pressed()[0].Chat}, []any{"stop:1", to.Chat})
		}

		s.reply(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: preview.state}, "")
		if s.traits.FixedCards && !s.traits.FixedPreviews { // the press of Stop was answered with a message
			s.assertFinalTexts("an answer", "Noted")
		} else {
			s.assertFinalTexts("an answer")
		}
	})
}

func TestAnotherProcessResumesAPreview(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		to := s.askDirectly()
		preview := s.preview(to, "")
		preview.show(s.dm, chat.Frame{Text: "first life"}, "first")
		s.restartAndWait()
		if s.traits.FixedPreviews { // the preview has ended with its socket, and the answer must still arrive
			s.reply(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: preview.state}, "")
			s.assertFinalTexts(botTexts(s.dm)[0], "an answer")
			return
		}
		preview = s.preview(to, preview.state)
		preview.show(s.dm, chat.Frame{Text: "second life"}, "second")
		s.assertEqual("the number of messages", len(botTexts(s.dm)), 1)

		s.restart(s.platform.Settings())
		s.reply(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: preview.state}, "")
		s.assertFinalTexts("an answer")
	})
}

func TestAnEmptyReplyRemovesAPreview(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		to := s.askDirectly()
		preview := s.preview(to, "")
		preview.show(s.dm, chat.Frame{Text: "half"}, "half")
		for range 2 { // as after a crash
			s.reply(chat.Reply{Key: "nothing", To: to, Preview: preview.state}, "")
			if s.traits.FixedPreviews {
				s.assertFinalTexts("…")
			} else {
				s.assertFinalTexts()
			}
		}
		s.assertEqual("the parts of nothing", len(s.Split(chat.Reply{Key: "less", To: to})), 0)
	})
}
