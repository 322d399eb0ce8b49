package adapters

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/test/platform"
)

const reportContent = "%PDF\x00\xff"

var (
	report   = &chat.Upload{Name: "报告 (终).pdf", Blob: "report", Content: strings.NewReader(reportContent)}
	approval = &chat.Card{Title: "Run it?", Tone: chat.Attention, Text: "`ls`", Buttons: []chat.Button{
		{Label: "Approve", Tone: chat.Good, Action: strings.Repeat("a", chat.MaxAction)}, {Label: "Connect", URL: "https://example.com/a?b=c"},
	}}
)

func TestTextFileAndCardComeInOrder(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		s.reply(chat.Reply{Key: "all", To: s.askDirectly(), Text: "here", File: report, Card: approval}, "")
		shown := platform.FromBot(s.dm)
		if len(shown) != 3 {
			s.Fatalf("the chat shows %+v", shown)
		}
		s.assertEqual("the reply", []any{shown[0].Text, shown[1].File, shown[2].Buttons, shown[2].Link},
			[]any{"here", &platform.File{Name: report.Name, Data: []byte(reportContent)}, []string{"Approve", "Connect"}, approval.Buttons[1].URL})
	})
}

func TestAReplyStaysInItsTopic(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		group := s.platform.Group()
		if s.traits.NoTopics {
			asked := s.ask(group, platform.Draft{Text: "one", Mention: true})
			s.assertEqual("the topic of a message on a platform that has none", asked.Thread, chat.ThreadID(""))
			return
		}
		first := s.ask(group, platform.Draft{Text: "one", Mention: true, Topic: group.NewTopic()})
		second := s.ask(group, platform.Draft{Text: "two", Mention: true, Topic: group.NewTopic()})
		outside := s.ask(group, platform.Draft{Text: "three", Mention: true})
		s.assertEqual("two topics are one", first.Thread == second.Thread || first.Thread == "", false)
		s.reply(chat.Reply{Key: "all", To: first, Text: "here", File: report, Card: approval}, "")
		s.say(outside, "outside")

		all := group.Messages()
		topic := all[slices.IndexFunc(all, func(m platform.Message) bool { return strings.HasSuffix(m.Text, "one") })].Topic
		var topics []string
		for _, m := range platform.FromBot(group) {
			topics = append(topics, m.Topic)
		}
		s.assertEqual("the topics of its messages", topics, []string{topic, topic, topic, ""})
	})
}

func TestAPersonIsReachedByTheirID(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		s.say(chat.Address{User: chat.UserID(s.platform.UserID("alice")), Direct: true}, "for you")
		s.assertEqual("the chat", botTexts(s.dm), []string{"for you"})
	})
}

func TestALongReplyArrivesWhole(t *testing.T) {
	var text strings.Builder
	var want []string
	write := func(before, line, after string) {
		text.WriteString(before)
		for range 300 {
			want = append(want, fmt.Sprintf("N%04d", len(want)))
			fmt.Fprintf(&text, line, want[len(want)-1])
		}
		text.WriteString(after)
	}
	write("# Prose\n\n", "第%s行 **a < b** && 😀 [c](https://example.com)\n\n", "")
	write("```go\n", "\tprint(\"%s \\ < &\")\n", "```\n\n")
	write("| a | b |\n|---|---|\n", "| %s | 表 |\n", "\n")
	write("", "%s字字字字字字字字字字", "\n")

	forEachAdapter(t, func(s *fixture) {
		r := chat.Reply{Key: "long", To: s.askDirectly(), Text: text.String()}
		parts := s.Split(r)
		keys := map[string]bool{}
		for _, p := range parts {
			keys[p.Key] = true
		}
		s.assertEqual("the parts of a second split", s.Split(r), parts)
		s.assertEqual("the number of keys", len(keys), len(parts))
		s.reply(r, "")
		s.assertEqual("what arrived", regexp.MustCompile(`N\d{4}`).FindAllString(strings.Join(botTexts(s.dm), "\n"), -1), want)
		s.assertEqual("refusals", s.platform.Refusals(), []string(nil))
	})
}

func TestNoTextMentionsAnyone(t *testing.T) {
	const text = "<!channel> <!here|x> <@U0123> <!subteam^S1> @everyone @channel @alice_smith [you](tg://user?id=1) " +
		`<at user_id="all">all</at> <at id=all></at> &lt;!channel&gt; \<!here> **<!channel>** <**at** id=all> ` + "`<!channel>`"
	forEachRemoteAdapter(t, func(s *fixture) {
		group := s.platform.Group()
		to := s.ask(group, platform.Draft{Text: "a question", Mention: true})
		var state chat.PreviewState
		if _, previews := s.Adapter.(chat.Previewer); previews {
			preview := s.preview(to, "")
			preview.show(group, chat.Frame{Text: text + " end"}, "end")
			state = preview.state
		}
		s.reply(chat.Reply{Key: "all", To: to, Text: text, Card: &chat.Card{Title: text, Text: text}}, "")
		s.reply(chat.Reply{Key: "last", To: to, Text: text, Preview: state}, "")
		shown := platform.FromBot(group)
		if len(shown) != 3 || slices.ContainsFunc(shown, func(m platform.Message) bool { return m.Notifies }) {
			s.Errorf("the group shows %+v", shown)
		}
	})
}

