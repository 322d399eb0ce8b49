package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	emulator "gatewayd/test/feishu"
)

const (
	routeCardCreate  = "POST /open-apis/cardkit/v1/cards"
	routeCardStream  = "PUT /open-apis/cardkit/v1/cards/{id}/elements/{key}/content"
	routeCardReplace = "PUT /open-apis/cardkit/v1/cards/{id}"
	routeRecall      = "DELETE /open-apis/im/v1/messages/{id}"
	routePatch       = "PATCH /open-apis/im/v1/messages/{id}"
)

// fakeTurn drives a preview as the gateway does.
type fakeTurn struct {
	*setup
	in      *emulator.Chat
	options chat.PreviewOptions
	preview chat.Preview
	elapsed time.Duration
	onSave  func() error // if set, its error fails the save
}

func (s *setup) startTurn(in *emulator.Chat, streaming bool) *fakeTurn {
	in.Say("question")
	turn := &fakeTurn{setup: s, in: in}
	turn.options = chat.PreviewOptions{
		To: s.nextMessage().ReplyAddress(), Streaming: streaming, Stop: chat.Button{Label: "Stop", Action: "stop/1"},
		Save: func(_ context.Context, state chat.PreviewState) error {
			if turn.onSave != nil {
				if err := turn.onSave(); err != nil {
					return err
				}
			}
			turn.options.State = state
			return nil
		},
	}
	turn.restart()
	return turn
}

// restart replaces the preview with a new one that has only the saved state.
func (turn *fakeTurn) restart() { turn.preview = turn.Preview(turn.options) }

func (turn *fakeTurn) showAfter(pause time.Duration, f chat.Frame) error {
	turn.elapsed += pause
	f.Elapsed = turn.elapsed
	return turn.preview.Show(turn.t.Context(), f)
}

func (turn *fakeTurn) show(text string) {
	turn.t.Helper()
	if err := turn.showAfter(time.Second, chat.Frame{Text: text}); err != nil {
		turn.t.Fatal(err)
	}
}

// age makes the saved card older.
func (turn *fakeTurn) age(by time.Duration) {
	saved := decodePreviewState(turn.options.State)
	saved.Card.Opened = saved.Card.Opened.Add(-by)
	turn.options.State = chat.PreviewState(encode(saved))
	turn.restart()
}

func (turn *fakeTurn) parts(text string) []chat.Part {
	return turn.Split(chat.Reply{Key: string(turn.options.To.ReplyTo), To: turn.options.To, Text: text, Preview: turn.options.State})
}

// deliverWithRetries sends parts as the outbox does: it stores them, follows Instead and retries.
func (s *setup) deliverWithRetries(parts []chat.Part) {
	s.t.Helper()
	for attempts := 0; len(parts) > 0; attempts++ {
		var p chat.Part
		if err := json.Unmarshal([]byte(encode(parts[0])), &p); err != nil {
			s.t.Fatal(err)
		}
		switch failure := s.attempt(p); {
		case failure == nil:
			parts = parts[1:]
		case len(failure.Replacements) > 0 && failure.Reason == chat.Rejected && attempts < 50:
			parts = slices.Concat(failure.Replacements, parts[1:])
		case failure.Reason == chat.Rejected || attempts >= 50:
			s.t.Fatalf("undeliverable: %v", failure)
		}
	}
}

func (turn *fakeTurn) visible() (text string) {
	for _, m := range botMessages(turn.in) {
		text += m.Text + "\n"
	}
	return text
}

// finishWith delivers the answer, and checks that it is all that is left of the turn.
func (turn *fakeTurn) finishWith(text string) {
	turn.t.Helper()
	turn.deliverWithRetries(turn.parts(text))
	if left := strings.TrimSpace(strings.ReplaceAll(turn.visible(), ellipsis, "")); left != text {
		turn.t.Errorf("the chat shows %q, want %q", left, text)
	}
	turn.checkNoLeftovers()
}

func (turn *fakeTurn) checkNoLeftovers() {
	turn.t.Helper()
	for _, m := range turn.in.Messages() {
		if m.Streaming || len(m.Buttons)+len(m.Reactions) > 0 || m.MentionsAll {
			turn.t.Errorf("left behind: %+v", m)
		}
	}
}

