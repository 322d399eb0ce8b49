package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/oidc"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

// An assignment is an entry of http.keys or http.members.
type assignment struct {
	Name  string   `json:"name,omitempty"`
	Token string   `json:"token,omitempty"`
	ID    string   `json:"id,omitempty"`
	Role  string   `json:"role"`
	Bots  []string `json:"bots,omitempty"`
}

func apiKey(name, role string, bots ...string) assignment {
	return assignment{Name: name, Token: "token-of-" + name, Role: role, Bots: bots}
}

func (s *scene) withKey(name string) *operator.Client {
	return operator.New(s.t, s.HTTPURL, "token-of-"+name)
}

func TestAKeyForOneBotReachesNoOther(t *testing.T) {
	onBothEngines(t, func() rig.Options {
		return rig.Options{Script: func(r *model.Request) model.Reply {
			if asks(r, 9) {
				return writesThenAnswers(r)
			}
			return helpful(r)
		}, Config: rig.Config{
			"agents.default.tools": []string{"write_file"}, "agents.default.approval.write_file": "always",
			"bots.main.admins": []string{feishu.OpenID("alice")}, "bots.main.allow_users": []string{feishu.OpenID("bob")},
		}}
	}, func(t *testing.T, s *scene, root *operator.Client) {
		// One bot's name begins with the other's, so a filter must match whole names.
		other := s.addBot("main-hr").Direct("erin")
		s.reload(rig.Config{"http.keys": []assignment{apiKey("hr", "admin", "main-hr"), apiKey("it", "operator", "main")}})
		hr, it := s.withKey("hr"), s.withKey("it")
		s.ask(1)
		other.Say(question(2))
		s.await(other, 2, patience)
		s.App.Direct("bob").Say(question(9))
		approval := "/approvals/" + root.Await("/approvals", "items.*.bot", "main").Text("items.0.id")
		s.App.Direct("stranger").Say("hello")
		root.Await("/admissions", "items.*.bot", "main")
		s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 230013, Carrying: "refused text", Times: 1})
		it.Post(http.StatusAccepted, "/messages", operator.Body{"bot": "main", "chat": s.dm.ID, "text": "refused text"}, "Idempotency-Key: 1")
		resend := "/undelivered/" + root.Await("/undelivered", "items.*.bot", "main").Text("items.0.id") + "/resend"

		for _, list := range []string{"/unanswered", "/undelivered", "/approvals", "/admissions", "/conversations?q=" + answer(1)} {
			it.Get("%s", list).Expect(t, "items.*.bot", "main")
			hr.Get("%s", list).Expect(t, "items", "[]")
		}
		hr.Get("/conversations?limit=1").Expect(t, "items.*.bot", "main-hr", "next", "")
		it.Get("/conversations").Expect(t, "items.*.bot", "main,main")
		hr.Get("/usage?by=person").Expect(t, "items.*.key", feishu.OpenID("erin"))
		hr.Get("/overview").Expect(t, "bots.*.name", "main-hr", "open_turns", "0", "pending_approvals", "0")
		it.Get("/overview").Expect(t, "bots.*.name", "main", "open_turns", "1", "pending_approvals", "1")
		hr.Get("/audit").Expect(t, "items.*.action", "transcripts.searched", "items.*.person", "@key:hr")
		hr.Get("/names?q=%s", feishu.OpenID("alice")).Expect(t, "items", "[]")
		it.Get("/names?q=%s", feishu.OpenID("alice")).Expect(t, "items.*.bot", "main")
		hr.Get("/waiting").Expect(t, "approvals", "0", "admissions", "0", "undelivered", "0")

		conversation := "/conversations/" + it.Get("/conversations?chat=%s", s.dm.ID).Text("items.0.id")
		for _, path := range []string{
			conversation, conversation + "/transcript", conversation + "/tasks", "/chats/default.a/events",
			"/chats/default.a/files/1", "/chats/default.a/files/1/0", "/names?bot=main", "/feedback?bot=main", "/feedback/turns?bot=main",
			"/conversations?bot=main", "/unanswered?bot=main", "/undelivered?bot=main", "/usage?bot=main", "/activity?bot=main", "/audit?bot=main",
		} {
			hr.Do(http.StatusForbidden, http.MethodGet, path, nil)
		}
		for path, body := range map[string]operator.Body{
			conversation + "/stop":     nil,
			conversation + "/fork":     {"after": 0},
			conversation + "/truncate": {"after": 0},
			approval:                   {"approve": true},
			"/admissions":              {"bot": "main", "person": "p", "admit": true},
			"/erasures":                {"bot": "main", "person": feishu.OpenID("alice")},
			"/messages":                {"bot": "main", "chat": s.dm.ID, "text": "hello"},
		} {
			hr.Post(http.StatusForbidden, path, body, "Idempotency-Key: 1")
		}
		hr.Post(http.StatusNotFound, resend, nil)
		hr.Post(http.StatusNotFound, strings.Replace(resend, "resend", "dismiss", 1), nil)
		hr.Do(http.StatusForbidden, http.MethodGet, "/erasures/preview?bot=main&person=p", nil)
		hr.Post(http.StatusAccepted, "/messages", operator.Body{"bot": "main-hr", "chat": other.ID, "prompt": question(3)}, "Idempotency-Key: 1")
		s.await(other, 3, patience)

		it.Get("%s/transcript", conversation)
		it.Get("%s/transcript", conversation)
		it.Post(http.StatusNoContent, resend, nil)
		root.Get("/audit?limit=3").Expect(t, "items.*.action", "reply.resent,transcript.read,message.posted", "items.*.person", "@key:it,@key:it,@key:hr")
		it.Post(http.StatusNoContent, approval, operator.Body{"approve": false})
		root.Get("/audit?limit=1").Expect(t, "items.0.action", "approval.denied", "items.0.person", "@key:it")
	})
}