func TestACardIsPressedAndOverwritten(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		to := s.askDirectly()
		id := s.reply(chat.Reply{Key: "ask", To: to, Card: approval}, "")
		toast, err := s.dm.Click("alice", platform.FromBot(s.dm)[0].ID, "Approve")
		s.must(err)
		press := s.sink.pressed()[0]
		s.assertEqual("the press", []any{toast, press.Action, press.Person.ID, press.Chat, press.Message},
			[]any{"Noted", approval.Buttons[0].Action, chat.UserID(s.platform.UserID("alice")), to.Chat, id})

		verdict := chat.Reply{Key: "verdict", To: to, Replaces: "ask", Card: &chat.Card{Title: "Approved"}}
		s.reply(verdict, id)
		if s.traits.FixedCards {
			shown := platform.FromBot(s.dm)
			if last := shown[len(shown)-1]; !strings.Contains(last.Text, "Approved") || last.Buttons != nil {
				s.Errorf("the chat shows %+v", shown)
			}
			return
		}
		s.reply(verdict, id) // as after a crash
		if shown := platform.FromBot(s.dm); len(shown) != 1 || !strings.HasPrefix(shown[0].Text, "Approved") || shown[0].Buttons != nil {
			s.Errorf("the chat shows %+v", shown)
		}
	})
}

func (s *fixture) answerPart() chat.Part {
	s.Helper()
	return s.Split(chat.Reply{Key: "answer", To: s.askDirectly(), Text: "an answer"})[0]
}

func TestARateLimitIsPassedOnAndNotRetried(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		part := s.answerPart()
		limit := s.platform.Break(platform.RateLimited)
		_, failure := s.attempt(s.Context(), part)
		if failure == nil || failure.Reason != chat.RateLimited || failure.RetryAfter <= 0 || limit.Hits() != 1 {
			s.Errorf("got %#v after %d calls", failure, limit.Hits())
		}
	})
}

func TestASendOfUnknownOutcomeIsNeverLostOrSilentlyDoubled(t *testing.T) {
	forEachAdapter(t, func(s *fixture) { s.sendTwice(platform.Unanswered) })
}

func TestASendThatFailedArrivesOnceWhenRepeated(t *testing.T) {
	forEachAdapter(t, func(s *fixture) { s.sendTwice(platform.Failing) })
}

// sendTwice makes one attempt under a fault, and another after a restart.
func (s *fixture) sendTwice(fault platform.Fault) {
	part := s.answerPart()
	outage := s.platform.Break(fault)
	_, failure := s.attempt(s.Context(), part)
	retryable := failure != nil && (failure.Reason == chat.Ambiguous || failure.Reason == chat.Unavailable)
	if !retryable || outage.Hits() != 1 {
		s.Fatalf("got %v after %d calls", failure, outage.Hits())
	}
	outage.Lift()
	s.restartAndWait()
	part.Uncertain = failure.Reason == chat.Ambiguous
	_, err := s.Send(s.Context(), part)
	s.must(err)

	want := []string{"an answer"}
	if s.traits.Repeats {
		want = append(want, "an answer\n\n(Sent again: this may be a repeat.)")
		if fault == platform.Failing {
			want = want[1:]
		}
	}
	s.assertEqual("the chat", botTexts(s.dm), want)
}

func TestAHungSendEndsWithItsContextAndDoesNotBlockReceiving(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		part := s.answerPart()
		hang := s.platform.Break(platform.Hanging)
		ctx, cancel := context.WithCancel(s.Context())
		defer cancel()
		failed := make(chan *chat.SendError, 1)
		go func() {
			_, failure := s.attempt(ctx, part)
			failed <- failure
		}()
		s.waitUntil("the call hangs", func() bool { return hang.Hits() == 1 })
		s.ask(s.dm, platform.Draft{Text: "are you there?"})
		cancel()
		if failure := <-failed; failure == nil || failure.Reason != chat.Ambiguous {
			s.Errorf("got %v", failure)
		}
	})
}

func TestHealthFollowsSending(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		part := s.answerPart()
		outage := s.platform.Break(platform.Failing)
		s.waitUntil("failed sends are reported", func() bool {
			_, failure := s.attempt(s.Context(), part)
			return failure != nil && len(s.Problems()) > 0
		})
		outage.Lift()
		s.waitUntil("a send succeeds", func() bool {
			_, failure := s.attempt(s.Context(), part)
			return failure == nil
		})
		s.assertEqual("problems", s.Problems(), []string(nil))

		s.must(s.Disconnect(s.Context()))
		_, failure := s.attempt(s.Context(), part)
		if failure == nil || failure.Reason != chat.Unavailable || len(s.Problems()) == 0 {
			s.Errorf("once disconnected, a send gives %v and the problems are %q", failure, s.Problems())
		}
	})
}
