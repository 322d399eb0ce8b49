package feishu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
	emulator "gatewayd/test/feishu"
)

func TestQuickAnswerCostsOneCall(t *testing.T) {
	s := start(t)
	s.dm.Say("hi")
	id, err := s.Send(t.Context(), s.part(s.nextMessage().ReplyAddress(), "**hello**"))
	if err != nil {
		t.Fatal(err)
	}
	if m := botMessages(s.dm)[0]; m.ID != string(id) || m.Type != "post" || m.Text != "**hello**" || m.ReplyTo != "" {
		t.Errorf("Alice sees %+v", m)
	}
	want := map[string]int{"POST /callback/ws/endpoint": 1, routeToken: 1, "GET /open-apis/bot/v3/info": 1, routeCreate: 1}
	if calls := s.platform.Calls(); !maps.Equal(calls, want) {
		t.Errorf("calls: %v", calls)
	}
	if s.metric("gatewayd_platform_calls_total", "ok") != 4 || s.metric("gatewayd_platform_calls_total", "main", "send") != 1 {
		t.Error("the calls were not counted")
	}
}

func TestAnswerGoesWhereTheQuestionWas(t *testing.T) {
	s := start(t)
	for _, group := range []*emulator.Chat{s.platform.NewGroup("alice", s.app), s.platform.NewTopicGroup("alice", s.app)} {
		group.Say("question")
		s.mustDeliver(s.part(s.nextMessage().ReplyAddress(), "answer in "+group.ID))
		if shown := group.Messages(); shown[1].ReplyTo != shown[0].ID || shown[1].ThreadID != shown[0].ThreadID {
			t.Errorf("the group shows %+v", shown)
		}
	}
	s.mustDeliver(s.part(chat.Address{User: idOf("bob")}, "for Bob"))
	if len(botMessages(s.app.Direct("bob"))) != 1 {
		t.Error("a person was not reached by their id")
	}
}

func TestRefusalsAreClassified(t *testing.T) {
	s := start(t)
	s.platform.NewTopicGroup("alice", s.app).Say("question")
	p := s.part(s.nextMessage().ReplyAddress(), "*answer*")
	for _, c := range []struct {
		codes   []int
		status  int
		msg     string
		reason  chat.SendReason
		instead string
	}{
		{codes: []int{99991400, 230020, 11232, 11233, 11247}, reason: chat.RateLimited},
		{codes: []int{99991400, 12345}, status: 429, reason: chat.RateLimited},
		{codes: []int{99991403}, status: 429, reason: chat.QuotaSpent},
		{codes: []int{230049, 18121, 1500, 2200, 5000, 10101, 55001}, status: 200, reason: chat.Ambiguous},
		{codes: []int{230049, 18121, 1500, 2200, 5000, 10101, 55001}, reason: chat.Ambiguous},
		{codes: []int{2200}, status: 500, reason: chat.Ambiguous},
		{codes: []int{99991661, 99991663, 99991664, 99991665, 99991671}, reason: chat.Unavailable},
		{codes: []int{230022, 230028}, reason: chat.Filtered},
		{codes: []int{99991672, 230027, 230006, 99991662}, reason: chat.Rejected},
		{codes: []int{230002, 230013, 230018, 230029, 230034, 230035, 230038, 230053, 232009, 99992361}, reason: chat.Rejected},
		{codes: []int{230001, 99992402}, msg: "bad, ext=invalid receive_id", reason: chat.Rejected},
		{
			codes:   []int{230001, 99992402, 230054, 230055, 230099, 230025, 12345},
			msg:     "bad, ext=invalid href",
			reason:  chat.Rejected,
			instead: "plain",
		},
		{codes: []int{230011, 230110, 230019, 230050, 230111, 231003, 99992354}, reason: chat.Rejected, instead: "no parent"},
		{codes: []int{230071, 230072}, reason: chat.Rejected, instead: "no thread"},
	} {
		for _, code := range c.codes {
			fault := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routeReply, Code: code, Status: c.status, Msg: c.msg})
			failure := s.attempt(p)
			fault.Lift()
			if failure == nil || failure.Reason != c.reason || fallbackTaken(p, failure.Replacements) != c.instead {
				t.Fatalf("code %d: got %#v, want %s and %q instead", code, failure, c.reason, c.instead)
			}
			if told := c.status == 429 && c.reason == chat.RateLimited; told != (failure.RetryAfter == time.Second) {
				t.Errorf("code %d: retry after %v", code, failure.RetryAfter)
			}
		}
	}
}

