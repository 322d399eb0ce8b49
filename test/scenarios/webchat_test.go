package scenarios

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

const operatorToken = "the-operators-token"

// withToken adds the operator's token to a scenario's settings.
func withToken(options rig.Options) rig.Options {
	if options.Config == nil {
		options.Config = rig.Config{}
	}
	options.Config["http.token"] = operatorToken
	return options
}

func (s *scene) operator() *operator.Client { return operator.New(s.t, s.HTTPURL, operatorToken) }

func sayOnWeb(api *operator.Client, chat, id, text string) operator.Value {
	return api.Post(http.StatusAccepted, "/chats/"+chat+"/messages", operator.Body{"id": id, "text": text})
}

// writesThenAnswers calls a tool that needs approval, and answers once that has a result.
func writesThenAnswers(r *model.Request) model.Reply {
	if result := r.Text("tool"); result != "" {
		return model.Reply{Text: answer(1) + " " + result}
	}
	return model.Call("write_file", map[string]any{"path": "note.txt", "content": "written"})
}

func needingApproval() rig.Config {
	return rig.Config{"agents.default.tools": []string{"write_file"}, "agents.default.approval.write_file": "always"}
}

func TestWebChatServesWithNoBot(t *testing.T) {
	g := newGate()
	s := start(t, withToken(rig.Options{Config: rig.Config{"bots": nil}, Script: func(r *model.Request) model.Reply {
		if asks(r, 1) {
			g.hold(r)
			return model.Reply{Text: strings.Repeat("**slowly** ", 40) + answer(1) + " <script>x</script> [a](javascript:x)", Pace: 40 * time.Millisecond}
		}
		return helpful(r)
	}}))
	api := s.operator()
	tab := api.Follow("default.a")
	tab.Until("ready", "")
	sayOnWeb(api, "default.a", "one", question(1))
	tab.Until("message", question(1)).Expect(t, "role", "user", "client_id", "one")
	tab.Until("preview", "").Expect(t, "text", "", "stop.label", "Stop")
	tab.Until("meter", `"active_streams":1`)

	tab.Close() // a reload, in the middle of the turn
	tab = api.Follow("default.a", "Last-Event-ID: "+tab.LastID)
	g.open()
	tab.Until("preview", "slowly").Expect(t, "html", "<strong>slowly</strong>…")
	tab.Until("message", answer(1)).Expect(t, "role", "bot", "html", "&lt;script&gt;x&lt;/script&gt; a</p>…")
	if seen := slices.Compact(tab.Seen); !slices.Equal(seen, []string{"ready", "preview", "preview_end", "message"}) {
		t.Errorf("after the reload came %v", seen)
	}

	sayOnWeb(api, "default.a", "one", question(1)).Expect(t, "state", "done")
	sayOnWeb(api, "default.a", "two", question(2))
	tab.Until("message", answer(2))
	s.restart()
	tab = api.Follow("default.a")
	tab.Until("ready", "")
	if len(tab.Seen) != 5 || len(s.Model.Requests()) != 2 {
		t.Errorf("a new tab was shown %v, after %d model calls", tab.Seen, len(s.Model.Requests()))
	}

	api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "web", "person": "@operator"}).Expect(t, "conversations", "1")
	tab = api.Follow("default.a")
	tab.Until("ready", "")
	if len(tab.Seen) != 1 {
		t.Errorf("after the erasure a new tab was shown %v", tab.Seen)
	}
}

