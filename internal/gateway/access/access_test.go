package access

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/test/bottest"
	"gatewayd/test/storetest"
)

func decide(f *bottest.Fixture, person chat.UserID, allow bool) {
	f.Write(func(tx *store.Tx) error { return Decide(tx, f.Bot, person, allow, "admin") })
}

func refuse(f *bottest.Fixture, person chat.UserID) {
	m := f.Message(chat.Message{Sender: chat.Person{ID: person}})
	f.Write(func(tx *store.Tx) error { return RefuseStranger(tx, f.Bot, m, chat.English) })
}

func TestWhoHasAccessWhere(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Config.Admins = []string{"admin"}
		f.Config.AllowUsers = []string{"listed"}
		f.Config.AllowDepartments = []string{"sales"}
		f.Config.Chats = []bots.ChatConfig{
			{ID: "board", AllowUsers: []string{"stranger"}},
			{ID: "legal", AllowDepartments: []string{"law"}},
			{ID: "closed", AllowUsers: []string{}},
		}
		f.Platform.Memberships = map[chat.UserID][]string{"seller": {"north", "sales"}, "lawyer": {"law"}}
		decide(f, "admitted", true)
		for _, person := range []chat.UserID{"declined", "listed", "seller"} {
			decide(f, person, false)
		}

		for person, want := range map[chat.UserID]string{
			"admin": "group board legal closed", chat.Operator: "group board legal closed",
			"listed": "group", "admitted": "group", "seller": "group", "lawyer": "legal", "stranger": "board", "declined": "",
		} {
			var open []string
			for _, in := range []chat.ChatID{"group", "board", "legal", "closed"} {
				allowed, err := Check(t.Context(), f.Read(), f.Bot, person, in)
				f.Must(err)
				if allowed {
					open = append(open, string(in))
				}
				if storetest.Commit(t, f.Store, func(tx *store.Tx) (bool, error) { return Recheck(tx, f.Bot, person, in) }) != allowed {
					t.Errorf("Recheck and Check differ on %s in %s", person, in)
				}
			}
			if got := strings.Join(open, " "); got != want {
				t.Errorf("%s has access in %q, want %q", person, got, want)
			}
		}
	})
}

func TestAFailingPlatformMattersOnlyIfDepartmentsDecide(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Config.AllowUsers = []string{"listed"}
		f.Config.AllowDepartments = []string{"sales"}
		f.Platform.LookupError = errors.New("down")
		if allowed, err := Check(t.Context(), f.Read(), f.Bot, "listed", "group"); !allowed || err != nil {
			t.Errorf("a listed person got %t, %v", allowed, err)
		}
		if allowed, err := Check(t.Context(), f.Read(), f.Bot, "seller", "group"); allowed || !errors.Is(err, f.Platform.LookupError) {
			t.Errorf("another got %t, %v", allowed, err)
		}
	})
}

// onlySender gives one id the role sender, and nobody any other.
type onlySender chat.UserID

func (s onlySender) MaySend(_ store.Queries, id chat.UserID, _ chat.BotID) (bool, error) {
	return id == chat.UserID(s), nil
}

func (onlySender) MayOperate(store.Queries, chat.UserID, chat.BotID) (bool, error) { return false, nil }

func TestAScheduleOfAKeyNeedsItsRoleStill(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Roles = onlySender(chat.KeyID("kept"))
		for owner, want := range map[chat.UserID]bool{chat.KeyID("kept"): true, chat.KeyID("gone"): false, chat.MemberID("gone"): false, chat.Operator: true} {
			if got, err := CheckOwner(t.Context(), f.Read(), f.Bot, owner, "group"); got != want || err != nil {
				t.Errorf("%s got %t, %v", owner, got, err)
			}
		}
	})
}

func TestAStrangerIsToldOnceADayAndAdminsAreAskedUntilOneSaysNo(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		for n := range maxAdminsAsked + 1 {
			f.Config.Admins = append(f.Config.Admins, fmt.Sprint("admin", n))
		}
		expect := func(when string, wantTexts, wantCards int) {
			t.Helper()
			sent := f.Sent()
			cards := 0
			for _, reply := range sent {
				if reply.Card != nil {
					cards++
				}
			}
			if cards != wantCards || len(sent)-cards != wantTexts {
				t.Errorf("%s: sent %d texts and %d cards, want %d and %d", when, len(sent)-cards, cards, wantTexts, wantCards)
			}
		}
		refuse(f, "eve")
		expect("at first", 1, maxAdminsAsked)
		refuse(f, "eve")
		expect("on the same day", 0, 0)
		decide(f, "eve", false)
		expect("when an admin says no", 0, maxAdminsAsked)
		decide(f, "eve", false)
		expect("when another says no too", 0, 0)

		f.Write(func(tx *store.Tx) error {
			record, err := tx.LockAccessRecord(f.Name, "eve")
			if err != nil {
				return err
			}
			record.RefusalSentAt = time.Now().Add(-refusalInterval)
			return tx.SaveAccessRecord(record)
		})
		refuse(f, "eve")
		expect("a day later", 1, 0)
	})
}

func TestADepartureEndsWorkEvenIfTheConfigurationAdmitsEveryone(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		c := f.BeginTurn(chat.Message{Chat: "group"})
		f.Accept(chat.Message{Chat: "group"})
		bobs := f.Accept(chat.Message{Chat: "group", Sender: chat.Person{ID: "bob"}})
		for _, person := range []chat.UserID{"alice", "alice", "unknown"} {
			f.Write(func(tx *store.Tx) error { return Depart(tx, f.Bot, person) })
		}
		stopping, err := f.Read().Stopping(c.ID)
		f.Must(err)
		waiting, err := f.Read().Items(c.ID, store.Waiting)
		f.Must(err)
		if !stopping || len(waiting) != 1 || waiting[0].ID != bobs.ID {
			t.Errorf("stopping is %t, and %+v wait", stopping, waiting)
		}
		if _, err := f.Read().AccessRecord(f.Name, "unknown"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("looking for a record of someone who never wrote gave %v", err)
		}
	})
}
