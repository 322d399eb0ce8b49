package scenarios

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// endless is a reply that is still being written when any test's patience ends.
var endless = model.Reply{Text: "OPENING" + strings.Repeat(" This sentence takes a while.", 2000), Pace: 200 * time.Millisecond}

// awaitMessage waits for a message that fits.
func (s *scene) awaitMessage(chat *feishu.Chat, what string, fits func(feishu.Message) bool) (found feishu.Message) {
	s.t.Helper()
	if !chat.Wait(patience, func(messages []feishu.Message) bool {
		i := slices.IndexFunc(messages, fits)
		if i >= 0 {
			found = messages[i]
		}
		return i >= 0
	}) {
		s.fail(chat, "the chat never showed %s", what)
	}
	return found
}

func (s *scene) awaitWords(chat *feishu.Chat, words string) {
	s.t.Helper()
	s.awaitMessage(chat, words, func(m feishu.Message) bool { return m.FromBot && strings.Contains(m.Text, words) })
}

func (s *scene) awaitLiveCard(chat *feishu.Chat) feishu.Message {
	s.t.Helper()
	return s.awaitMessage(chat, "a live card", func(m feishu.Message) bool { return m.Streaming })
}

// awaitRest waits until no card is typing or has a Stop button, and no working reaction is left.
func (s *scene) awaitRest(chat *feishu.Chat) {
	s.t.Helper()
	busy := func(m feishu.Message) bool {
		return m.Streaming || len(m.Reactions) > 0 || slices.ContainsFunc(m.Buttons, func(b feishu.Button) bool { return b.Label == "Stop" })
	}
	if !chat.Wait(patience, func(messages []feishu.Message) bool { return !slices.ContainsFunc(messages, busy) }) {
		s.fail(chat, "the bot still looks busy")
	}
}

func TestStopButtonOfALiveCard(t *testing.T) {
	s := start(t, rig.Options{Script: firstThen(endless), Streaming: true})
	group := s.Feishu.NewGroup("alice", s.App)
	group.Post(feishu.Draft{Text: question(1), Mention: s.App})
	card := s.awaitLiveCard(group)

	toast, err := group.Click("bob", card.ID, "Stop")
	s.must(err)
	if toast == "" {
		t.Error("Bob was not told why he cannot stop Alice's turn")
	}
	s.awaitMetric(1, "gatewayd_turns_active")
	_, err = group.Click("alice", card.ID, "Stop")
	s.must(err)
	s.awaitMetric(1, "gatewayd_turns_total", "outcome=stopped")
	s.awaitRest(group)
	if !eventually(patience, func() bool { return s.Model.Requests()[0].HungUp }) {
		t.Error("the model call went on")
	}
	group.Post(feishu.Draft{Text: question(2), Mention: s.App})
	s.await(group, 2, patience)
}

func TestKillWithALiveCardLeavesOneAnswerAndNoneTyping(t *testing.T) {
	s := start(t, rig.Options{Script: firstThen(endless), Streaming: true})
	s.dm.Say(question(1))
	s.awaitLiveCard(s.dm)
	s.killAndRestart()
	s.answeredOnce(s.dm, 1)
	s.awaitRest(s.dm)
	if len(fromBot(s.dm)) != 1 || shows("OPENING")(s.dm.Messages()) {
		s.fail(s.dm, "more than the answer is left")
	}
}

func TestWorkingReactionIsRemovedAfterAKill(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: g.holding(1)})
	s.dm.Say(question(1))
	s.awaitMessage(s.dm, "a working reaction", func(m feishu.Message) bool { return len(m.Reactions) > 0 })
	s.Kill()
	g.open()
	s.must(s.Start())
	s.await(s.dm, 1, patience)
	s.awaitRest(s.dm)
}