func TestWebChatReachesEachAgentItsAdvisorsAndItsFiles(t *testing.T) {
	s := start(t, withToken(rig.Options{Config: rig.Config{
		"agents.default.tools": []string{"send_file"},
		"agents.wise.model":    "main", "agents.wise.advisors": []string{"main"}, "agents.wise.system_prompt": "BE WISE",
	}, Script: func(r *model.Request) model.Reply {
		if asks(r, 2) && r.Text("tool") == "" {
			return model.Call("send_file", map[string]any{"path": "报告.html"})
		}
		return helpful(r)
	}}))
	api := s.operator()
	api.Get("/agents").Expect(t, "items.*.name", "default,wise", "items.*.moa", "false,true")

	const path = "/chats/wise.a/messages"
	api.Post(http.StatusBadRequest, path, operator.Body{"id": "x", "text": "hi", "moa": true, "advisors": []string{"main"}})
	api.Post(http.StatusBadRequest, path, operator.Body{"id": "x", "text": "hi", "moa": operator.Body{"advisors": "main"}})
	api.Post(http.StatusNotFound, "/chats/nobody.a/messages", operator.Body{"id": "x", "text": "hi"})
	conversation := api.Post(http.StatusAccepted, path, operator.Body{"id": "x", "text": question(1), "moa": true}).Text("conversation")
	api.Follow("wise.a").Until("message", answer(1))
	api.Get("/conversations/%s/transcript", conversation).Expect(t, "items.0.items.*.kind", "user,advice,assistant")
	if requests := s.Model.Requests(); !strings.Contains(requests[len(requests)-1].Text("system"), "BE WISE") {
		t.Error("another agent answered")
	}

	s.must(s.WriteFile("报告.html", "<script>"))
	sayOnWeb(api, "default.a", "x", question(2))
	id := api.Follow("default.a").Until("message", `"file"`).Expect(t, "file.name", "报告.html", "file.size", "8").Text("id")
	file, err := s.Get("/api/v1/chats/default.a/files/"+id, "Authorization: Bearer "+operatorToken)
	s.must(err)
	if file.Body != "<script>" || !strings.HasPrefix(file.Header.Get("Content-Disposition"), "attachment;") {
		t.Errorf("downloaded %+v", file)
	}
	api.Do(http.StatusNotFound, http.MethodGet, "/chats/wise.a/files/"+id, nil)
}

func TestAReaderThatNeverReadsHoldsUpNoTurn(t *testing.T) {
	const turns = 8
	s := start(t, withToken(rig.Options{Script: always(model.Reply{Text: "ok"})}))
	api := s.operator()
	api.Follow("default.a")
	for n := range turns { // far more than a socket holds
		api.Post(http.StatusAccepted, "/messages", operator.Body{"bot": "web", "chat": "default.a", "text": strings.Repeat("&", 200_000)},
			fmt.Sprint("Idempotency-Key: ", n))
	}
	sayOnWeb(api, "default.a", "one", "hello")
	api.Follow("default.a", fmt.Sprint("Last-Event-ID: ", turns)).Until("message", `"ok"`)
	s.must(s.Stop(patience))
}

func TestStreamsStopAndApprovalsWorkFromAnyReplica(t *testing.T) {
	g := newGate()
	s := startOnPostgres(t, withToken(rig.Options{Config: needingApproval(), Script: func(r *model.Request) model.Reply {
		if asks(r, 2) {
			g.hold(r)
		}
		return writesThenAnswers(r)
	}}))
	here, there := s.operator(), s.join("key-2").operator()

	tab := there.Follow("default.a")
	conversation := sayOnWeb(here, "default.a", "one", question(2)).Text("conversation")
	tab.Until("preview", "")
	holder, other := here, there
	if s.Model.Requests()[0].APIKey == "key-2" {
		holder, other = there, here
	}
	other.Follow("default.a").Until("preview", "")
	other.Post(http.StatusOK, "/conversations/"+conversation+"/stop", nil).Expect(t, "stopped", "true")
	tab.Until("preview_end", "")
	holder.Await("/conversations/"+conversation+"/transcript", "items.0.outcome", "stopped")

	tab = there.Follow("default.b")
	sayOnWeb(here, "default.b", "one", question(1))
	card := tab.Until("message", `"buttons"`)
	there.Post(http.StatusOK, "/chats/default.b/presses", operator.Body{"action": card.Text("card.buttons.0.action")}).Expect(t, "toast", "Approved…")
	tab.Until("message", `"replaces"`).Expect(t, "replaces", card.Text("id"), "card.tone", "good")
	tab.Until("message", answer(1))
}

func TestOnlyAWatchedTurnIsSparedAnUnattendedStop(t *testing.T) {
	s := start(t, withToken(rig.Options{
		Config: rig.Config{"agents.default.guardrails.hard_stop": "unattended", "agents.default.max_iterations": 15},
		Script: func(r *model.Request) model.Reply {
			if len(r.Tools) == 0 {
				return model.Reply{Text: "I got nowhere."}
			}
			return model.Call("read_file", map[string]any{"path": "missing"})
		},
	}))
	api := s.operator()
	api.Follow("default.watched").Until("ready", "")
	for chat, outcome := range map[string]string{"default.watched": "out_of_steps", "default.alone": "halted"} {
		turns := api.Await("/conversations/"+sayOnWeb(api, chat, "one", "go").Text("conversation")+"/transcript", "items.0.outcome", outcome)
		if strings.Trim(turns.Text("items.0.items.*.verdict.detector"), ",") == "" {
			t.Errorf("no verdict is shown in %v", turns)
		}
	}
}