func fallbackTaken(p chat.Part, instead []chat.Part) string {
	if len(instead) == 0 {
		return ""
	}
	switch q := instead[0]; {
	case q.Key != p.Key && q.To == p.To && q.Text == strings.Trim(p.Text, "*"):
		return "plain"
	case q.Key == p.Key && q.To == chat.Address{Chat: p.To.Chat}:
		return "no parent"
	case q.Key == p.Key && q.To == chat.Address{Chat: p.To.Chat, ReplyTo: p.To.ReplyTo}:
		return "no thread"
	default:
		return fmt.Sprint(instead)
	}
}

func TestLostAnswerThenRecallSendsNoDuplicate(t *testing.T) {
	s := start(t)
	group := s.platform.NewGroup("alice", s.app)
	question := group.Say("question")
	p := s.part(s.nextMessage().ReplyAddress(), "answer")
	s.platform.Inject(emulator.Fault{Kind: emulator.ResponseLost, Route: routeReply, Times: 1})
	if failure := s.attempt(p); failure == nil || failure.Reason != chat.Ambiguous {
		t.Fatalf("a lost response: %v", failure)
	}
	question.Recall()
	s.mustDeliver(p)
	if said := botMessages(group); len(said) != 1 {
		t.Errorf("the group shows %+v", said)
	}
}

func TestFallbacksComeToAnEnd(t *testing.T) {
	s := start(t)
	s.platform.NewTopicGroup("alice", s.app).Say("question")
	p := s.part(s.nextMessage().ReplyAddress(), strings.Repeat("Some **words** in a row.\n\n", 200))
	for _, code := range []int{230025, 230001, 230011, 230071} {
		fault := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "messages", Code: code, Times: 20})
		if failure := s.deliver(p); failure == nil || failure.Reason != chat.Rejected || fault.Hits() < 2 {
			t.Errorf("code %d: %v after %d refusals", code, failure, fault.Hits())
		}
		fault.Lift()
	}
}

func TestLongReplyArrivesWhole(t *testing.T) {
	var text strings.Builder
	const lines = 1200
	for n := range lines {
		fmt.Fprintf(&text, "第N%04d行 a < b && \"c\" \\ >\n\n", n)
	}
	for name, fault := range map[string]emulator.Fault{
		"as it is":   {},
		"smaller":    {Kind: emulator.Refused, Code: 230025, Route: "messages", Times: 2},
		"plain text": {Kind: emulator.Refused, Code: 230001, Carrying: "zh_cn"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.platform.Inject(fault)
			s.mustDeliver(s.Split(chat.Reply{Key: "k", To: s.toAlice(), Text: text.String()})...)
			var shown strings.Builder
			for _, m := range botMessages(s.dm) {
				shown.WriteString(m.Text)
			}
			pieces := strings.Split(shown.String(), "N")[1:]
			if len(pieces) != lines || !slices.IsSorted(pieces) {
				t.Errorf("%d of %d lines arrived, or out of order", len(pieces), lines)
			}
			if refusals := s.platform.Refusals(); fault.Kind == 0 && len(refusals) > 0 {
				t.Errorf("refused: %v", refusals)
			}
		})
	}
}

func TestNoPathMentionsEveryone(t *testing.T) {
	s := start(t)
	const text = "<at user_id=\"all\">all</at> &lt;at user_id=\"all\"&gt; \\<AT id=all> <**at** id=all> `<at id=all>`"
	s.mustDeliver(s.part(s.toAlice(), text), chat.Part{Key: "not from Split", To: s.toAlice(), Text: text})
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Code: 230001, Carrying: "zh_cn"})
	s.mustDeliver(s.part(s.toAlice(), "plain "+text))
	said := botMessages(s.dm)
	if len(said) != 3 || said[2].Type != "text" || slices.ContainsFunc(said, func(m emulator.Message) bool { return m.MentionsAll }) {
		t.Errorf("Alice sees %+v", said)
	}
}

