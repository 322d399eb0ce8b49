package scenarios

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

func TestThumbsOnEachPlatformWithButtons(t *testing.T) {
	var steps strings.Builder // enough for several messages on any platform
	for n := range 800 {
		fmt.Fprintf(&steps, "Step %d takes about %d seconds to finish.\n\n", n, n*n)
	}
	script := func(r *model.Request) model.Reply {
		switch {
		case asks(r, 3):
			return model.Reply{Status: http.StatusBadRequest}
		case asks(r, 2):
			return model.Reply{Text: steps.String() + answer(2)}
		}
		return helpful(r)
	}
	t.Parallel()
	for _, name := range []string{"feishu", "slack", "telegram"} {
		t.Run(name, func(t *testing.T) {
			s := prepare(t, withToken(rig.Options{Script: script}))
			p := s.addBotOn(name)
			s.must(s.Configure(rig.Config{"bots." + name + ".feedback": true}))
			s.must(s.Start())
			s.awaitStatus("/readyz", http.StatusOK)
			api, dm := s.operator(), p.Direct("alice")

			dm.Post(platform.Draft{Text: question(1)})
			first := s.shownOnce(dm, answer(1))
			if messages := platform.FromBot(dm); len(messages) != 1 || !slices.Equal(first.Buttons, []string{"👍", "👎"}) {
				t.Fatalf("want one message, with thumbs; the chat shows %+v", messages)
			}
			toast, err := dm.Click("alice", first.ID, "👎")
			if err != nil || !strings.Contains(toast, "/feedback") || strings.Contains(toast, "send me") == (name == "slack") {
				t.Errorf("the press got %q, %v", toast, err)
			}
			dm.Post(platform.Draft{Text: "/feedback It names the wrong office"})
			s.awaitShown(dm, "added that to your rating")
			api.Get("/feedback/turns").Expect(t, "items.*.request", question(1), "items.*.answer", "Here you are: "+answer(1),
				"items.0.ratings.*.person", p.UserID("alice"), "items.0.ratings.*.reason", "It names the wrong office")

			dm.Post(platform.Draft{Text: question(2)})
			last := s.shownOnce(dm, answer(2))
			dm.Post(platform.Draft{Text: question(3)})
			api.Await("/unanswered", "items.*.text", question(3))
			s.awaitIdle()
			withThumbs := slices.DeleteFunc(platform.FromBot(dm), func(m platform.Message) bool { return len(m.Buttons) == 0 })
			if len(withThumbs) != 2 || withThumbs[1].ID != last.ID {
				t.Errorf("want thumbs only at the end of each answer, and got them on %d messages", len(withThumbs))
			}
			_, err = dm.Click("alice", last.ID, "👍")
			s.must(err)
			api.Get("/feedback").Expect(t, "items.*.agent", "default", "items.*.good", "1", "items.*.bad", "1")
		})
	}
}

func TestAStreamedWeComAnswerHasThumbs(t *testing.T) {
	g := newGate()
	s, p := startOnWeCom(t, withToken(rig.Options{Script: g.holding(1)}), rig.Config{"bots.wecom.feedback": true, "bots.wecom.streaming": true})
	dm := p.Direct("alice")
	dm.Post(platform.Draft{Text: question(1)})
	if !eventually(patience, func() bool { return len(platform.FromBot(dm)) == 1 }) {
		t.Fatal("no preview came")
	}
	g.open()
	s.awaitShown(dm, answer(1))
	api, chat := s.operator(), p.Server.Direct("alice")
	shown := chat.Messages()[1]
	chat.Rate("alice", shown, 2, "太短了", 2)
	api.Await("/feedback/turns", "items.0.ratings.*.reason", "内容不完整\n太短了")
	chat.Rate("alice", shown, 3, "")
	api.Await("/feedback", "items", "[]")
}

