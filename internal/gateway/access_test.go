package gateway_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func (w *world) sayAs(sender chat.UserID, text string) {
	w.t.Helper()
	w.post(chat.Message{Sender: chat.Person{ID: sender}, Text: text})
}

func TestStrangerIsLetInAndOutByAnAdmin(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.AllowUsers = nil
		w.bot.Admins = []string{"root"}
		w.bot.Approvers = []string{"carol"}
		w.platform.names = map[chat.UserID]string{"alice": "Alice *A*"}
		w.start()
		w.say("hi")
		w.say("/admit alice")
		card := w.cardIn("root")
		if shown := w.platform.unread(); len(shown) != 2 || !strings.Contains(card.Text, "“Alice \\*A\\*” (`alice`)") {
			t.Fatalf("want one refusal, and one card with a name: %q", shown)
		}
		w.expectToast("carol", card, "Approve", "admin")
		w.press("root", card, "Approve")
		w.press("root", card, "Approve")
		w.crash()
		w.platform.unread()
		w.say("in")
		w.sayAs("root", "/admit")
		w.expectSent("re in", "`alice`…")

		w.sayAs("root", "/revoke alice")
		w.platform.unread()
		w.say("out")
		w.say("out")
		w.expectSent("not on this bot's allow-list…") // and no admin is asked again
		w.expectAudit("admission.refused alice", "admission.admitted root alice", "admission.declined root alice", "admission.refused alice")
	})
}

func TestStrangersCannotFloodTheAdmins(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.AllowUsers = nil
		w.bot.Admins = []string{"root"}
		w.start()
		for n := range 22 {
			w.sayAs(chat.UserID(fmt.Sprint("stranger", n)), "hi")
		}
		shown := strings.Join(w.platform.unread(), "\n")
		if cards, refusals := strings.Count(shown, "Let this person in?"), strings.Count(shown, "Sorry"); cards != 20 || refusals != 22 {
			t.Errorf("%d cards and %d refusals", cards, refusals)
		}
	})
}

func TestDepartmentsAreCachedAndRefreshed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		department := "sales"
		lookups := 0
		var fault error
		w.bot.AllowUsers = nil
		w.bot.AllowDepartments = []string{"sales"}
		w.platform.departments = func(chat.UserID) ([]string, error) {
			lookups++
			return []string{"company", department}, fault
		}
		w.start()
		w.say("a")
		w.say("b")
		fault = errors.New("down")
		w.pass(10 * time.Minute)
		w.say("c") // what is known outlasts a fault
		w.expectSent("re a", "re b", "re c")
		department = "elsewhere"
		fault = nil
		w.pass(time.Minute)
		w.say("d")
		w.expectSent("allow-list…")
		if lookups != 3 {
			t.Errorf("%d look-ups", lookups)
		}
	})
}

func TestUnknownDepartmentAsksForARedeliveryAndThenRefuses(t *testing.T) {
	for want, faults := range map[string]int{"re hi": 1, "allow-list…": 2} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.bot.AllowUsers = nil
				w.bot.AllowDepartments = []string{"sales"}
				w.platform.departments = func(chat.UserID) ([]string, error) {
					faults--
					if faults >= 0 {
						return nil, errors.New("down")
					}
					return []string{"sales"}, nil
				}
				w.start()
				m := chat.Message{ID: "m", Chat: "alice", Direct: true, Sender: chat.Person{ID: "alice"}, Created: time.Now(), Text: "hi"}
				if w.platform.sink.Accept(t.Context(), m) == nil {
					t.Fatal("the message was acknowledged")
				}
				w.pass(15 * time.Second)
				w.post(m)
				w.expectSent(want)
			})
		})
	}
}
