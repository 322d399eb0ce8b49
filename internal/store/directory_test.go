package store

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gatewayd/internal/chat"
)

func TestProfilesKeepWhatIsKnownUntilItExpires(t *testing.T) {
	s := open(t)
	expect := func(want Profile) {
		t.Helper()
		got, err := s.Read(t.Context()).Profile("main", want.Person)
		check(t, err)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Profile{}, "LookedUp")); diff != "" {
			t.Error(diff)
		}
	}
	for _, person := range []chat.UserID{"alice", "bob"} {
		commit(t, s, func(tx *Tx) error { return tx.SaveName("main", person, "吴\x00") })
		commit(t, s, func(tx *Tx) error { return tx.SaveDepartmentNames("main", person, []string{"Sales", "Legal"}) })
	}
	commit(t, s, func(tx *Tx) error { return tx.SaveZone("main", "alice", "Asia/Tokyo") })
	commit(t, s, func(tx *Tx) error { return tx.SaveName("main", "alice", "") })
	_, err := s.ExpireProfiles(t.Context(), s.Now().Add(-time.Hour))
	check(t, err)
	expect(Profile{Person: "alice", Name: sanitizeText("吴\x00"), Departments: []string{"Sales", "Legal"}, Zone: "Asia/Tokyo"})

	_, err = s.ExpireProfiles(t.Context(), s.Now().Add(time.Hour))
	check(t, err)
	expect(Profile{Person: "alice", Zone: "Asia/Tokyo"})
	expect(Profile{Person: "bob"})
}