func TestAViewerSeesNothingThatAnyoneWrote(t *testing.T) {
	s := start(t, withToken(rig.Options{Config: rig.Config{
		"http.keys": []assignment{apiKey("finance", "viewer")}, "bots.main.feedback": true, "agents.default.system_prompt": "WRITTEN",
	}}))
	root := s.operator()
	answered := s.post(s.dm, feishu.Draft{Text: question(1) + " WRITTEN"}).showing(answer(1))
	s.awaitIdle()
	s.acked(s.dm.React("alice", answered.ID, "ThumbsDown"))
	s.exchange("/feedback WRITTEN", "added that")
	s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 230013, Carrying: "WRITTEN"})
	root.Post(http.StatusAccepted, "/messages", operator.Body{"bot": "main", "chat": s.dm.ID, "text": "WRITTEN"}, "Idempotency-Key: 1")
	root.Await("/undelivered", "items.*.bot", "main")

	paths := []string{"/session", "/overview", "/bots", "/agents", "/activity", "/feedback"}
	for by := range strings.FieldsSeq("day month person department model agent bot") {
		paths = append(paths, "/usage?by="+by, "/usage?format=csv&by="+by)
	}
	for _, path := range paths {
		response, err := s.Get("/api/v1"+path, "Authorization: Bearer token-of-finance")
		if err != nil || response.Status != http.StatusOK {
			t.Fatalf("%s: got %d, %v", path, response.Status, err)
		}
		s.expectNone(path, response.Body, "WRITTEN", question(1), answer(1))
	}
}

func TestKeysActUnderTheirOwnNames(t *testing.T) {
	s := start(t, withToken(rig.Options{Config: rig.Config{"http.keys": []assignment{apiKey("ci", "sender"), apiKey("desk", "operator")}}}))
	root := s.operator()
	body := fmt.Sprintf(`{"model": "default", "messages": [{"role": "user", "content": %q}]}`, question(1))
	complete := func() int {
		response, err := s.Do(http.MethodPost, "/v1/chat/completions", body, "Authorization: Bearer token-of-ci", "Content-Type: application/json")
		s.must(err)
		return response.Status
	}
	if status := complete(); status != http.StatusOK {
		t.Fatalf("a sender's completion got %d", status)
	}
	root.Get("/usage?by=person").Expect(t, "items.*.key", "@key:ci")

	for chat, api := range map[string]*operator.Client{"default.desk": s.withKey("desk"), "default.root": root} {
		sayOnWeb(api, chat, "m", question(2))
		api.Follow(chat).Until("message", answer(2))
	}
	root.Get("/conversations?chat=default.desk").Expect(t, "items.*.sender.id", "@key:desk")
	root.Post(http.StatusOK, "/erasures", operator.Body{"bot": "web", "person": "@key:desk"})
	for chat, want := range map[string]int{"default.desk": 1, "default.root": 3} {
		stream := root.Follow(chat)
		stream.Until("ready", "")
		if len(stream.Seen) != want {
			t.Errorf("after one operator's erasure, %s shows %v", chat, stream.Seen)
		}
	}

	s.reload(rig.Config{"http.keys": nil})
	if status := complete(); status != http.StatusUnauthorized {
		t.Errorf("a removed key got %d", status)
	}
}

