package scenarios

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/platform"
	"gatewayd/test/postgres"
	"gatewayd/test/rig"
	"gatewayd/test/wecom"
)

// startOnWeCom runs a daemon with a bot on WeCom, once that bot is ready.
func startOnWeCom(t *testing.T, options rig.Options, config rig.Config) (*scene, platform.WeComPlatform) {
	s := prepare(t, options)
	p := s.addBotOn("wecom").(platform.WeComPlatform)
	s.must(s.Configure(config))
	s.must(s.Start())
	s.awaitStatus("/readyz", http.StatusOK)
	if !p.WaitSubscribed(patience) {
		t.Fatal("the bot never subscribed")
	}
	return s, p
}

func (s *scene) expectNoEviction(p platform.WeComPlatform) {
	s.t.Helper()
	if _, evicting := p.Subscriptions(); evicting > 0 {
		s.t.Errorf("%d subscriptions evicted another", evicting)
	}
}

func TestAWeComAnswerWrittenOnAStandbyArrives(t *testing.T) {
	g := newGate()
	holder, p := startOnWeCom(t, rig.Options{Script: g.holding(1)}, rig.Config{"store.url": databases.Database(t), "gateway.workers": 1})
	alices, bobs := p.Direct("alice"), p.Direct("bob")
	alices.Post(platform.Draft{Text: question(1)})
	holder.awaitMetric(1, "gatewayd_turns_active") // the holder's one worker is now busy
	standby := holder.join("key-2")
	standby.awaitStatus("/readyz", http.StatusOK)

	bobs.Post(platform.Draft{Text: question(2)})
	holder.awaitShown(bobs, answer(2))
	requests := holder.Model.Requests()
	if key := requests[len(requests)-1].APIKey; key != "key-2" {
		t.Fatalf("the answer was written with %s, which is not the standby's key", key)
	}
	standby.awaitMetric(0, "gatewayd_bot_connected", "bot=wecom")

	holder.Kill()
	g.open()
	standby.shownOnce(alices, answer(1))
	bobs.Post(platform.Draft{Text: question(3)})
	standby.shownOnce(bobs, answer(3))
	standby.shownOnce(bobs, answer(2))
	standby.expectNoEviction(p)
	if refusals := p.Refusals(); len(refusals) > 0 {
		t.Errorf("WeCom refused %q", refusals)
	}
}

// doctorConnects runs doctor --connect, and returns what it printed.
func (s *scene) doctorConnects() string {
	s.t.Helper()
	result, err := s.Run(2*patience, "doctor", "--connect", "--config", s.ConfigFile)
	s.must(err)
	return result.Stdout + result.Stderr
}

func TestAWeComMessageThatArrivesWhilePostgreSQLIsDownIsAnswered(t *testing.T) {
	server := postgres.New(t)
	s, p := startOnWeCom(t, rig.Options{}, rig.Config{"store.url": server.Database(t)})
	server.Stop()
	s.awaitLog("the bot's lock was lost")
	dm := p.Direct("alice")
	dm.Post(platform.Draft{Text: question(1)})
	s.awaitStatus("/readyz", http.StatusServiceUnavailable, "waiting in memory")
	server.Restart(t)
	s.shownOnce(dm, answer(1))
	if subscriptions, _ := p.Subscriptions(); subscriptions != 1 {
		t.Errorf("the socket was opened %d times", subscriptions)
	}
}

func TestDoctorEvictsNoDaemonFromWeCom(t *testing.T) {
	onBothStores(t, func(t *testing.T, store storeURL) {
		s, p := startOnWeCom(t, rig.Options{Script: passesDoctor}, rig.Config{"store.url": store(t)})
		s.doctor(0, `ok +bot wecom +connection: .*would evict the running daemon`)
		s.doctorConnects()
		s.expectNoEviction(p)

		s.must(s.Stop(patience))
		s.doctor(0, `warn +bot wecom +credentials: not tried.*--connect`)
		if subscriptions, _ := p.Subscriptions(); subscriptions != 1 {
			t.Errorf("%d subscriptions, of which the daemon made one", subscriptions)
		}
		if said := s.doctorConnects(); !strings.Contains(said, "WeCom accepts them") {
			t.Errorf("with the right secret:\n%s", said)
		}
		s.must(s.Configure(rig.Config{"bots.wecom.secret": p.Secret + "hush"}))
		if said := s.doctorConnects(); !strings.Contains(said, "check bot_id and secret") || strings.Contains(said, "hush") {
			t.Errorf("with a wrong secret:\n%s", said)
		}
	})
}

func TestAWeComFileOutlastsItsLink(t *testing.T) {
	onBothStores(t, func(t *testing.T, store storeURL) {
		g := newGate()
		s, p := startOnWeCom(t, rig.Options{Script: g.holding(1)}, rig.Config{"store.url": store(t), "gateway.workers": 1, "log.level": "debug"})
		p.Direct("bob").Post(platform.Draft{Text: question(1)})
		s.awaitMetric(1, "gatewayd_turns_active")

		content := strings.Repeat("A line of the minutes.\n", 30_000) // several pieces of a blob
		p.Direct("alice").Post(platform.Draft{File: &platform.File{Name: "会议 纪要.txt", Data: []byte(content)}})
		if !eventually(patience, func() bool { return strings.Contains(s.Log(), "downloaded an attachment ahead of its turn") }) {
			t.Fatal("the file was not fetched while its turn waited")
		}
		p.Configure(func(settings *wecom.Settings) { settings.LinkLifetime = 0 })
		s.Kill()
		g.open()
		s.must(s.Start())

		var saved []string
		eventually(patience, func() bool {
			saved, _ = filepath.Glob(filepath.Join(s.Workspace(), "attachments", "*", "会议 纪要.txt"))
			return len(saved) == 1
		})
		if len(saved) != 1 {
			t.Fatalf("the workspace has %q", saved)
		}
		if data, err := os.ReadFile(saved[0]); err != nil || string(data) != content {
			t.Errorf("the file has %d of %d bytes: %v", len(data), len(content), err)
		}
	})
}

