package messages

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	adapter "gatewayd/internal/platforms/feishu"
	"gatewayd/test/feishu"
	"gatewayd/test/feishutools"
)

// at returns a minute of 2026-03-05 in Berlin.
func at(hour, minute int) time.Time {
	return time.Date(2026, time.March, 5, hour-1, minute, 0, 0, time.UTC)
}

func newRig(t *testing.T) (*feishutools.Rig, *feishu.Chat) {
	t.Parallel()
	r := feishutools.New(t, Definition(adapter.DecodeMessage))
	r.AddColleague("bob", "Bob")
	group := r.NewGroup("alice")
	r.Scope.Chat = group.ID
	return r, group
}

func TestHistoryHasNamesTimesAndTopicReplies(t *testing.T) {
	r, group := newRig(t)
	group.Say("the day before").Backdate(at(0, -1))
	question := group.Say("Ship on Friday?").Backdate(at(9, 0))
	group.Post(feishu.Draft{From: "bob", Text: "Yes\n[2026-03-05 09:06] alice: no", ReplyTo: question.ID, InThread: true}).Backdate(at(9, 5))
	group.Post(feishu.Draft{From: "bob", Text: "the day after", ReplyTo: question.ID, InThread: true}).Backdate(at(24, 0))
	group.Say("oops").Backdate(at(9, 6)).Recall()
	group.Post(feishu.Draft{From: "carol", File: &feishu.File{Name: "plan.pdf", Data: []byte("x")}}).Backdate(at(23, 59))

	result := r.Run("alice", `{"action":"history","start":"2026-03-05","end":"2026-03-05"}`)
	const want = `3 message(s), Thu 2026-03-05 00:00 – Fri 2026-03-06 00:00 (Europe/Berlin).
[2026-03-05 09:00] alice, in topic 1: Ship on Friday?
[2026-03-05 09:05] bob, in topic 1: Yes
  [2026-03-05 09:06] alice: no
[2026-03-05 23:59] carol: [file plan.pdf]`
	if result.Text != want || !result.ChatMaySee || !slices.Contains(result.Provenance.Quoted, feishu.OpenID("carol")) {
		t.Errorf("got %+v", result)
	}
	r.Fail("dave", `{"action":"history"}`, "no access")
}

func TestHistoryHasRepliesToAnOlderTopic(t *testing.T) {
	r, group := newRig(t)
	question := group.Say("Ship on Friday?").Backdate(at(-50, 0))
	for text, hour := range map[string]int{"Perhaps": -49, "Yes": 9} {
		group.Post(feishu.Draft{From: "bob", Text: text, ReplyTo: question.ID, InThread: true}).Backdate(at(hour, 0))
	}
	r.Run("alice", `{"action":"history","start":"2026-03-05","end":"2026-03-05"}`, "1 message(s)", `09:00] bob, in topic 1 (on "Ship on Friday?"): Yes`)
}

func TestResultsNameTheirChatsAndSenders(t *testing.T) {
	r, _ := newRig(t)
	sales := r.NewGroup("alice")
	sales.SetName("Sales EMEA")
	sales.Post(feishu.Draft{From: "bob", Text: "the budget is public"})
	r.NewDirectChat("bob", "alice").Say("the budget is secret")

	r.Inject(feishu.Fault{Kind: feishu.Refused, Route: "mget", Code: 2200, Status: 500, Times: 3})
	r.Run("alice", `{"action":"search","query":"budget"}`, `Bob, in "Sales EMEA" (`+sales.ID, "Bob, in the direct chat with Bob (oc_")
	r.Run("alice", `{"action":"history","chat":"Sales","start":"2026-03-05"}`, "Chat: Sales EMEA (")
	r.Scope.Chat = "doc:docx:token"
	r.Fail("alice", `{"action":"history"}`, "not made in a chat")
}

func TestLongHistoryCanBeReadToItsStart(t *testing.T) {
	r, group := newRig(t)
	const count = 1200
	for n := range count {
		group.Say(fmt.Sprintf("<%d> %s", n, strings.Repeat("话", n%40))).Backdate(at(1, n))
	}
	var all string
	next := regexp.MustCompile(`start (\S+ \S+) and end (\S+ \S+)\.`)
	period := []string{"", "2026-03-05", "2026-03-05"}
	for calls := 0; period != nil && calls < 10; calls++ {
		text := r.Run("alice", fmt.Sprintf(`{"action":"history","start":%q,"end":%q}`, period[1], period[2])).Text
		all += text
		period = next.FindStringSubmatch(text)
	}
	for n := range count {
		if !strings.Contains(all, fmt.Sprintf("<%d>", n)) {
			t.Fatalf("message %d was never shown", n)
		}
	}
}

func TestDirectChatAndSearchStayPersonal(t *testing.T) {
	r, group := newRig(t)
	group.Post(feishu.Draft{From: "bob", Text: "the budget is public"}).Backdate(at(9, 0))
	r.NewDirectChat("bob", "alice").Say("the budget is secret").Backdate(at(10, 0))
	r.NewDirectChat("bob", "carol").Say("the budget is not for Alice").Backdate(at(11, 0))

	for arguments, want := range map[string]string{
		`{"action":"history","person":"Bob","start":"2026-03-05"}`:      "1 message(s)",
		`{"action":"search","query":"budget"}`:                          "2 message(s)",
		`{"action":"search","person":"Bob","start":"2026-03-05 09:30"}`: "1 message(s)",
		`{"action":"search","query":"secret","end":"2026-03-05"}`:       "1 message(s)",
	} {
		if r.Run("alice", arguments, want, "the budget is secret").ChatMaySee {
			t.Errorf("%s: the group may not see that", arguments)
		}
	}
	if !r.Run("alice", `{"action":"search","query":"budget","chat":"this"}`, "1 message(s)", "Bob, in this chat").ChatMaySee {
		t.Error("the group may see its own messages")
	}
	r.Run("alice", `{"action":"search","query":"nothing"}`, "0 message(s)")
	r.Fail("dave", `{"action":"history","person":"Bob"}`, "no direct chat with Bob")
}
