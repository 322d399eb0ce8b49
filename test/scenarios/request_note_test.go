package scenarios

import (
	"fmt"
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
	want := fmt.Sprintf("From: \"alice\" (id ou_alice), department \"research\"\nChat: the group \"alice's chat\" (id %s)", group.ID)
	told := func() bool {
		n++
		group.Post(feishu.Draft{Text: question(n), Mention: s.App})
		s.await(group, n, patience)
		last := s.Model.Requests()[n-1].Messages
		return strings.Contains(last[len(last)-2].Text, want)
	}
	if !eventually(patience, told) {
		s.fail(group, "the model read %q", s.Model.Requests()[n-1].Text())
	}
	s.prompted(n, map[string]int{
		`You are a bot on Feishu (Lark), where people see you as "Assistant".`: 1, "UTC+08:00 (Asia/Shanghai)": n,
	})
}