func TestAWeComTurnThatResumesOnAnotherMachineHasItsFile(t *testing.T) {
	g := newGate()
	s, p := startOnWeCom(t, rig.Options{Script: g.holding(1)}, nil)
	file := &wecom.File{Name: "plan.txt", Data: []byte("Ship on Friday.")}
	p.Server.Direct("alice").Post(wecom.Draft{Text: question(1), Quote: &wecom.Draft{File: file}})
	if !eventually(patience, func() bool { return len(s.Model.Requests()) > 0 }) {
		t.Fatal("the model was never asked")
	}
	s.Kill()
	p.Configure(func(settings *wecom.Settings) { settings.LinkLifetime = 0 })
	s.must(os.RemoveAll(filepath.Join(s.Workspace(), "attachments")))
	g.open()
	s.must(s.Start())
	s.shownOnce(p.Direct("alice"), answer(1))
	if saved, _ := filepath.Glob(filepath.Join(s.Workspace(), "attachments", "*", file.Name)); len(saved) != 1 {
		t.Errorf("the workspace has %q", saved)
	}
}

func TestAWeComTurnThatACrashCutsOffIsAnswered(t *testing.T) {
	g := newGate()
	s, p := startOnWeCom(t, rig.Options{Script: g.holding(1)}, rig.Config{"bots.wecom.streaming": true})
	dm := p.Direct("alice")
	dm.Post(platform.Draft{Text: question(1)})
	if !eventually(patience, func() bool { return len(platform.FromBot(dm)) == 1 }) {
		t.Fatal("no preview came")
	}
	s.killAndRestart()
	g.open()
	s.shownOnce(dm, answer(1))
	if refusals := p.Refusals(); len(refusals) > 0 {
		t.Errorf("WeCom refused %q", refusals)
	}
}

func TestAWeComMessageThatArrivesDuringAShutdownIsAnswered(t *testing.T) {
	g := newGate()
	s, p := startOnWeCom(t, rig.Options{Script: g.holding(1)}, nil)
	alices, bobs := p.Direct("alice"), p.Direct("bob")
	alices.Post(platform.Draft{Text: question(1)})
	s.awaitMetric(1, "gatewayd_turns_active")
	stopped := make(chan error, 1)
	go func() { stopped <- s.Stop(patience) }()
	s.awaitStatus("/readyz", http.StatusServiceUnavailable)
	bobs.Post(platform.Draft{Text: question(2)})
	g.open()
	s.must(<-stopped)
	s.awaitShown(alices, answer(1))

	s.must(s.Start())
	s.shownOnce(bobs, answer(2))
}

func TestSetupCreatesAWeComBotThatAnswers(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor, Env: map[string]string{"OPENAI_API_KEY": "given-key"}})
	p := platform.WeCom(t).(platform.WeComPlatform)
	setup := []string{
		"setup", "--platform", "wecom", "--domain", p.URL, "--admin", p.UserID("alice"),
		"--output", s.ConfigFile, "--force", "--base-url", s.Model.URL, "--model", "test-model",
	}
	p.Scan("expired")
	result, err := s.Run(patience, setup...)
	s.must(err)
	if result.Status != 1 || !strings.Contains(result.Stderr, "the code expired") {
		t.Errorf("with an expired code, got %+v", result)
	}

	p.Scan("success")
	result, err = s.Run(patience, setup...)
	s.must(err)
	if result.Status != 0 || !strings.Contains(result.Stdout, "WeCom accepts them") || strings.Contains(result.Stdout, p.Secret) {
		t.Fatalf("got %+v", result)
	}
	s.Env["WECOM_SECRET"] = p.Secret
	result, err = s.Run(patience, append(setup, "--app-id", p.BotID)...)
	s.must(err)
	if subscriptions, _ := p.Subscriptions(); result.Status != 0 || subscriptions != 1 {
		t.Fatalf("for a bot that exists, which may be in use, got %+v after %d subscriptions", result, subscriptions)
	}

	s.Env["GATEWAYD_HTTP_LISTEN"] = s.HTTPAddr
	s.must(s.Launch())
	dm := p.Direct("alice")
	dm.Post(platform.Draft{Text: question(1)})
	s.awaitShown(dm, answer(1))
}

func TestTheModelReadsAWeComQuoteAndPicture(t *testing.T) {
	s, p := startOnWeCom(t, rig.Options{Script: always(model.Reply{Text: "seen"})}, rig.Config{"models.main.vision": true})
	group := p.NewGroup("alice")
	picture := &wecom.File{Type: "image", Data: s.blankPNG(8, 8)}
	quoted := &wecom.Draft{File: &wecom.File{Name: "plan.txt", Data: []byte("Ship on Friday.")}}
	group.Post(wecom.Draft{Text: "Does this match?", Mention: true, File: picture, Quote: quoted})
	if !group.Wait(patience, func(all []wecom.Message) bool { return all[len(all)-1].Text == "seen" }) {
		t.Fatalf("the group shows %+v", group.Messages())
	}
	request := s.Model.Requests()[0]
	asked := request.Messages[len(request.Messages)-1]
	if asked.Images != 1 || !strings.Contains(asked.Text, "Ship on Friday.") || strings.Contains(asked.Text, "@"+wecom.BotName) {
		t.Errorf("the model got %d pictures and:\n%s", asked.Images, asked.Text)
	}
}
