package scenarios

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

// onBothEngines runs a scenario of the API, whose queries are all its own, on SQLite and on PostgreSQL.
func onBothEngines(t *testing.T, options func() rig.Options, scenario func(*testing.T, *scene, *operator.Client)) {
	t.Parallel()
	for name, begin := range map[string]func(*testing.T, rig.Options) *scene{"sqlite": start, "postgres": startOnPostgres} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, withToken(options()))
			scenario(t, s, s.operator())
		})
	}
}

func TestAPIShowsWhatHappened(t *testing.T) {
	onBothEngines(t, func() rig.Options {
		return rig.Options{Script: func(r *model.Request) model.Reply {
			switch {
			case asks(r, 3):
				return model.Reply{Status: http.StatusUnauthorized}
			case asks(r, 1) && r.Text("tool") == "":
				return model.Call("read_file", map[string]any{"path": "notes.txt"})
			}
			return helpful(r)
		}}
	}, func(t *testing.T, s *scene, api *operator.Client) {
		s.must(s.WriteFile("notes.txt", "in the file"))
		s.dm.Say("生产环境的告警: 100% <CPU> Привет " + question(1))
		s.await(s.dm, 1, patience)
		bob := s.App.Direct("bob")
		bob.Say(question(2))
		s.await(bob, 2, patience)
		s.Feishu.NewGroup("carol", s.App).Say("not for the bot")
		api.Await("/unanswered", "items.*.reason", "not_mentioned")
		bob.Say(question(3))

		page := api.Await("/unanswered?limit=1", "items.*.reason", "failed").Expect(t, "items.0.text", question(3))
		api.Get("/unanswered?cursor=%s", page.Text("next")).Expect(t, "items.*.state", "ignored", "items.0.sender.id", feishu.OpenID("carol"), "next", "")
		api.Get("/unanswered?reason=failed&bot=web").Expect(t, "items", "[]")

		page = api.Get("/conversations?limit=1").Expect(t, "items.*.title", question(3), "items.0.agent", "default")
		alice := api.Get("/conversations?cursor=%s", page.Text("next")).Expect(t, "items.*.sender.id", feishu.OpenID("alice"), "next", "").Text("items.0.id")
		for search, want := range map[string]string{
			"告警": alice, "0% <cpu>": alice, "пРИВЕТ": alice, answer(1): alice, feishu.OpenID("alice"): alice,
			"部署": "", "1_0": "", "%%": "", "sender": "", "in the file": "", `'"\`: "",
		} {
			api.Get("/conversations?q=%s", url.QueryEscape(search)).Expect(t, "items.*.id", want)
		}
		api.Get("/conversations?q=%s", url.QueryEscape("告警")).Expect(t, "items.0.match", "生产环境的告警…")
		api.Get("/conversations/%s/transcript", alice).Expect(t, "items.*.outcome", "answered",
			"items.0.items.*.kind", "user,assistant,tool,assistant", "items.0.items.1.model", "test-model",
			"items.0.items.2.status", "ok", "items.0.items.2.text", "in the file…", "items.0.items.2.arguments", "notes.txt…")

		api.Get("/overview").Expect(t, "ready", "true", "problems.*", "model main: failing…",
			"bots.*.name", "main,web", "bots.*.platform", "feishu,web", "open_turns", "0")
		api.Get("/audit").Expect(t, "items.*.action", "transcript.read,transcripts.searched,tool.finished,tool.started")
		api.Get("/usage?by=person").Expect(t, "items.*.key", feishu.OpenID("alice")+","+feishu.OpenID("bob"), "items.*.requests", "2,1")
		total := api.Get("/usage?by=model").Expect(t, "items.*.key", "main")
		api.Get("/usage?by=agent&bot=web").Expect(t, "items", "[]")
		activity := api.Get("/activity?step=day&points=2")
		if sum(activity.Text("items.*.turns")) != 3 || sum(activity.Text("items.*.failed")) != 1 ||
			sum(activity.Text("items.*.tokens")) != sum(total.Text("items.0.input")+","+total.Text("items.0.output")) ||
			sum(api.Get("/usage").Text("items.*.requests")) != 3 {
			t.Errorf("the activity is %v, and the usage %v", activity, total)
		}
	})
}

func sum(numbers string) (total int) {
	for number := range strings.SplitSeq(numbers, ",") {
		n, _ := strconv.Atoi(number)
		total += n
	}
	return total
}

func TestAPIStopsForksAndTruncates(t *testing.T) {
	onBothEngines(t, func() rig.Options { return rig.Options{Script: newGate().holding(9)} }, func(t *testing.T, s *scene, api *operator.Client) {
		s.ask(1)
		s.ask(2)
		c := "/conversations/" + api.Get("/conversations").Text("items.0.id")
		page := api.Get("%s/transcript?limit=1", c).Expect(t, "items.*.items.0.text", question(2))
		first := api.Get("%s/transcript?cursor=%s", c, page.Text("next")).Expect(t, "items.*.items.0.text", question(1), "next", "")
		afterFirst := operator.Body{"after": sum(first.Text("items.0.last_entry"))}

		s.dm.Say(question(9))
		api.Await(c, "running", "true")
		api.Post(http.StatusConflict, c+"/fork", afterFirst)
		api.Post(http.StatusOK, c+"/stop", nil).Expect(t, "stopped", "true")
		if !s.dm.Wait(patience, shows("Stopped")) {
			s.fail(s.dm, "the chat was not told")
		}
		api.Await(c, "running", "false")
		api.Post(http.StatusOK, c+"/stop", nil).Expect(t, "stopped", "false")

		api.Post(http.StatusBadRequest, c+"/fork", operator.Body{"after": 1000})
		api.Post(http.StatusOK, c+"/fork", afterFirst).Expect(t, "branch", "2")
		s.ask(3)
		if prompt := s.promptFor(3); !strings.Contains(prompt, answer(1)) || strings.Contains(prompt, question(2)) {
			t.Errorf("after the fork, the model saw %s", prompt)
		}
		api.Get("%s/transcript", c).Expect(t, "items.*.items.0.text", question(1)+",fork,"+question(3))
		api.Post(http.StatusOK, c+"/truncate", operator.Body{"after": 0}).Expect(t, "branch", "2")
		api.Get("%s/transcript", c).Expect(t, "items.*.items.*.kind", "jump")
		api.Get("/audit").Expect(t, "items.*.action", "conversation.truncated,conversation.forked,conversation.stopped,transcript.read", "items.0.person", "@operator")

		api.Get("/erasures/preview?bot=main&person=%s", feishu.OpenID("alice")).Expect(t, "found", "true", "conversations", "1")
		api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID("alice")}).Expect(t, "conversations", "1")
		api.Do(http.StatusNotFound, http.MethodGet, c, nil)
		api.Get("/unanswered").Expect(t, "items", "[]")
	})
}

func TestAPISendsOnceForEachKey(t *testing.T) {
	onBothEngines(t, func() rig.Options { return rig.Options{} }, func(t *testing.T, s *scene, api *operator.Client) {
		s.ask(1)
		dm := api.Get("/conversations").Text("items.0.chat")
		text, prompt := operator.Body{"bot": "main", "chat": dm, "text": answer(2)}, operator.Body{"bot": "main", "chat": dm, "prompt": "/new " + question(3)}
		for _, duplicate := range []string{"", "true"} {
			api.Post(http.StatusAccepted, "/messages", text, "Idempotency-Key: a").Expect(t, "state", "queued", "duplicate", duplicate)
			api.Post(http.StatusAccepted, "/messages", prompt, "Idempotency-Key: b").Expect(t, "conversation", "1", "duplicate", duplicate)
			s.await(s.dm, 3, patience)
			s.restart()
		}
		api.Post(http.StatusConflict, "/messages", prompt, "Idempotency-Key: a")
		api.Post(http.StatusAccepted, "/messages", operator.Body{"bot": "main", "user": feishu.OpenID("alice"), "text": answer(4)}, "Idempotency-Key: c")
		s.await(s.dm, 4, patience)
		s.ask(5)
		if said := botText(s.dm.Messages()); strings.Count(said, answer(2)) != 1 || strings.Count(said, answer(3)) != 1 {
			s.fail(s.dm, "something was said twice")
		}
		if prompt := s.promptFor(3); !strings.Contains(prompt, answer(1)) {
			t.Errorf("the prompt was taken for a command: %s", prompt)
		}

		api.Post(http.StatusAccepted, "/messages", operator.Body{"bot": "main", "chat": "oc_none", "text": "astray"}, "Idempotency-Key: d")
		api.Await("/undelivered", "items.0.text", "astray")
		api.Await("/bots", "items.0.outbox.count", "0") // the apology has failed too, and is not kept
		kept := api.Get("/undelivered").Expect(t, "items.*.chat", "oc_none", "items.0.error", "invalid receive_id…")
		dismiss := "/undelivered/" + kept.Text("items.0.id") + "/dismiss"
		api.Post(http.StatusNoContent, dismiss, nil)
		api.Post(http.StatusNotFound, dismiss, nil)
		api.Get("/undelivered").Expect(t, "items", "[]")
	})
}

func TestAPIDecidesAndResends(t *testing.T) {
	onBothEngines(t, func() rig.Options {
		config := needingApproval()
		config["bots.main.allow_users"], config["bots.main.admins"] = nil, []string{feishu.OpenID("root")}
		return rig.Options{Config: config, Script: writesThenAnswers}
	}, func(t *testing.T, s *scene, api *operator.Client) {
		alice := feishu.OpenID("alice")
		s.dm.Say("let me in")
		api.Await("/admissions", "items.*.person", alice)
		api.Get("/unanswered").Expect(t, "items.*.reason", "not_allowed")
		api.Post(http.StatusNoContent, "/admissions", operator.Body{"bot": "main", "person": alice, "admit": true})
		api.Get("/admissions?standing=admitted").Expect(t, "items.*.decided_by", "@operator")

		s.dm.Say(question(1))
		id := api.Await("/approvals", "items.*.tool", "write_file").Expect(t, "items.0.requester", alice, "items.0.arguments", "note.txt…").Text("items.0.id")
		api.Get("/overview").Expect(t, "pending_approvals", "1", "open_turns", "1")
		api.Await("/bots", "items.0.outbox.count", "0")
		fault := s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 230002, Msg: "the bot is not in the chat", Carrying: answer(1)})
		api.Post(http.StatusNoContent, "/approvals/"+id, operator.Body{"approve": true})
		api.Post(http.StatusConflict, "/approvals/"+id, operator.Body{"approve": false})
		api.Await("/conversations/1/transcript", "items.0.outcome", "answered").Expect(t, "items.0.items.2.approved_by", "@operator")

		api.Await("/bots", "items.0.outbox.count", "0")
		reply := api.Get("/undelivered").Expect(t, "items.0.text", answer(1)+"…").Text("items.0.id")
		fault.Lift()
		api.Post(http.StatusNoContent, "/undelivered/"+reply+"/resend", nil)
		api.Post(http.StatusNotFound, "/undelivered/"+reply+"/resend", nil)
		s.await(s.dm, 1, patience)
	})
}
