package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

func TestAnAnswerBesideASloppyCallArrives(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"agents.default.tools": []string{"write_file"}}, Script: func(r *model.Request) model.Reply {
		if r.Text("tool") != "" {
			return model.Reply{}
		}
		return model.Reply{
			Text:  "<|channel|>analysis<|message|>MUSING<|end|><|start|>assistant<|channel|>final<|message|>" + answer(1),
			Calls: []model.ToolCall{{Name: "functions.write_file", Arguments: "{\"path\":\"a.txt\",\"content\":\"x\ny\",}"}},
		}
	}})
	s.dm.Say(question(1))
	reply := s.answeredOnce(s.dm, 1)
	requests := s.Model.Requests()
	if reply.Text != answer(1) || len(requests) != 2 || !strings.Contains(requests[1].Text("tool"), "Wrote 3 bytes") {
		s.fail(s.dm, "%d model calls; the last was %s", len(requests), requests[len(requests)-1].Text())
	}
}

func TestAStoppedCardKeepsItsText(t *testing.T) {
	endless := model.Reply{Text: "OPENING", Pace: 200 * time.Millisecond}
	for n := range 1000 {
		endless.Text += " " + question(n)
	}
	s := start(t, rig.Options{Streaming: true, Script: always(endless)})
	s.dm.Say(question(1))
	if !s.dm.Wait(patience, shows("OPENING")) {
		s.fail(s.dm, "nothing was streamed")
	}
	s.dm.Say("/stop")
	kept := func(m feishu.Message) bool {
		return !m.Streaming && strings.HasPrefix(m.Text, "OPENING") && strings.HasSuffix(m.Text, "(Stopped here.)")
	}
	if !s.dm.Wait(patience, func(all []feishu.Message) bool { return slices.ContainsFunc(all, kept) }) {
		s.fail(s.dm, "the streamed text is gone, or is not marked")
	}
}
