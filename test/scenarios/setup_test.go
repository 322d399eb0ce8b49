package scenarios

import (
	"strings"
	"testing"

	accounts "gatewayd/internal/platforms/feishu/registration/registrationtest"
	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func TestWhoeverScansTheCodeIsAnswered(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor, Env: map[string]string{"OPENAI_API_KEY": "given-key"}})
	s.App.SetScopes("application:application:self_manage", "docx:document") // as if the code's wishes were ignored
	server := accounts.Start(t, 600,
		accounts.Refuse("authorization_pending"), accounts.Confirm(s.App.ID, s.App.Secret, feishu.OpenID("alice"), "feishu"))
	result, err := s.Run(patience, "setup", "--output", s.ConfigFile, "--force",
		"--base-url", s.Model.URL, "--model", "test-model", "--accounts-url", server.URL, "--domain", s.Feishu.URL)
	s.must(err)
	if result.Status != 0 {
		t.Fatalf("got %+v", result)
	}
	for _, finding := range []string{"im:message:send_as_bot is missing", "not asked for: docx:document"} {
		if !strings.Contains(result.Stdout, finding) {
			t.Errorf("setup does not say %q:\n%s", finding, result.Stdout)
		}
	}
	s.App.SetScopes()
	s.doctor(0, `ok +bot main +access: people admitted by id: 1`)

	s.Env["GATEWAYD_HTTP_LISTEN"] = s.HTTPAddr
	s.must(s.Start())
	s.ask(1)
}
