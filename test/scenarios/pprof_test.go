package scenarios

import (
	"net/http"
	"testing"

	"gatewayd/test/rig"
)

// getWith fetches a path with a bearer token, expects a status, and returns the body.
func (s *scene) getWith(token, path string, status int) string {
	s.t.Helper()
	resp, err := s.Get(path, "Authorization: Bearer "+token)
	s.must(err)
	if resp.Status != status {
		s.t.Fatalf("GET %s answered %d, want %d: %.200s", path, resp.Status, status, resp.Body)
	}
	return resp.Body
}

func TestProfilesAreOffUnlessAskedForAndNeedTheToken(t *testing.T) {
	s := start(t, withToken(rig.Options{}))
	s.getWith(operatorToken, "/debug/pprof/heap", http.StatusNotFound)
	s.must(s.Configure(rig.Config{"http.pprof": true}))
	s.restart()
	for _, profile := range []string{"", "heap", "profile?seconds=1", "trace?seconds=0.1"} {
		s.awaitStatus("/debug/pprof/"+profile, http.StatusUnauthorized)
		if s.getWith(operatorToken, "/debug/pprof/"+profile, http.StatusOK) == "" {
			t.Errorf("the profile %q is empty", profile)
		}
	}
}
