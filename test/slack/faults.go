package slack

import (
	"strings"
	"time"

	"gatewayd/test/emulation"
)

// FaultKind is a way for an API call to go wrong.
type FaultKind int

const (
	// ServerError answers HTTP 500 without applying the call.
	ServerError FaultKind = iota + 1
	// RateLimited answers HTTP 429 with a Retry-After of one second.
	RateLimited
	// ResponseLost applies the call, then closes the connection without answering.
	ResponseLost
	// Hang neither applies nor answers the call, until the caller gives up or the fault is lifted.
	Hang
	// Refused answers with the fault's Error without applying the call.
	Refused
)

// Fault selects API calls to break. A zero field does not narrow the selection.
type Fault struct {
	Kind     FaultKind
	Route    string        // only methods that contain this, as named by [Server.Calls]
	Carrying string        // only calls with an argument that contains this
	Times    int           // only this many calls
	For      time.Duration // only for this long after the first call it breaks
	Error    string        // the answer of a [Refused] fault, such as "invalid_blocks"
}

// Injection is a test's handle on an injected fault.
type Injection = emulation.Injection

// Inject makes the calls that f selects fail.
func (s *Server) Inject(f Fault) *Injection {
	return s.faults.Add(f, emulation.Limit{Times: f.Times, For: f.For})
}

// faultFor counts a call, and returns the fault that breaks it, or a zero fault.
func (s *Server) faultFor(c *call) (Fault, *Injection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[c.method]++
	return s.faults.Hit(func(f Fault) bool { return strings.Contains(c.method, f.Route) && c.carries(f.Carrying) })
}

func (c *call) carries(text string) bool {
	for name := range c.Values {
		if strings.Contains(c.Get(name), text) {
			return true
		}
	}
	return text == ""
}
