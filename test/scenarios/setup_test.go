package scenarios

import (
	"testing"

	accounts "gatewayd/internal/platforms/feishu/registration/registrationtest"
	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func TestWhoeverScansTheCodeIsAnswered(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor, Env: map[string]string{"OPENAI_API_KEY": "given-key"}})
	server := accounts.Start(t, 600,
		accounts.Refuse("authorization_pending"), accounts.Confirm(s.App.ID, s.App.Secret, feishu.OpenID("alice"), "feishu"))
	result, err := s.Run(patience, "setup", "--output", s.ConfigFile, "--force",
		"--base-url", s.Model.URL, "--model", "test-model", "--accounts-url", server.URL, "--domain", s.Feishu.URL)
	s.must(err)
	if result.Status != 0 {
		t.Fatalf("got %+v", result)
	}
	s.doctor(0, `ok +bot main +access: people admitted by id: 1`)

	s.Env["GATEWAYD_HTTP_LISTEN"] = s.HTTPAddr
	s.must(s.Start())
	s.ask(1)
}
