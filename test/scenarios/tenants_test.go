package scenarios

import (
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

func TestApprovalArrivesWhereSendsByIDAreRefused(t *testing.T) {
	s := startApprovalScene(t, nil)
	carol := s.App.Direct("carol")
	carol.Say("/whoami")
	s.awaitWords(carol, "May approve: yes")
	s.killAndRestart()
	s.App.RestrictDirectSends(feishu.OnlyReplies)
	s.order(s.dm, "alice", "bank__pay", `{"amount": 1}`)
	s.awaitWords(carol, "bank__pay")
	s.awaitLog("230101", "personal account")
}

func TestFilteredAddressArrivesMaskedInPlaceOfItsLiveCard(t *testing.T) {
	const address = "someone@example.com"
	reply := model.Reply{Text: strings.Repeat("Let me find the address. ", 12) + address, Pace: 200 * time.Millisecond}
	s := start(t, rig.Options{Script: firstThen(reply), Streaming: true})
	s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 230028, Carrying: address})
	s.dm.Say(question(1))
	s.awaitWords(s.dm, "s•••＠example.com")
	s.awaitRest(s.dm)
	if shown := fromBot(s.dm); len(shown) != 1 || !strings.Contains(shown[0].Text, "masked") {
		s.fail(s.dm, "want one message, with a note")
	}
}