func TestAnOperatorReadsOnlyThePromptsOfTheirBots(t *testing.T) {
	s := start(t, withToken(rig.Options{Config: rig.Config{
		"http.keys":       []assignment{apiKey("support", "operator", "main")},
		"agents.hr.model": "main", "agents.hr.system_prompt": "Salaries are secret.",
	}}))
	api, support := s.operator(), s.withKey("support")
	s.ask(1)
	support.Get("/prompts/%s", support.Get("/conversations/1/transcript").Text("items.0.prompt_version"))
	sayOnWeb(api, "hr.a", "one", question(2))
	api.Await("/conversations/2/transcript", "items.0.agent", "hr")
	path := "/prompts/" + api.Get("/conversations/2/transcript").Text("items.0.prompt_version")
	support.Do(http.StatusForbidden, http.MethodGet, path, nil)

	s.reload(rig.Config{"agents.default.tools": []string{"delegate"}, "agents.default.delegates": []string{"hr"}})
	support.Get("%s", path).Expect(t, "text", "Salaries are secret.")
}

func TestThumbsCostNoCall(t *testing.T) {
	s := start(t, rig.Options{})
	callsFor := func(n int) map[string]int {
		before := s.Feishu.Calls()
		s.ask(n)
		s.awaitIdle()
		calls := s.Feishu.Calls()
		maps.DeleteFunc(calls, func(route string, _ int) bool {
			return !strings.Contains(route, "/messages") || strings.Contains(route, "reactions")
		})
		for route := range calls {
			calls[route] -= before[route]
		}
		return calls
	}
	without := callsFor(1)
	s.exchange("/feedback "+question(2), answer(2)) // it is no command while feedback is off
	if buttons := s.answeredOnce(s.dm, 1).Buttons; len(buttons) > 0 {
		t.Errorf("with feedback off, the answer has the buttons %v", buttons)
	}
	s.reload(rig.Config{"bots.main.feedback": true})
	if with := callsFor(3); !maps.Equal(with, without) || len(s.answeredOnce(s.dm, 3).Buttons) != 2 {
		s.fail(s.dm, "an answer took the calls %v with thumbs, and %v without", with, without)
	}
}

func TestALiveCardEndsWithThumbs(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Streaming: true, Script: g.holding(1), Config: rig.Config{"bots.main.feedback": true}})
	s.dm.Say(question(1))
	if !s.dm.Wait(patience, func(messages []feishu.Message) bool { return len(messages) == 2 }) {
		s.fail(s.dm, "no live card came")
	}
	card := fromBot(s.dm)[0]
	g.open()
	s.await(s.dm, 1, patience)
	if finished := s.answeredOnce(s.dm, 1); finished.ID != card.ID || len(finished.Buttons) != 2 || finished.Buttons[0].Label != "👍" {
		s.fail(s.dm, "want the live card to end with the thumbs in the place of Stop")
	}
}

