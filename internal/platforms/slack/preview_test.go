package slack

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	fake "gatewayd/test/slack"
)

func (s *fixture) previewOptions(to chat.Address, state *chat.PreviewState) chat.PreviewOptions {
	return chat.PreviewOptions{
		To: to, Streaming: true, Stop: chat.Button{Label: "Stop", Action: "stop:1"}, State: *state,
		Save: func(_ context.Context, saved chat.PreviewState) error {
			*state = saved
			return nil
		},
	}
}

func TestAPreviewIsOneMessageThatTheAnswerReplaces(t *testing.T) {
	s := connected(t)
	var state chat.PreviewState
	live := s.Preview(s.previewOptions(addressOf(s.direct), &state))
	text, _ := longText()
	for _, f := range []chat.Frame{{}, {Elapsed: time.Second}, {Text: text}, {Text: "So **far**", Tool: "search", Elapsed: 31 * time.Second}} {
		s.must(live.Show(t.Context(), f))
	}
	assertEqual(t, botTexts(s.direct), []string{"So far\nRunning search… 30s"})
	assertEqual(t, s.server.Calls()["chat.update"], 2)
	_, err := s.direct.Click("ada", s.direct.Messages()[0].ID, "Stop")
	s.must(err)
	assertEqual(t, receiveFrom(t, s.presses).Action, "stop:1")

	s.reply(chat.Reply{To: addressOf(s.direct), Text: "The answer", Preview: state})
	assertEqual(t, botTexts(s.direct), []string{"The answer"})
	assertEqual(t, s.server.Refusals(), nil)
}

// The process dies at a save, before or after the save takes effect.
// The next process either shows more frames or sends the answer at once.
func TestNoPreviewOutlivesACrash(t *testing.T) {
	for point := range 4 {
		for _, resumes := range []bool{false, true} {
			t.Run(strconv.Itoa(point)+strconv.FormatBool(resumes), func(t *testing.T) {
				s := connected(t)
				to := chat.Address{Chat: chat.ChatID(s.channel.ID), Thread: chat.ThreadID(s.channel.Say("?").ID)}
				var state chat.PreviewState
				dying := s.previewOptions(to, &state)
				saves := 0
				dying.Save = func(_ context.Context, saved chat.PreviewState) error {
					saves++
					if point >= 2*saves-1 {
						state = saved
					}
					if point < 2*saves {
						return errors.New("killed")
					}
					return nil
				}
				if s.Preview(dying).Show(t.Context(), chat.Frame{Text: "half"}) == nil {
					t.Fatal("the crash was not reached")
				}
				if resumes {
					live := s.Preview(s.previewOptions(to, &state))
					s.must(live.Show(t.Context(), chat.Frame{Text: "again"}))
					s.must(live.Show(t.Context(), chat.Frame{Text: "again"}))
					assertEqual(t, botTexts(s.channel), []string{"again\nWorking…"})
				}
				for _, part := range s.Split(chat.Reply{To: to, Text: "The answer", Preview: state}) {
					s.deliver(part)
					part.Uncertain = true // it dies again before it can record each part
					s.deliver(part)
				}
				assertEqual(t, botTexts(s.channel), []string{"The answer"})
			})
		}
	}
}

func TestAPreviewWhosePostWentUnansweredIsRemoved(t *testing.T) {
	s := connected(t)
	var state chat.PreviewState
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost, Times: 1})
	err := s.Preview(s.previewOptions(addressOf(s.direct), &state)).Show(t.Context(), chat.Frame{})
	assertEqual(t, []any{err != nil, len(botTexts(s.direct))}, []any{true, 1})
	s.reply(chat.Reply{To: addressOf(s.direct), Preview: state})
	assertEqual(t, botTexts(s.direct), nil)
}

func TestWithoutStreamingThePreviewIsAnEmoji(t *testing.T) {
	s := connected(t)
	s.direct.Say("?")
	to := receiveFrom(t, s.messages).ReplyAddress()
	var state chat.PreviewState
	options := s.previewOptions(to, &state)
	options.Streaming = false
	s.must(s.Preview(options).Show(t.Context(), chat.Frame{Text: "hidden"}))
	assertEqual(t, []any{s.direct.Messages()[0].Reactions, len(botTexts(s.direct))}, []any{[]string{workingEmoji}, 0})
	s.reply(chat.Reply{To: to, Text: "The answer", Preview: state})
	assertEqual(t, s.direct.Messages()[0].Reactions, nil)
	s.awaitAcks(s.direct.Say("flush").Events...)
	assertEqual(t, len(s.reactions), 0)
}

func TestFramesOverTheRateLimitAreSkipped(t *testing.T) {
	s := connected(t, func(o *Options) { o.Pacing = true })
	s.server.SetRateLimits(true)
	for i := range 100 {
		live := s.Preview(s.previewOptions(addressOf(s.app.Direct("person"+strconv.Itoa(i))), new(chat.PreviewState)))
		for n := range 10 {
			s.must(live.Show(t.Context(), chat.Frame{Text: strings.Repeat("x", n)}))
		}
	}
	if calls := s.server.Calls(); calls["chat.postMessage"] == 0 || calls["chat.postMessage"]+calls["chat.update"] > 50 {
		t.Errorf("a thousand frames made these calls: %v", calls)
	}
	assertEqual(t, s.server.Refusals(), nil)
}
