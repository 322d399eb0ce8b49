package gateway_test

import (
	"strings"
	"testing"

	"gatewayd/internal/chat"
)

func TestMistypedCommandNamesTheNearest(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.SystemPrompt = "On /news, list the headlines."
		w.start()
		for typed, meant := range map[string]string{
			"/claer": "/clear", "／NWE": "/new", "/hlep": "/help", "/help?": "/help", "/hist": "/history", "/stpo": "/stop",
			"/schedule": "/schedules", "/aprove abc": "/approve", "/modle fast": "/model", "/conection": "/connections",
		} {
			w.say(typed)
			w.expectSent("Did you mean `" + meant + "`?…")
		}
		if w.model.calls() > 0 || w.metric("gatewayd_events_total", "not_a_command") != 10 {
			t.Errorf("the model was asked %d times", w.model.calls())
		}
		for _, text := range []string{
			"/tmp", "/usr", "/dev", "/home", "/etc/hosts", "/new/", "/", "/weather", "/news", "/claer is my usual typo", "/stats today", "claer",
		} {
			w.say(text)
			w.expectSent("re " + text)
		}
	})
}

func TestPlainYesGetsAHintWhereverTheCardIsShown(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.start()
		w.say("ship it")
		w.platform.unread()
		id := approvalID(w.cardIn("carol"))
		for _, word := range []string{"Yes!", "no", "同意"} {
			w.sayAs("carol", word)
			w.expectSent("`/approve " + id + "`…")
		}
		w.expectRuns(deploy, 0)
		w.sayAs("carol", "/approve")
		w.expectRuns(deploy, 1)
		w.platform.unread()
		w.model.script = echo
		w.sayAs("carol", "yes")
		w.expectSent("re yes")
	})
}

func TestLanguageFollowsThePersonThroughRestartsAndChats(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		earlier := w.say("hello")
		w.say("你好")
		w.say("ok")
		w.platform.unread()
		w.say("/claer")
		w.expectSent("你是想用 `/clear`…")
		w.crash()
		w.post(earlier) // as a backfill does
		w.say("/whoami")
		w.expectSent("你的 ID…")

		w.sayInGroup("bob", "good morning")
		w.platform.unread()
		w.sayInGroup("alice", "/whoami")
		w.sayInGroup("bob", "/whoami")
		w.expectSent("你的 ID…", "Your id…")
		if toast, err := w.platform.sink.Press(t.Context(), chat.Press{Action: "gone", Person: chat.Person{ID: "alice"}}); !strings.Contains(toast, "已失效") {
			t.Errorf("the toast is %q, %v", toast, err)
		}
	})
}

func TestCardsAreInTheLanguageOfWhoeverGetsThem(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.AllowUsers = nil
		w.bot.Admins = []string{"carol", "silent"}
		w.start()
		w.sayAs("carol", "good morning")
		w.say("你好")
		w.crash()
		for admin, title := range map[string]string{"carol": "Let this person in?", "silent": "是否允许此人使用？"} {
			if card := w.cardIn(admin); !strings.Contains(card.Text, title) {
				t.Errorf("%s got %q", admin, card.Text)
			}
		}
		w.press("carol", w.cardIn("carol"), "Approve")
		if shown := strings.Join(w.platform.unread(), "\n"); !strings.Contains(shown, "你已获得使用权限") {
			t.Errorf("the bot sent %q", shown)
		}
	})
}

func TestGroupContextHasEveryoneInAnAllowedDepartment(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.AllowUsers = nil
		w.bot.AllowDepartments = []string{"sales"}
		w.bot.GroupContext = 10
		w.platform.departments = func(person chat.UserID) ([]string, error) {
			if person == "mallory" {
				return []string{"elsewhere"}, nil
			}
			return []string{"sales"}, nil
		}
		w.start()
		w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "bob"}, Text: "the launch is on Friday"})
		w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "mallory"}, Text: "it is cancelled"})
		w.sayInGroup("alice", "when?")
		if prompt := w.model.prompt(); !strings.Contains(prompt, "on Friday") || strings.Contains(prompt, "cancelled") {
			t.Errorf("the model read %q", prompt)
		}
	})
}

func TestApproversCopyOfACardIsInTheirLanguage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addDeployTool()
		w.start()
		w.sayAs("carol", "/帮助")
		w.say("ship it")
		if own, copied := w.cardIn("alice").Text, w.cardIn("carol").Text; !strings.Contains(own, "Approve this") || !strings.Contains(copied, "是否批准") {
			t.Errorf("the cards are %q and %q", own, copied)
		}
	})
}