func TestAKeyCannotRememberForEveryone(t *testing.T) {
	s := start(t, withToken(rig.Options{
		Script: func(r *model.Request) model.Reply {
			if r.Messages[len(r.Messages)-1].Role == "tool" {
				return helpful(r)
			}
			fact := fmt.Sprintf("FACT%d", r.Number)
			return model.Call("memory", map[string]any{"action": "remember", "scope": "everyone", "text": fact})
		},
		Config: rig.Config{"http.keys": []assignment{apiKey("ci", "sender")}, "agents.default.tools": []string{"memory"}},
	}))
	for i, api := range []*operator.Client{s.withKey("ci"), s.operator()} {
		api.Post(http.StatusAccepted, "/messages", operator.Body{"bot": "main", "chat": s.dm.ID, "prompt": question(i + 1)}, "Idempotency-Key: 1")
		s.await(s.dm, i+1, patience)
	}
	other := s.Feishu.NewGroup("alice", s.App)
	other.Post(feishu.Draft{Text: question(3), Mention: s.App})
	s.await(other, 3, patience)
	shown := s.Model.Requests()[4].Text()
	if strings.Contains(shown, "FACT1") || !strings.Contains(shown, "FACT3") {
		t.Errorf("another chat must be shown the token's fact and not the key's:\n%s", shown)
	}
}

func TestOnlyAMemberWhoOperatesCanRememberForEveryone(t *testing.T) {
	s := prepare(t, withToken(rig.Options{Script: obedient, Config: rig.Config{"agents.default.tools": []string{"memory"}}}))
	_, login := oidc.Start(t, s.HTTPURL, map[string]oidc.Account{"sam": {}, "olga": {Groups: []string{"helpdesk"}}})
	login["http.members"] = []assignment{{ID: "sam", Role: "sender"}, {ID: "helpdesk", Role: "operator"}}
	s.must(s.Configure(login))
	s.must(s.Start())
	for _, account := range []string{"sam", "olga"} {
		order := use("memory", "action", "remember", "scope", "everyone", "text", "FACT-OF-"+account)
		body := fmt.Sprintf(`{"model": "default", "messages": [{"role": "user", "content": %q}]}`, order)
		newCookieClient(t).signIn(s, account, "").open(http.StatusOK, http.MethodPost, s.HTTPURL+"/v1/chat/completions", body)
	}
	s.completeWith(false, question(1))
	if shown := s.promptFor(1); strings.Contains(shown, "FACT-OF-sam") || !strings.Contains(shown, "FACT-OF-olga") {
		t.Errorf("others must be shown the operator's fact and not the sender's:\n%s", shown)
	}
}

func TestClientsBehindAProxyAreToldApart(t *testing.T) {
	s := start(t, withToken(rig.Options{Config: rig.Config{"http.trusted_proxies": []string{"127.0.0.1"}}}))
	status := func(token, forwardedFor string) int {
		response, err := s.Get("/api/v1/session", "Authorization: Bearer "+token, "X-Forwarded-For: "+forwardedFor)
		s.must(err)
		return response.Status
	}
	for n := 0; status(fmt.Sprint("wrong", n), fmt.Sprintf("203.0.113.%d, 192.0.2.1", n)) != http.StatusTooManyRequests; n++ {
		if n == 200 {
			t.Fatal("a client that wrote its own X-Forwarded-For was never slowed")
		}
	}
	if got := status(operatorToken, "192.0.2.2"); got != http.StatusOK {
		t.Errorf("another client of the proxy got %d", got)
	}
}

func TestAnApprovalInTheWebChatNamesItsOperator(t *testing.T) {
	s := start(t, withToken(rig.Options{Script: writesThenAnswers, Config: rig.Config{
		"agents.default.tools": []string{"write_file"}, "agents.default.approval.write_file": "always",
		"http.keys": []assignment{apiKey("desk", "operator", "web")},
	}}))
	desk := s.withKey("desk")
	stream := desk.Follow("default.a")
	sayOnWeb(desk, "default.a", "m", question(1))
	card := stream.Until("message", `"buttons"`)
	desk.Post(http.StatusOK, "/chats/default.a/presses", operator.Body{"action": card.Text("card.buttons.0.action")})
	s.operator().Await("/audit?limit=3", "items.*.action", "tool.finished,tool.started,approval.approved").
		Expect(t, "items.*.person", "@key:desk,@key:desk,@key:desk")
	if prompt := s.promptFor(1); !strings.Contains(prompt, `an operator of the gateway, "desk"`) {
		t.Errorf("the model was not told who asks:\n%s", prompt)
	}
}
