package scenarios

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

// addBotOn starts a platform and configures a bot that is named after it, with alice as its admin.
func (s *scene) addBotOn(name string) platform.Platform {
	s.t.Helper()
	p, bot := platform.Emulated[name](s.t), "bots."+name+"."
	config := rig.Config{bot + "allow_users": []string{"*"}, bot + "admins": []string{p.UserID("alice")}, bot + "pacing": false}
	for key, value := range p.Settings() {
		config[bot+key] = value
	}
	s.must(s.Configure(config))
	return p
}

// onEachPlatform runs a scenario with a bot there, once it is ready.
func onEachPlatform(t *testing.T, options rig.Options, scenario func(*scene, platform.Platform)) {
	t.Parallel()
	for name := range platform.Emulated {
		t.Run(name, func(t *testing.T) {
			s := prepare(t, options)
			p := s.addBotOn(name)
			s.must(s.Start())
			s.awaitStatus("/readyz", http.StatusOK)
			scenario(s, p)
		})
	}
}

// showing lists the bot's finished messages that hold text.
func showing(in platform.Chat, text string) []platform.Message {
	return slices.DeleteFunc(platform.FromBot(in), func(m platform.Message) bool {
		return !strings.Contains(m.Text, text) || m.Unfinished || slices.Contains(m.Buttons, "Stop")
	})
}

func (s *scene) awaitShown(in platform.Chat, text string) platform.Message {
	s.t.Helper()
	if !eventually(patience, func() bool { return len(showing(in, text)) > 0 }) {
		s.t.Fatalf("the bot never said %q; the chat shows %+v", text, in.Messages())
	}
	return showing(in, text)[0]
}

// awaitIdle waits until every message has been answered and every reply has left, after which nothing more can come.
func (s *scene) awaitIdle() {
	s.t.Helper()
	for _, name := range []string{"gatewayd_inbox_oldest_age_seconds", "gatewayd_turns_active", "gatewayd_outbox_oldest_age_seconds"} {
		s.awaitMetric(0, name)
	}
}

func (s *scene) shownOnce(in platform.Chat, text string) platform.Message {
	s.t.Helper()
	m := s.awaitShown(in, text)
	s.awaitIdle()
	if len(showing(in, text)) != 1 {
		s.t.Fatalf("want %q once; the chat shows %+v", text, in.Messages())
	}
	return m
}

func TestAllPlatformsWhileOneHangs(t *testing.T) {
	const poolWorkers = 64 // of one bot
	t.Parallel()
	for stuck := range platform.Emulated {
		t.Run(stuck, func(t *testing.T) {
			s := prepare(t, rig.Options{Config: rig.Config{"bots.main": nil}})
			healthy := map[string]platform.Platform{}
			for name := range platform.Emulated {
				healthy[name] = s.addBotOn(name)
			}
			p := healthy[stuck]
			delete(healthy, stuck)
			s.must(s.Start())
			s.awaitStatus("/readyz", http.StatusOK)

			hang := p.Break(platform.Hanging)
			waiting := make([]platform.Chat, poolWorkers+6)
			for n := range waiting {
				waiting[n] = p.Direct(fmt.Sprint("user", n))
				waiting[n].Post(platform.Draft{Text: question(n)})
			}
			if !eventually(patience, func() bool { return hang.Hits() >= poolWorkers }) {
				t.Fatalf("only %d sends hang", hang.Hits())
			}
			freeze := p.Break(platform.Frozen)
			p.Drop()
			ready := s.awaitStatus("/readyz", http.StatusServiceUnavailable, "bot "+stuck)

			for name, other := range healthy {
				dm := other.Direct("alice")
				dm.Post(platform.Draft{Text: question(100)})
				s.awaitShown(dm, answer(100))
				if strings.Contains(ready.Body, "bot "+name) {
					t.Errorf("/readyz blames %s: %s", name, ready.Body)
				}
			}
			s.awaitStatus("/healthz", http.StatusOK)

			freeze.Lift()
			hang.Lift()
			for n, chat := range waiting {
				s.awaitShown(chat, answer(n))
			}
			s.awaitIdle()
			for n, chat := range waiting {
				said := platform.FromBot(chat)
				if stuck == "wecom" { // a slow turn has begun a stream, which WeCom lets no later connection finish
					said = slices.DeleteFunc(said, func(m platform.Message) bool { return m.Unfinished })
				}
				if len(said) != 1 {
					t.Errorf("%s got %+v", question(n), platform.FromBot(chat))
				}
			}
			s.awaitStatus("/readyz", http.StatusOK)
		})
	}
}

