package people

import (
	"sync"
	"time"

	"gatewayd/internal/chat"
)

// A retrySchedule says when each person's look-up may be repeated.
// Its zero value is empty, and it is safe for concurrent use.
type retrySchedule struct {
	mu   sync.Mutex
	next map[chat.UserID]time.Time
}

// add makes a person's look-up due after [lookupRetryPause].
func (s *retrySchedule) add(person chat.UserID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = map[chat.UserID]time.Time{}
	}
	makeRoom(s.next)
	s.next[person] = time.Now().Add(lookupRetryPause)
}

func (s *retrySchedule) remove(person chat.UserID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.next, person)
}

func (s *retrySchedule) isDue(person chat.UserID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, found := s.next[person]
	return found && !time.Now().Before(next)
}
