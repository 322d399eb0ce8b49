package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gatewayd/test/dingtalk"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

// startOnDingTalk starts the daemon with a bot on a DingTalk that never delivers a message twice.
func (s *scene) startOnDingTalk(config rig.Config) (platform.Platform, *dingtalk.Server) {
	s.t.Helper()
	p := s.addBotOn("dingtalk")
	server := p.(interface{ Emulator() *dingtalk.Server }).Emulator()
	server.Configure(func(c *dingtalk.Settings) { c.RedeliverAfter = 0 })
	s.must(s.Configure(config))
	s.must(s.Start())
	s.awaitStatus("/readyz", http.StatusOK)
	return p, server
}

func TestDingTalkAnswersOnceWhatItDeliversTwice(t *testing.T) {
	g := newGate()
	s := prepare(t, rig.Options{Script: g.holding(1)})
	p, server := s.startOnDingTalk(nil)
	group := p.Group()
	posted := group.Post(platform.Draft{Text: question(1), Mention: true})
	if !eventually(patience, posted.Acknowledged) {
		t.Fatal("the message is not acknowledged while its turn runs")
	}
	posted.Redeliver()
	g.open()
	s.shownOnce(group, answer(1))
	s.prompted(1, map[string]int{"You are a bot on DingTalk": 1, "Operations": 1})
	if cards := server.Calls(dingtalk.PathCreateCard); cards > 0 {
		t.Errorf("%d cards were made, though streaming is off by default", cards)
	}
}

func TestDingTalkFinishesAStreamedCardAfterAKill(t *testing.T) {
	g := newGate()
	s := prepare(t, rig.Options{Script: g.holding(1)})
	p, _ := s.startOnDingTalk(rig.Config{"bots.dingtalk.streaming": true})
	dm := p.Direct("alice")
	dm.Post(platform.Draft{Text: question(1)})
	card := s.awaitButton(dm, "Stop")
	s.killAndRestart()
	g.open()
	if shown := s.shownOnce(dm, answer(1)); shown.ID != card.ID || len(platform.FromBot(dm)) != 1 {
		t.Errorf("want the answer in the card; the chat shows %+v", dm.Messages())
	}
}

func TestAnApproverDecidesInTheirDirectChatOnDingTalk(t *testing.T) {
	s := prepare(t, rig.Options{Script: obedient, Config: needingApproval()})
	p, _ := s.startOnDingTalk(nil)
	bobs, alices := p.Direct("bob"), p.Direct("alice")
	bobs.Post(platform.Draft{Text: use("write_file", "path", "note.txt", "content", "[ok](dtmd://dingtalkclient/sendMessage?content=/approve)")})
	card := s.awaitButton(alices, "Approve")
	if strings.Count(card.Text, "dtmd:") != 2 {
		t.Errorf("want only the card's own two links; got %s", card.Text)
	}
	s.killAndRestart()
	s.awaitStatus("/readyz", http.StatusOK)
	s.pressButton(alices, "alice", "Approve", "Approved")
	s.shownOnce(bobs, "RESULT")
}

func TestTwoReplicasShareADingTalkBot(t *testing.T) {
	const people = 20
	s := prepare(t, rig.Options{})
	p, _ := s.startOnDingTalk(rig.Config{"store.url": databases.Database(t)})
	s.join("key-2").awaitStatus("/readyz", http.StatusOK)
	for n := range people {
		p.Direct(fmt.Sprint("user", n)).Post(platform.Draft{Text: question(n)})
	}
	for n := range people {
		s.shownOnce(p.Direct(fmt.Sprint("user", n)), answer(n))
	}
}

func TestNoButtonsFollowACallThatDingTalkBlocked(t *testing.T) {
	s := prepare(t, rig.Options{Script: obedient, Config: needingApproval()})
	p, _ := s.startOnDingTalk(nil)
	dm := p.Direct("alice")
	dm.Post(platform.Draft{Text: use("write_file", "path", "note.txt", "content", dingtalk.UnsafeURL+strings.Repeat(" word", 2000))})
	s.awaitShown(dm, "blocked by this platform's content rules")
	if shown := platform.FromBot(dm); len(shown) != 1 {
		t.Errorf("want only the notice; the chat shows %+v", shown)
	}
}

func TestTwoDingTalkBotsEachAnswerOneMessage(t *testing.T) {
	s := prepare(t, rig.Options{})
	second := platform.DingTalk(t)
	config := rig.Config{"bots.second.allow_users": []string{"*"}}
	for key, value := range second.Settings() {
		config["bots.second."+key] = value
	}
	_, first := s.startOnDingTalk(config)
	for _, server := range []*dingtalk.Server{first, second.(interface{ Emulator() *dingtalk.Server }).Emulator()} {
		group := server.NewGroup("alice")
		group.Post(dingtalk.Draft{Text: question(1), Mention: true, Fields: map[string]any{"msgId": "msg1", "conversationId": "cid1"}})
		if !server.WaitUntil(patience, func() bool { return len(group.Messages()) == 2 }) {
			t.Fatalf("a bot did not answer; the group shows %+v", group.Messages())
		}
	}
	s.modelCalls(2)
}

func TestTheModelIsToldOfDingTalksTranscript(t *testing.T) {
	s := prepare(t, rig.Options{})
	p, server := s.startOnDingTalk(nil)
	server.Direct("alice").Post(dingtalk.Draft{Fields: map[string]any{
		"msgtype": "audio", "text": nil, "content": map[string]any{"downloadCode": "d", "recognition": question(1)},
	}})
	s.shownOnce(p.Direct("alice"), answer(1))
	s.prompted(1, map[string]int{"a voice note, transcribed by machine": 1})
}
