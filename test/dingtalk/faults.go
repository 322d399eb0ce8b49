package dingtalk

import (
	"net/http"
	"slices"

	"gatewayd/test/emulation"
)

// FaultKind is a way for a call to go wrong.
type FaultKind int

// The kinds of fault.
const (
	ServerError  FaultKind = iota // the call has no effect, and gets a 500
	RateLimited                   // the call is refused as over the app's rate
	Refused                       // the call is refused with the fault's Status and Code
	ResponseLost                  // the call takes effect, but its socket is closed in place of an answer
	Hang                          // the call has no effect, and gets no answer until the fault is lifted
)

// Fault describes calls to break.
type Fault struct {
	Kind  FaultKind
	Paths []string // none for all
	Times int      // zero for no limit
	// Status and Code are those of a refusal. A numeric code comes as the older API sends it.
	Status int
	Code   string
}

// Inject breaks calls until the fault is lifted or used up.
func (s *Server) Inject(f Fault) *emulation.Injection {
	return s.faults.Add(f, emulation.Limit{Times: f.Times})
}

// applyFault breaks a call if a fault matches it. answered means that the call must go no further.
func (s *Server) applyFault(r route, w http.ResponseWriter, req *http.Request) (loseResponse, answered bool) {
	fault, injection := s.faults.Hit(func(f Fault) bool { return len(f.Paths) == 0 || slices.Contains(f.Paths, r.path) })
	if injection == nil {
		return false, false
	}
	switch fault.Kind {
	case ResponseLost:
		return true, false
	case ServerError:
		(&refusal{status: http.StatusInternalServerError, code: "system.error"}).write(w)
	case RateLimited:
		r.pick(http.StatusForbidden, "Forbidden.AccessDenied.QpsLimitForApi", "90018").write(w)
	case Refused:
		(&refusal{status: fault.Status, code: fault.Code}).write(w)
	case Hang:
		select {
		case <-injection.Lifted():
		case <-req.Context().Done():
		case <-s.closed:
		}
		panic(http.ErrAbortHandler)
	}
	return false, true
}
