//go:build stress

package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// With pacing on, a crowd must not make the gateway pass Feishu's rate for looking up names, and lose them.
func TestStressCrowdKeepsItsNames(t *testing.T) {
	const people = 150
	s := start(t, rig.Options{})
	s.Feishu.SetRateLimits(true)
	group := s.Feishu.NewTopicGroup("bob", s.App)
	for i := range people {
		group.Post(feishu.Draft{From: fmt.Sprint("member", i), Text: question(i), Mention: s.App})
	}
	eventually(patience, func() bool { return len(s.Model.Requests()) == people })
	nameless := slices.DeleteFunc(s.Model.Requests(), func(r model.Request) bool {
		return strings.Contains(r.Text("user"), "member")
	})
	s.figure("%d calls refused; %d of %d prompts have an id for a name", len(s.Feishu.Refusals()), len(nameless), people)
	if len(nameless) > 0 {
		t.Errorf("the model was told %q", nameless[0].Text("user"))
	}
}
