package telegram

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"gatewayd/test/emulation"
)

// FaultKind is a way for a call to go wrong.
type FaultKind int

const (
	// ServerError answers HTTP 502 without applying the call.
	ServerError FaultKind = iota + 1
	// RateLimited answers HTTP 429 with a retry_after of one second.
	RateLimited
	// ResponseLost applies the call, then closes the connection without answering.
	ResponseLost
	// Refused answers with the fault's Status and Description without applying the call.
	Refused
	// Hang holds the call until the fault is lifted, and then applies it unless the caller has disconnected.
	Hang
	// Redeliver makes getUpdates ignore its offset, so the updates that it confirms come again.
	Redeliver
)

// Fault selects calls to break. A zero field does not narrow the selection.
type Fault struct {
	Kind     FaultKind
	Method   string // only methods that contain this, as named by [Server.Calls]
	Carrying string // only calls with a parameter that contains this
	Times    int    // only this many calls

	// The answer of a [Refused] fault. Status is 400 unless set.
	Status      int
	Description string
}

// Injection is a test's handle on an injected fault.
type Injection = emulation.Injection

// Inject makes the calls that f selects fail. It does not affect a long poll that is already open: see [Bot.DropPoll].
func (s *Server) Inject(f Fault) *Injection {
	return s.faults.Add(f, emulation.Limit{Times: f.Times})
}

func (f Fault) selects(c *call) bool {
	if !strings.Contains(c.method, f.Method) {
		return false
	}
	for _, value := range c.params {
		if strings.Contains(value, f.Carrying) {
			return true
		}
	}
	return f.Carrying == ""
}

// applyFault applies the first fault that selects c, and returns the error to respond with, if any.
// The caller holds the lock, which is released while the call hangs.
func (s *Server) applyFault(c *call) *apiError {
	fault, injection := s.faults.Hit(func(f Fault) bool { return f.selects(c) })
	c.fault = fault.Kind
	switch fault.Kind {
	case ServerError:
		return errBadGateway()
	case RateLimited:
		return tooManyRequests(1)
	case Refused:
		return &apiError{Code: cmp.Or(fault.Status, http.StatusBadRequest), Description: fault.Description}
	case Hang:
		s.mu.Unlock()
		select {
		case <-injection.Lifted():
		case <-c.Context().Done():
		}
		s.mu.Lock()
		if c.Context().Err() != nil {
			return errBadGateway()
		}
	}
	return nil
}

func errBadGateway() *apiError {
	return &apiError{Code: http.StatusBadGateway, Description: "Bad Gateway"}
}

// EnforceRateLimits refuses a bot's sends and edits beyond 30 a second, 20 a minute in
// a group, and one a second in any chat, with a burst of three more.
func (s *Server) EnforceRateLimits() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rateLimits = true
}

// write is a past send or edit.
type write struct {
	chat *Chat
	at   time.Time
}

// takeRateSlot counts a send or an edit, or returns the error for one that is over a rate limit.
func (b *Bot) takeRateSlot(chat *Chat) *apiError {
	if !b.server.rateLimits {
		return nil
	}
	b.writes = slices.DeleteFunc(b.writes, func(w write) bool { return time.Since(w.at) > time.Minute })
	count := func(in *Chat, window time.Duration) (n int) {
		for _, w := range b.writes {
			if (in == nil || w.chat == in) && time.Since(w.at) < window {
				n++
			}
		}
		return n
	}
	switch {
	case chat.kind != kindPrivate && count(chat, time.Minute) >= 20:
		return tooManyRequests(30)
	case count(nil, time.Second) >= 30, count(chat, time.Second) >= 1+3, count(chat, 10*time.Second) >= 10+3:
		return tooManyRequests(1)
	}
	b.writes = append(b.writes, write{chat, time.Now()})
	return nil
}