func (s *setup) calls() (total int) {
	for _, n := range s.platform.Calls() {
		total += n
	}
	return total
}

func TestFinishedCardShowsTheAnswerOnce(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.platform.NewTopicGroup("alice", s.app), true)
	turn.show("One")
	if err := turn.showAfter(5*time.Second, chat.Frame{Text: "One, two", Tool: "shell"}); err != nil {
		t.Fatal(err)
	}
	card := botMessages(turn.in)[0]
	if !card.Streaming || card.Text != "One, two\nRunning shell · 5s" || card.ThreadID != string(turn.options.To.Thread) {
		t.Errorf("the card shows %+v", card)
	}
	if _, err := turn.in.Click("alice", card.ID, "Stop"); err != nil || next(t, s.sink.pressed).Action != "stop/1" {
		t.Errorf("the Stop button: %v", err)
	}
	before := s.calls()
	turn.finishWith("One, two, three")
	if said := botMessages(turn.in); len(said) != 1 || said[0].ID != card.ID || s.calls() != before+1 {
		t.Errorf("%d calls left %+v", s.calls()-before, said)
	}
}

func TestFramesAreCoalesced(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.dm, true)
	play := func(text func(n int) string) (calls int) {
		before := s.calls()
		for n := range 240 {
			if err := turn.showAfter(250*time.Millisecond, chat.Frame{Text: text(n)}); err != nil {
				t.Fatal(err)
			}
		}
		return s.calls() - before
	}
	if calls := play(func(n int) string { return strings.Repeat("word ", n+1) }); calls > 60 {
		t.Errorf("a minute of writing cost %d calls", calls)
	}
	const wantCalls = 1 + 5 // one for the text, and five for the elapsed time
	calls := play(func(int) string { return "done" })
	if calls > wantCalls || !strings.HasPrefix(turn.visible(), "done") {
		t.Errorf("a minute of silence cost %d calls, and shows %q", calls, turn.visible())
	}
}

func TestNoFrameMentionsEveryone(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.dm, true)
	const text = `<at id=all></at> and <at user_id="all">all</at>`
	for n := range len(text) {
		if err := turn.showAfter(3*time.Second, chat.Frame{Text: text[:n+1], Tool: text}); err != nil {
			t.Fatal(err)
		}
	}
	turn.finishWith(escapeMentions(text))
}

func TestLongAnswerOutgrowsItsCard(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.dm, true)
	var text string
	const lines = 1500
	for n := range lines {
		text += fmt.Sprintf("第N%04d行 a < b && \"c\" 不丢字，也不重复\n\n", n)
		if n < 8 {
			text += "| a | b |\n| - | - |\n| 1 | 2 |\n\n"
		}
		if n%250 == 7 {
			turn.show(text)
			if !strings.Contains(turn.visible(), fmt.Sprintf("N%04d", n)) {
				t.Errorf("line %d is not shown while it is the latest", n)
			}
		}
	}
	turn.deliverWithRetries(turn.parts(text))
	if pieces := strings.Split(turn.visible(), "N")[1:]; len(pieces) != lines || !slices.IsSorted(pieces) || len(s.platform.Refusals()) > 0 {
		t.Errorf("%d of %d lines arrived; refused: %v", len(pieces), lines, s.platform.Refusals())
	}
	turn.checkNoLeftovers()
}

func TestCardIsRolledOverBeforeStreamingCloses(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.dm, true)
	turn.show("text")
	first := botMessages(s.dm)[0]
	turn.age(rolloverAge)
	turn.show("text goes on")
	if said := botMessages(s.dm); len(said) != 1 || said[0].ID == first.ID || !said[0].Streaming {
		t.Errorf("the chat shows %+v", said)
	}
	turn.finishWith("answer")
}

func TestAnswerIsNotWrittenToAClosedOrRecalledCard(t *testing.T) {
	s := start(t)
	closed := s.startTurn(s.dm, true)
	closed.show("text")
	closed.age(staleAge)
	closed.finishWith("answer")

	recalled := s.startTurn(s.app.Direct("bob"), true)
	recalled.show("text")
	s.ackCodes(s.app.Publish(eventRecall, map[string]any{"message_id": botMessages(recalled.in)[0].ID}))
	recalled.finishWith("answer")
	if calls := s.platform.Calls()[routeCardReplace]; calls > 0 {
		t.Errorf("%d answers were written to a card", calls)
	}
}

