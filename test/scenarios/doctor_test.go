package scenarios

import (
	"regexp"
	"strings"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// passesDoctor is helpful, and calls the tool that doctor offers.
func passesDoctor(r *model.Request) model.Reply {
	if strings.Contains(r.Text("user"), "look_up_order") && r.Text("tool") == "" {
		return model.Call("look_up_order", map[string]any{"order": "A17"})
	}
	return helpful(r)
}

// doctor runs the command, expects its status and a match for each pattern, and returns all that it said.
func (s *scene) doctor(status int, patterns ...string) string {
	s.t.Helper()
	result, err := s.Run(2*patience, "doctor", "--config", s.ConfigFile)
	s.must(err)
	for _, pattern := range patterns {
		if result.Status != status || !regexp.MustCompile(pattern).MatchString(result.Stdout) {
			s.t.Fatalf("want status %d and %s, got status %d and:\n%s%s", status, pattern, result.Status, result.Stdout, result.Stderr)
		}
	}
	s.t.Log("\n" + result.Stdout)
	return result.Stdout + result.Stderr
}

func TestDoctorBesideARunningDaemon(t *testing.T) {
	s := start(t, rig.Options{Script: passesDoctor})
	s.ask(1)
	s.doctor(0, `ok +bot main`, `ok +model main +tool calling`, `ok +store .*opens and answers`)
	s.ask(2)
	s.answeredOnce(s.dm, 1)
}

func TestDoctorReportsEveryFault(t *testing.T) {
	s := prepare(t, rig.Options{Script: always(model.Reply{Status: 401}), Config: rig.Config{
		"bots.main.allow_users": nil, "bots.main.app_secret": "hush-wrong-secret", "models.main.api_keys": []string{"hush-wrong-key"},
	}})
	said := s.doctor(1, `warn +bot main +access: nobody`, `FAIL +model main .*→ check api_keys`, `ok +store`)
	if strings.Contains(said, "hush") {
		t.Errorf("a secret is shown:\n%s", said)
	}
}
