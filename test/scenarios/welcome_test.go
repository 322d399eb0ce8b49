package scenarios

import (
	"net/http"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
	"gatewayd/test/slack"
)

func TestWelcome(t *testing.T) {
	const welcome = "Hello, I am the help desk"
	t.Parallel()
	for name := range platform.Emulated {
		t.Run(name, func(t *testing.T) {
			s := prepare(t, rig.Options{})
			p := s.addBotOn(name)
			s.must(s.Configure(rig.Config{"bots." + name + ".welcome": welcome, "bots." + name + ".allow_users": []string{p.UserID("bob")}}))
			s.must(s.Start())
			s.awaitStatus("/readyz", http.StatusOK)

			regular := p.Direct("bob")
			regular.Post(platform.Draft{Text: question(1)})
			s.awaitShown(regular, answer(1))
			if platform.TraitsOf(p).NoWelcome { // it reports no opened chat and no new group
				if len(showing(regular, welcome)) > 0 {
					t.Errorf("a first message was taken for an opened chat: %+v", regular.Messages())
				}
				return
			}
			p.Open("bob")
			p.Open("stranger")
			strangers := p.AddToGroup("stranger")
			p.Open("alice")
			s.shownOnce(p.Direct("alice"), welcome)

			s.restart()
			s.awaitStatus("/readyz", http.StatusOK)
			p.Open("alice")
			if !platform.TraitsOf(p).NoGroupWelcome {
				s.shownOnce(p.AddToGroup("alice"), welcome)
			}
			s.shownOnce(p.Direct("alice"), welcome)
			for _, in := range []platform.Chat{regular, p.Direct("stranger"), strangers} {
				if len(showing(in, welcome)) > 0 {
					t.Errorf("a chat was welcomed that should not be: %+v", in.Messages())
				}
			}
		})
	}
}

func TestFeishuMenuRunsACommand(t *testing.T) {
	onBothStores(t, func(t *testing.T, store storeURL) {
		s := start(t, rig.Options{Config: rig.Config{"store.url": store(t)}})
		alice := map[string]any{"open_id": feishu.OpenID("alice")}
		choose := func(key string) *feishu.Event {
			event := s.App.Publish("application.bot.menu_v6", map[string]any{
				"event_key": key, "timestamp": time.Now().Unix(), "operator": map[string]any{"operator_id": alice},
			})
			s.acked([]*feishu.Event{event})
			return event
		}
		choose("whoami")
		s.awaitWords(s.dm, "send me any message first")

		entered := map[string]any{"chat_id": s.dm.ID, "operator_id": alice}
		s.acked([]*feishu.Event{s.App.Publish("im.chat.access_event.bot_p2p_chat_entered_v1", entered)})
		choose("open the door")
		s.acked([]*feishu.Event{choose("whoami").Repeat()})
		s.awaitWords(s.dm, feishu.OpenID("alice"))
		choose("/admit")
		s.awaitWords(s.dm, "do not have the right")
		s.awaitIdle()
		if said := fromBot(s.dm); len(said) != 3 {
			s.fail(s.dm, "the bot said %d things, want 3", len(said))
		}
		s.modelCalls(0)
	})
}

func TestSlackShortcutRunsACommand(t *testing.T) {
	s := prepare(t, rig.Options{})
	p := s.addBotOn("slack")
	s.must(s.Start())
	s.awaitStatus("/readyz", http.StatusOK)
	p.Open("alice")
	p.(interface{ App() *slack.App }).App().Shortcut("alice", "help")
	s.shownOnce(p.Direct("alice"), "I can:")
}