func TestNoCardTypesWhileAnApprovalWaits(t *testing.T) {
	slow := model.Call("read_file", map[string]any{"path": fileName(0)})
	slow.Text, slow.Pace = strings.Repeat("Let me look at it first. ", 40), 200*time.Millisecond
	s := start(t, rig.Options{Script: firstThen(slow), Streaming: true, Config: rig.Config{
		"agents.default.approval.read_file": "always", "bots.main.admins": []string{feishu.OpenID("alice")},
	}})
	s.writeFiles(1)
	s.dm.Say(question(1))
	s.awaitLiveCard(s.dm)
	card := s.awaitMessage(s.dm, "an approval", func(m feishu.Message) bool { return len(m.Buttons) == 2 })
	s.awaitRest(s.dm)
	_, err := s.dm.Click("alice", card.ID, card.Buttons[0].Label)
	s.must(err)
	s.await(s.dm, 1, patience)
	s.prompted(1, map[string]int{fileContent(0): 1})
}

func TestContentFilterRefusalIsTold(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, streaming bool) {
		const word = "FORBIDDEN"
		reply := model.Reply{Text: strings.Repeat("Let me find the word. ", 12) + word, Pace: 200 * time.Millisecond}
		s := start(t, rig.Options{Script: firstThen(reply), Streaming: streaming})
		s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 230022, Carrying: word})
		s.dm.Say(question(1))
		s.awaitWords(s.dm, "content rules")
		s.awaitRest(s.dm)
		s.awaitMetric(1, "gatewayd_sends_total", "outcome=undeliverable")
		s.ask(2)
	})
}

func TestSpentQuotaKeepsTheReplyForAResend(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.admins": []string{feishu.OpenID("alice")}, "bots.main.working_reaction": false}})
	spent := s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Route: "/im/v1/", Status: http.StatusTooManyRequests, Code: 99991403})
	s.dm.Say(question(1))
	s.awaitMetric(1, "gatewayd_sends_total", "outcome=undeliverable")
	s.awaitMetric(1, "gatewayd_platform_quota_spent")
	s.awaitStatus("/readyz", http.StatusServiceUnavailable, "allowance")
	s.settle(s.dm)
	if calls := spent.Hits(); calls > 2 { // a backfill may have had its one try too
		t.Errorf("%d calls met the spent quota", calls)
	}

	spent.Lift()
	s.killAndRestart()
	s.dm.Say("/resend")
	s.answeredOnce(s.dm, 1)
	s.modelCalls(1)
}

func TestFileGoesToItsTopicUnderItsName(t *testing.T) {
	s := start(t, rig.Options{
		Script: firstThen(model.Call("send_file", map[string]any{"path": "报告.pdf"})), Config: rig.Config{"agents.default.tools": []string{"send_file"}},
	})
	s.must(s.WriteFile("报告.pdf", "%PDF-1.7"))
	group := s.Feishu.NewTopicGroup("alice", s.App)
	group.Post(feishu.Draft{Text: question(1), Mention: s.App})
	sent := s.awaitMessage(group, "a file", func(m feishu.Message) bool { return m.File != nil })
	if sent.File.Name != "报告.pdf" || string(sent.File.Data) != "%PDF-1.7" || sent.ThreadID != group.Messages()[0].ThreadID {
		s.fail(group, "got %q holding %q", sent.File.Name, sent.File.Data)
	}
}

func TestScheduledResultGoesToItsTopic(t *testing.T) {
	s := start(t, rig.Options{
		Script: firstThen(model.Call("schedule", map[string]any{"action": "create", "prompt": question(2), "in": "2s"})),
		Config: rig.Config{"agents.default.tools": []string{"schedule"}},
	})
	group := s.Feishu.NewTopicGroup("alice", s.App)
	group.Post(feishu.Draft{Text: question(1), Mention: s.App})
	result := s.awaitMessage(group, answer(2), func(m feishu.Message) bool { return strings.Contains(m.Text, answer(2)) })
	if result.ThreadID != group.Messages()[0].ThreadID {
		s.fail(group, "the result is outside the topic that asked for it")
	}
}

func TestDeadTokenUnderHTTP200IsRenewed(t *testing.T) {
	s := start(t, rig.Options{})
	s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Status: http.StatusOK, Code: 99991663, Carrying: answer(1), Times: 1})
	s.ask(1)
	if tokens := s.Feishu.Calls()["POST /open-apis/auth/v3/tenant_access_token/internal"]; tokens != 2 {
		t.Errorf("%d tokens were fetched, want the first and its successor", tokens)
	}
}