// The process dies just before and just after each commit, which covers every state that it can leave behind.
func TestAnswerArrivesOnceWhereverTheProcessDies(t *testing.T) {
	s := start(t)
	died := errors.New("killed")
	for _, ending := range []struct {
		resumes bool
		answer  string
	}{{true, "answer"}, {false, "answer"}, {false, ""}} {
		for crashPoint, reached := 2, true; reached; crashPoint++ {
			turn := s.startTurn(s.app.Direct(fmt.Sprint("user", ending, crashPoint)), true)
			saves := 0
			ctx, kill := context.WithCancel(t.Context())
			turn.onSave = func() error {
				saves++
				if saves == crashPoint/2 {
					kill()
				}
				if saves > crashPoint/2 || (saves == crashPoint/2 && crashPoint%2 == 0) {
					return died
				}
				return nil
			}
			for n, text := range []string{"", "a", "an", "ans"} {
				if n == 3 && ctx.Err() == nil {
					turn.age(rolloverAge)
				}
				_ = turn.preview.Show(ctx, chat.Frame{Text: text, Elapsed: time.Duration(n+2) * time.Second}) // it fails once killed
			}
			reached = ctx.Err() != nil
			turn.onSave = nil
			kill()
			if ending.resumes {
				turn.restart()
				turn.show("answ")
				turn.show("answe")
				if said := botMessages(turn.in); len(said) != 1 || !strings.HasPrefix(said[0].Text, "answe") {
					t.Errorf("death %d: after the restart, the chat shows %+v", crashPoint, said)
				}
			}
			turn.deliverWithRetries(turn.parts(ending.answer)) // the process dies again before it records this delivery
			turn.finishWith(ending.answer)
		}
	}
}

func TestSequenceRisesAcrossRestarts(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.dm, true)
	for n := range 9 {
		turn.show(fmt.Sprint("frame ", n))
		if n%3 == 2 {
			turn.restart()
		}
	}
	turn.finishWith("answer")
	if refusals := s.platform.Refusals(); len(refusals) > 0 || s.platform.Calls()[routeCardCreate] != 1 {
		t.Errorf("refused: %v; calls: %v", refusals, s.platform.Calls())
	}
}

func TestAnswerSurvivesEveryCardFault(t *testing.T) {
	s := start(t)
	faults := []emulator.Fault{{Kind: emulator.ServerError}, {Kind: emulator.ResponseLost}, {Kind: emulator.ResponseLost, Times: 1}}
	for _, code := range []int{200850, 300309, 300317, 200810, 300120, 200860, 300305, 200740, 200750, 300311, 230028, 12345} {
		faults = append(faults, emulator.Fault{Kind: emulator.Refused, Code: code})
	}
	places := []emulator.Fault{{Route: "cardkit"}, {Route: "cards/{id}"}, {Route: routeCardStream}, {Route: "messages", Carrying: "card_id"}}
	for n, fault := range faults {
		for _, where := range places {
			turn := s.startTurn(s.app.Direct(fmt.Sprint("user", n, where)), true)
			fault.Route, fault.Carrying = where.Route, where.Carrying
			in := s.platform.Inject(fault)
			for frame := range 3 {
				_ = turn.showAfter(time.Minute, chat.Frame{Text: fmt.Sprint("frame ", frame)}) // previews are lossy
			}
			turn.finishWith("answer")
			if t.Failed() || in.Hits() == 0 {
				t.Fatalf("with %+v, met %d times", fault, in.Hits())
			}
			in.Lift()
		}
	}
}

func TestCardThatCannotBeRecalledIsEmptied(t *testing.T) {
	s := start(t)
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routeRecall, Code: 99991672})
	turn := s.startTurn(s.dm, true)
	turn.show("text")
	turn.finishWith("")

	turn = s.startTurn(s.app.Direct("bob"), true)
	turn.show("text")
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "cardkit", Code: 300317}) // as if gaps in the sequence were refused
	turn.finishWith("answer")
}

