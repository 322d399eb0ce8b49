package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func TestModelIsToldWhenWhoAndWhere(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"time_zone": "Asia/Shanghai"}})
	s.Feishu.AddToDepartment("alice", "od-company", "od-research")
	group := s.Feishu.NewGroup("alice", s.App)
	// On a loaded machine the first requests may go ahead without the names.
	n := 0
	want := fmt.Sprintf("From: \"alice\" (id "+feishu.OpenID("alice")+"), department \"research\"\nChat: the group \"alice's chat\" (id %s)", group.ID)
	told := func() bool {
		n++
		group.Post(feishu.Draft{Text: question(n), Mention: s.App})
		s.await(group, n, patience)
		last := s.Model.Requests()[n-1].Messages
		note := last[len(last)-2].Text
		return strings.Contains(note, want) && strings.Contains(note, `Your name: "Assistant"`)
	}
	if !eventually(patience, told) {
		s.fail(group, "the model read %q", s.Model.Requests()[n-1].Text())
	}
	s.prompted(n, map[string]int{
		"You are a bot on Feishu (Lark).": 1, "UTC+08:00 (Asia/Shanghai)": n,
	})
}

func TestWebChatAndV1AreToldTheTime(t *testing.T) {
	s := start(t, withToken(rig.Options{Config: rig.Config{"time_zone": "Asia/Shanghai"}}))
	api := s.operator()
	tab := api.Follow("default.a")
	tab.Until("ready", "")
	sayOnWeb(api, "default.a", "one", question(1))
	tab.Until("message", answer(1))
	s.prompted(1, map[string]int{"web console": 1, "(Asia/Shanghai)\nFrom: the gateway's operator\nChat: direct\n": 1})

	body := fmt.Sprintf(`{"model":"default","messages":[{"role":"user","content":%q}]}`, question(2))
	response, err := s.Do(http.MethodPost, "/v1/chat/completions", body, "Authorization: Bearer "+operatorToken, "Content-Type: application/json")
	s.must(err)
	if response.Status != http.StatusOK {
		t.Fatalf("got %+v", response)
	}
	s.prompted(2, map[string]int{"through an API": 1, "You are a bot on": 0, "(Asia/Shanghai)\n" + question(2): 1})
}
