package gateway_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
)

// startWithAliceLetIn has the admin root let alice in. The configuration lists only bob.
func (w *world) startWithAliceLetIn() {
	w.bot.AllowUsers = []string{"bob"}
	w.bot.Admins = []string{"root"}
	w.agent.BusyMode = "queue"
	w.start()
	w.say("hi")
	w.press("root", w.cardIn("root"), "Approve")
}

// lastCardEdit returns the latest version of a card that has been overwritten.
func (w *world) lastCardEdit() (card chat.Part) {
	w.platform.mu.Lock()
	defer w.platform.mu.Unlock()
	for _, part := range w.platform.shown {
		if part.Edits != "" {
			card = part
		}
	}
	return card
}

func TestRevokeEndsThePersonsOpenWorkAndNobodyElses(t *testing.T) {
	for name, revoke := range map[string]func(*world){
		"command": func(w *world) { w.sayAs("root", "/revoke alice") },
		"card":    func(w *world) { w.press("root", w.lastCardEdit(), "Revoke") },
		"operator": func(w *world) {
			w.must(w.gateway.DecideAccess(w.t.Context(), "main", "alice", false, chat.Operator))
			synctest.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.model.script = slowly(time.Minute, echo)
				w.startWithAliceLetIn()
				for range 20 {
					w.say("direct")
				}
				w.say("/new again")
				w.sayInGroup("bob", "first")
				w.sayInGroup("alice", "second")
				w.sayInGroup("bob", "third")
				w.platform.unread()

				revoke(w)
				if shown := strings.Join(w.platform.unread(), "\n"); strings.Count(shown, "revoked your access") != 2 {
					t.Errorf("want one notice in each of the two conversations:\n%s", shown)
				}
				w.pass(time.Hour)
				w.expectSent("re [bob] first", "re [bob] third")
			})
		})
	}
}

func TestRevokedPersonsCallCannotBeApproved(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.settings.Workers = 1
		w.model.script = slowly(time.Minute, w.model.script)
		w.startWithAliceLetIn()
		w.sayInGroup("alice", "go")
		w.pass(time.Minute)
		card := w.cardIn("group")
		w.sayAs("bob", "keeps the only worker busy")

		w.sayAs("root", "/revoke alice")
		w.expectToast("carol", card, "Approve", "decided already")
		w.pass(time.Hour)
		w.expectRuns(deploy, 0)
	})
}

func TestRevokeSparesSomeoneWhomTheConfigurationAdmits(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.AllowDepartments = []string{"sales"}
		w.platform.departments = func(person chat.UserID) ([]string, error) {
			if person == "dave" {
				return []string{"sales"}, nil
			}
			return nil, nil
		}
		w.model.script = slowly(30*time.Minute, echo)
		w.startWithAliceLetIn()
		w.sayAs("bob", "listed")
		w.pass(time.Minute)
		w.sayAs("dave", "in a department")
		w.pass(20 * time.Minute)
		w.platform.unread()
		w.sayAs("root", "/revoke bob")
		w.sayAs("root", "/revoke dave")
		w.pass(time.Hour)
		w.expectSent("no longer let in…", "no longer let in…", "re listed", "re in a department")
	})
}