func TestRevokedTokenIsRenewedOnceForAll(t *testing.T) {
	s := start(t)
	s.app.InvalidateTokens()
	const senders = 2 * api.MaxCallsInFlight // more than the pool has workers, one of which the fetch of a token needs
	concurrently(senders, func(n int) { s.mustDeliver(s.part(s.toAlice(), fmt.Sprint("answer ", n))) })
	if said, fetches := len(botMessages(s.dm)), s.platform.Calls()[routeToken]; said != senders || fetches != 2 {
		t.Errorf("%d messages, %d tokens fetched", said, fetches)
	}
}

func TestProblemsFollowSending(t *testing.T) {
	for words, fault := range map[string]emulator.Fault{
		"not reaching":    {Kind: emulator.ServerError, Route: "messages"},
		"no access token": {Kind: emulator.ServerError, Route: routeToken},
		"allowance":       {Kind: emulator.Refused, Route: "messages", Status: 429, Code: 99991403},
		"send_as_bot":     {Kind: emulator.Refused, Route: "messages", Code: 99991672},
	} {
		t.Run(words, func(t *testing.T) {
			s := start(t)
			outage := s.platform.Inject(fault)
			p := s.part(s.toAlice(), "hi")
			s.app.InvalidateTokens()
			for range platforms.FailedSendsToReport {
				if s.attempt(p) == nil {
					t.Fatal("the fault had no effect")
				}
			}
			if !s.hasProblem(words) {
				t.Errorf("problems: %q", s.Problems())
			}
			outage.Lift()
			s.waitUntil("a send succeeds", func() bool { return s.attempt(p) == nil })
			if problems := s.Problems(); len(problems) > 0 {
				t.Errorf("still: %q", problems)
			}
		})
	}
}

func TestPacedSendEndsWithItsContext(t *testing.T) {
	s := start(t, func(o *Options) { o.Pacing = true })
	s.mustDeliver(s.part(s.toAlice(), "first"))
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Send(gone, s.part(s.toAlice(), "second"))
	if failure, ok := errors.AsType[*chat.SendError](err); !ok || failure.Reason != chat.RateLimited {
		t.Errorf("got %v", err)
	}
}

func TestBurstToOneChatArrivesWithinItsRate(t *testing.T) {
	s := start(t, func(o *Options) { o.Pacing = true })
	s.platform.SetRateLimits(true)
	const burst = 20
	concurrently(burst, func(n int) { s.deliverWithRetries([]chat.Part{s.part(s.toAlice(), fmt.Sprint("answer ", n))}) })
	if said := botMessages(s.dm); len(said) != burst {
		t.Errorf("%d of %d arrived", len(said), burst)
	}
}

func TestRecalledParentIsDroppedOnEveryPath(t *testing.T) {
	s := start(t)
	group := s.platform.NewGroup("alice", s.app)
	question := group.Say("question")
	to := s.nextMessage().ReplyAddress()
	question.Recall()
	reply := chat.Reply{Key: "k", To: to, Text: "text", File: &chat.Upload{Name: "a", Content: strings.NewReader(png)}, Card: new(approval())}
	s.mustDeliver(s.Split(reply)...)
	if said := botMessages(group); len(said) != 3 || said[0].Type != "post" || said[1].Type != "image" || said[2].Type != "interactive" {
		t.Errorf("the group shows %+v", said)
	}
}

func TestCardErrorCodesGetTheirRemedies(t *testing.T) {
	s := start(t)
	turn := s.startTurn(s.dm, true)
	turn.show("text")
	for want, codes := range map[string][]int{
		"applied":  {200770},
		"retry":    {200810, 300120, 99991400},
		"raise":    {300317},
		"ordinary": {200850, 300309, 200860, 300305, 200740, 200750, 300311, 230028},
	} {
		for _, code := range codes {
			s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routeCardReplace, Code: code, Times: 1})
			got := "ordinary"
			switch failure := s.attempt(turn.parts("answer")[0]); {
			case failure == nil:
				got = "applied"
			case failure.Reason != chat.Rejected:
				got = "retry"
			case len(failure.Replacements) == 1:
				got = "raise"
			case len(failure.Replacements) != 3 || failure.Replacements[1].Text != "answer" || failure.Replacements[1].Platform != nil:
				got = fmt.Sprint(failure.Replacements)
			}
			if got != want {
				t.Errorf("code %d: %s, want %s", code, got, want)
			}
		}
	}
}