func TestCardFallsBackWhenItsParentIsRecalled(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.platform.NewGroup("alice", s.app), true)
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routeReply, Code: 230011})
	turn.show("text")
	if !strings.HasPrefix(turn.visible(), "text") {
		t.Errorf("the group shows %q", turn.visible())
	}
	turn.finishWith("answer")
}

func TestWorkingReactionIsAlwaysRemoved(t *testing.T) {
	s := start(t)
	marked := func(user string) *fakeTurn {
		turn := s.startTurn(s.app.Direct(user), false)
		for _, want := range []int{0, 1, 1} {
			turn.show("text")
			if len(turn.in.Messages()[0].Reactions) != want || turn.visible() != "" {
				t.Fatalf("after %v: %+v", turn.elapsed, turn.in.Messages())
			}
		}
		return turn
	}
	turn := marked("plain")
	before := s.calls()
	turn.finishWith("answer")
	if s.calls() != before+2 {
		t.Errorf("the ending cost %d calls", s.calls()-before)
	}

	turn = marked("flaky")
	s.platform.Inject(emulator.Fault{Kind: emulator.ServerError, Route: "reactions", Times: 3})
	turn.finishWith("answer")

	turn = marked("unreachable")
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routeCreate, Code: 230035})
	if s.deliver(turn.parts("answer")...) == nil {
		t.Error("the fault had no effect")
	}
	turn.checkNoLeftovers()
}

func TestWorkingReactionCanBeSwitchedOff(t *testing.T) {
	s := start(t, func(o *Options) { o.Config.WorkingReaction = false })
	turn := s.startTurn(s.dm, false)
	before := s.calls()
	if err := turn.showAfter(time.Minute, chat.Frame{Text: "text"}); err != nil || s.calls() != before || turn.options.State != "" {
		t.Errorf("%d calls, state %q: %v", s.calls()-before, turn.options.State, err)
	}
}

func TestSpentQuotaStopsPreviewsUntilAMessageGoesOut(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.dm, true)
	spent := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Status: 429, Code: 99991403})
	for range 20 {
		_ = turn.showAfter(time.Minute, chat.Frame{Text: "text"}) // the first fails
	}
	if spent.Hits() != 1 || s.metric("gatewayd_platform_quota_spent") != 1 {
		t.Errorf("%d calls were wasted; the gauge reads %v", spent.Hits(), s.metric("gatewayd_platform_quota_spent"))
	}
	spent.Lift()
	turn.finishWith("answer")
	turn = s.startTurn(s.app.Direct("bob"), true)
	turn.show("text")
	if turn.visible() == "" || s.metric("gatewayd_platform_quota_spent") != 0 {
		t.Error("the renewal went unnoticed")
	}
}

func TestMissingCardScopeIsAskedOnce(t *testing.T) {
	s := start(t)
	missing := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "cardkit", Code: 99991672})
	for _, user := range []string{"alice", "bob"} {
		turn := s.startTurn(s.app.Direct(user), true)
		_ = turn.showAfter(time.Minute, chat.Frame{Text: "text"}) // the first fails
		if len(turn.in.Messages()[0].Reactions) != 1 {
			t.Error("no reaction stands in for the card")
		}
		turn.finishWith("answer")
	}
	if warnings := s.logs.FilterMessageSnippet("lacks a scope").Len(); missing.Hits() != 1 || warnings != 1 || len(s.Problems()) > 0 {
		t.Errorf("%d refusals, %d warnings, problems %q", missing.Hits(), warnings, s.Problems())
	}
}

func TestPreviewsAreDroppedBeforeAnswersWait(t *testing.T) {
	s := start(t, func(o *Options) { o.Pacing = true })
	turn := s.startTurn(s.dm, true)
	s.previewLimiter.SetBurst(0)
	before := s.calls()
	if err := turn.showAfter(time.Minute, chat.Frame{Text: "text"}); err != nil || s.calls() != before {
		t.Errorf("%d calls beyond the allowance: %v", s.calls()-before, err)
	}
	turn.finishWith("answer")
}
