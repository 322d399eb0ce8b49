package wecom

import "gatewayd/test/emulation"

// FaultKind is a way for a command to go wrong.
type FaultKind int

// The kinds of fault.
const (
	Refuse     FaultKind = iota // the command gets the fault's Code, and has no effect
	Ignore                      // the command has no effect and no answer
	LoseAnswer                  // the command takes effect, and has no answer
	LoseSocket                  // the command takes effect, and the socket closes before its answer
	AnswerLate                  // the command takes effect, and its answer comes when the fault is lifted
	Freeze                      // no socket opens and no command is answered until the fault is lifted
)

// Fault breaks commands.
type Fault struct {
	Kind FaultKind
	Code int
	// Cmd is the command to break. If it is empty, the fault breaks the replies and pushes that post a finished text.
	Cmd string
	// Times, if set, is how many commands the fault breaks.
	Times int
}

// Inject adds a fault.
func (s *Server) Inject(f Fault) *emulation.Injection {
	return s.faults.Add(f, emulation.Limit{Times: f.Times})
}

func (f Fault) breaks(c command) bool {
	switch {
	case f.Kind == Freeze:
		return false
	case f.Cmd != "":
		return f.Cmd == c.Cmd
	}
	return c.Body.Type == "markdown" || c.Body.Stream.Finish
}

// awaitThaw blocks while the emulator is frozen.
func (s *Server) awaitThaw() {
	if _, frozen := s.faults.Hit(func(f Fault) bool { return f.Kind == Freeze }); frozen != nil {
		s.awaitLift(frozen)
	}
}

func (s *Server) awaitLift(injection *emulation.Injection) {
	select {
	case <-injection.Lifted():
	case <-s.closed:
	}
}