func TestApprovalByButtonOnEachPlatform(t *testing.T) {
	onEachPlatform(t, rig.Options{
		Config: rig.Config{"agents.default.tools": []string{"send_file"}, "agents.default.approval.send_file": "always"},
		Script: func(r *model.Request) model.Reply {
			if r.Text("tool") == "" {
				return model.Call("send_file", map[string]any{"path": fileName(0)})
			}
			return helpful(r)
		},
	}, func(s *scene, p platform.Platform) {
		s.writeFiles(1)
		group := p.Group()
		group.Post(platform.Draft{Text: question(1), Mention: true, Topic: group.NewTopic()})
		s.awaitShown(group, "/approve")
		card := s.awaitButton(group, "Approve")
		toast, err := group.Click("bob", card.ID, "Approve")
		s.must(err)
		if !strings.Contains(toast, "approver") {
			s.t.Errorf("someone who is no approver was told %q", toast)
		}
		_, err = group.Click("alice", card.ID, "Approve")
		s.must(err)
		s.shownOnce(group, answer(1))
		said := platform.FromBot(group)
		if platform.TraitsOf(p).FixedCards { // the toasts and the decision may be messages too
			files := slices.DeleteFunc(slices.Clone(said), func(m platform.Message) bool { return m.File == nil })
			if len(files) != 1 || len(showing(group, "Approved")) == 0 {
				s.t.Errorf("want the decision and one file; got %+v", said)
			}
			return
		}
		astray := func(m platform.Message) bool { return m.Topic == "" || m.Topic != card.Topic || m.Buttons != nil }
		if len(said) != 3 || said[1].File == nil || slices.ContainsFunc(said, astray) {
			s.t.Errorf("want a settled card, the file and the answer in the topic; got %+v", said)
		}
	})
}

// laterMessages is a chat without its first messages.
type laterMessages struct {
	platform.Chat
	skipped int
}

func (c laterMessages) Messages() []platform.Message { return c.Chat.Messages()[c.skipped:] }

func TestConnectionCardsOnEachPlatform(t *testing.T) {
	t.Parallel()
	for name := range platform.Emulated {
		t.Run(name, func(t *testing.T) {
			d := prepareConnectionScene(t, nil)
			p := d.addBotOn(name)
			d.must(d.Start())
			group, dm := p.Group(), p.Direct("alice")
			connect := platform.Draft{Text: use("manage_connections", "action", "connect", "targets", []string{"tickets"}), Mention: true}

			group.Post(connect)
			_, err := group.Click("alice", d.awaitButton(group, "Continue").ID, "Continue")
			d.must(err)
			d.shownOnce(group, "RESULT")
			earlierInGroup := len(group.Messages())
			earlier := len(dm.Messages()) // where cards are fixed, the first link stays in the chat

			group.Post(connect)
			if public := d.awaitButton(laterMessages{group, earlierInGroup}, "Continue"); public.Link != "" {
				t.Errorf("the group was shown the link %s", public.Link)
			}
			d.signIn(d.awaitButton(laterMessages{dm, earlier}, "Connect").Link, "alice", http.StatusOK)
			d.shownOnce(group, "tickets: connected")
		})
	}
}

func TestKillAfterAnUnansweredSendOnEachPlatform(t *testing.T) {
	onEachPlatform(t, rig.Options{}, func(s *scene, p platform.Platform) {
		dm, lost := p.Direct("alice"), p.Break(platform.Unanswered)
		dm.Post(platform.Draft{Text: question(1)})
		s.awaitShown(dm, answer(1))
		s.Kill()
		lost.Lift()
		s.must(s.Start())
		s.awaitIdle()
		for _, again := range platform.FromBot(dm)[1:] {
			if !platform.TraitsOf(p).Repeats || !strings.Contains(again.Text, "may be a repeat") {
				s.t.Errorf("the chat shows %+v", dm.Messages())
			}
		}
	})
}

func TestDoctorTriesEachPlatform(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor})
	wrong := rig.Config{}
	for name, key := range map[string]string{"slack": "app_token", "telegram": "bot_token"} {
		wrong["bots."+name+"."+key] = s.addBotOn(name).Settings()[key] + "hush"
	}
	s.doctor(0, `ok +bot slack +scopes`, `ok +bot telegram +credentials`)
	s.must(s.Configure(wrong))
	if said := s.doctor(1, `FAIL +bot slack .*app_token`, `FAIL +bot telegram .*bot_token`); strings.Contains(said, "hush") {
		t.Errorf("a secret is shown:\n%s", said)
	}
}

func TestOneReplicaPollsTelegram(t *testing.T) {
	s := prepare(t, rig.Options{})
	s.must(s.Configure(rig.Config{"store.url": databases.Database(t)}))
	p := s.addBotOn("telegram")
	s.must(s.Start())
	dm := p.Direct("alice")
	ask := func(by *scene, n int) {
		t.Helper()
		dm.Post(platform.Draft{Text: question(n)})
		by.shownOnce(dm, answer(n))
	}
	ask(s, 1)

	standby := s.join("key-2")
	standby.awaitStatus("/readyz", http.StatusOK)
	ask(s, 2)
	standby.awaitMetric(0, "gatewayd_platform_calls_total", "bot=telegram", "operation=getUpdates")

	s.Kill()
	ask(standby, 3)
	if refusals := p.Refusals(); len(refusals) > 0 || len(platform.FromBot(dm)) != 3 {
		t.Errorf("Telegram refused %q; the chat shows %+v", refusals, dm.Messages())
	}
}