func TestRatingsByPromptVersion(t *testing.T) {
	onBothEngines(t, func() rig.Options {
		return rig.Options{Config: rig.Config{
			"bots.main.feedback": true, "agents.default.system_prompt": "Be brief.",
			"http.keys": []assignment{apiKey("finance", "viewer"), apiKey("chat", "operator", "web")},
		}}
	}, func(t *testing.T, s *scene, api *operator.Client) {
		group := s.Feishu.NewGroup("alice", s.App)
		group.Join("bob", "carol")
		ask := func(n int) string {
			group.Post(feishu.Draft{Text: question(n), Mention: s.App})
			s.await(group, n, patience)
			s.awaitIdle()
			return fromBot(group)[n-1].ID
		}
		press := func(user, message, label string) {
			_, err := group.Click(user, message, label)
			s.must(err)
		}
		first := ask(1)
		s.reload(rig.Config{"agents.default.system_prompt": "Be thorough."})
		second := ask(2)

		// Each person counts once for an answer, with what they said last.
		press("alice", first, "👍")
		press("alice", first, "👎")
		press("alice", first, "👎")
		s.acked(group.React("bob", first, "ThumbsDown"))
		s.acked(group.React("carol", first, "SMILE"))
		press("bob", second, "👍")
		s.acked(group.React("bob", second, "THUMBSUP"))
		s.acked(group.Unreact("bob", second, "THUMBSUP"))
		s.acked(group.React("carol", second, "ThumbsDown"))
		s.acked(group.Unreact("carol", second, "ThumbsDown"))
		viewer := s.withKey("finance")
		counts := viewer.Get("/feedback").Expect(t, "items.*.agent", "default,default", "items.*.good", "1,0", "items.*.bad", "0,2")
		older := counts.Text("items.1.prompt_version")
		api.Get("/prompts/%s", older).Expect(t, "text", "Be brief.")
		api.Get("/prompts/%s", counts.Text("items.0.prompt_version")).Expect(t, "text", "Be thorough.")

		// Bob's reason is for the answer that he quotes, and not for his latest rating. Alice gives hers in private.
		group.Post(feishu.Draft{From: "bob", Text: "/feedback too short", ReplyTo: first, Mention: s.App})
		api.Await("/feedback/turns", "items.0.ratings.1.reason", "too short")
		s.exchange("/feedback "+strings.Repeat("é", 2001), "up to 2000 characters")
		s.exchange("/feedback my salary is wrong", "added that")
		poor := api.Get("/feedback/turns").Expect(t, "items.*.request", question(1), "items.0.ratings.*.reason", "my salary is wrong,too short")
		api.Get("/conversations/%s/transcript", poor.Text("items.0.conversation")).Expect(t, "items.0.prompt_version", older, "items.0.agent", "default")
		api.Get("/feedback/turns?month=2020-01").Expect(t, "items", "[]")
		if !strings.Contains(api.Get("/audit").Text("items.*.action"), "feedback.read") {
			t.Error("the audit log does not say who read the poorly rated turns")
		}

		viewer.Do(http.StatusForbidden, http.MethodGet, "/feedback/turns", nil)
		viewer.Do(http.StatusForbidden, http.MethodGet, "/prompts/"+older, nil)
		s.withKey("chat").Get("/feedback").Expect(t, "items", "[]")
		s.withKey("chat").Get("/feedback/turns").Expect(t, "items", "[]")

		// Alice's rating goes with her. Bob's still counts, but its reason could quote her turn.
		api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID("alice")})
		api.Get("/feedback/turns").Expect(t, "items.*.deleted", "true", "items.0.ratings.*.person", feishu.OpenID("bob"), "items.0.ratings.*.reason", "")
		if toast, err := group.Click("carol", first, "👍"); err != nil || !strings.Contains(toast, "no longer") {
			t.Errorf("a press on an erased answer got %q, %v", toast, err)
		}
	})
}

func TestAPrivateAnswerHasTheThumbs(t *testing.T) {
	d := prepareConnectionScene(t, nil)
	p := d.addBotOn("feishu")
	d.must(d.Configure(rig.Config{"bots.feishu.feedback": true, "http.token": operatorToken}))
	d.must(d.Start())
	group, dm := p.Group(), p.Direct("alice")
	dm.Post(platform.Draft{Text: use("manage_connections", "action", "connect", "targets", []string{"tickets"})})
	d.signIn(d.awaitButton(dm, "Connect").Link, "alice", http.StatusOK)
	d.shownOnce(dm, "tickets: connected")

	group.Post(platform.Draft{Text: use("tickets__mine"), Mention: true})
	private := d.shownOnce(dm, "the tickets of alice")
	if pointer := d.awaitShown(group, "direct chat"); len(pointer.Buttons) > 0 {
		t.Errorf("the group's notice has the buttons %v", pointer.Buttons)
	}
	_, err := dm.Click("alice", private.ID, "👍")
	d.must(err)
	d.operator().Get("/feedback").Expect(t, "items.*.good", "1")
}
