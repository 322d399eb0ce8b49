package store

import (
	"fmt"
	"testing"
)

func TestSuspectsResumeFewAtATimeOnAllReplicas(t *testing.T) {
	s := open(t)
	for i := range 10 {
		commitMessage(t, s, fmt.Sprint("chat", i), fmt.Sprint("m", i))
	}
	claim(t, s, 10)
	expireLeases(t, s)
	second, third := anotherProcess(s), anotherProcess(s)
	claim(t, second, minSuspectsAtOnce)
	check(t, third.Conversations().WakeSuspects(t.Context()))
	claim(t, third, 0)

	expireLeases(t, s) // the second process has died too, so those that it ran are on their last attempt
	last := claim(t, third, 1)[0]
	check(t, s.Conversations().WakeSuspects(t.Context()))
	commitMessage(t, s, "new", "m")
	if fresh := claim(t, s, 1)[0]; last.Crashes != 2 || fresh.Crashes != 0 {
		t.Errorf("got %+v and %+v, want a last attempt and new work", last, fresh)
	}
}

// anotherProcess returns a store on the same database that has leases of its own.
func anotherProcess(s *Store) *Store {
	other := s.WithFaults(Faults{})
	other.engine = s.engine
	return other
}
