package slack

import (
	"os"
	"strings"
	"testing"

	fake "gatewayd/test/slack"
)

func (s *fixture) fixes() (found []string) {
	for _, f := range s.Diagnose(s.t.Context()) {
		if f.Fix != "" {
			found = append(found, f.Subject+map[bool]string{true: " (minor)"}[f.Minor]+": "+f.Fix)
		}
	}
	return found
}

func TestDiagnose(t *testing.T) {
	s := newFixture(t)
	assertEqual(t, s.fixes(), nil)
	assertEqual(t, s.app.Connections(), 0)

	s.client.config.AppToken = s.server.AddApp("other").AppToken
	s.app.RemoveScopes("chat:write", "files:write")
	assertEqual(t, s.fixes(), []string{
		"app_token: take both tokens from the same app",
		`scopes: add chat:write under "OAuth & Permissions", and reinstall the app`,
		`scopes (minor): add files:write under "OAuth & Permissions", and reinstall the app`,
	})

	s.client.config.BotToken, s.client.config.AppToken = "xoxb-wrong", "xapp-wrong"
	assertEqual(t, s.fixes(), []string{"bot_token: " + botTokenFix, "app_token: " + appTokenFix})

	s.server.Inject(fake.Fault{Kind: fake.ServerError})
	assertEqual(t, s.fixes(), []string{"bot_token: " + networkFix, "app_token: " + networkFix})
}

func TestValidate(t *testing.T) {
	for want, c := range map[string]Config{
		"":                                    {BotToken: "xoxb-1", AppToken: "xapp-1"},
		"bot_token and app_token are swapped": {BotToken: "xapp-1", AppToken: "xoxb-1"},
		"not a bot token, which starts with xoxb-":        {BotToken: "xoxp-1", AppToken: "xapp-1"},
		"not an app-level token, which starts with xapp-": {BotToken: "xoxb-1", AppToken: "xoxb-1"},
	} {
		var got string
		c.Validate(func(_, cause, _ string) { got += cause })
		assertEqual(t, got, want)
	}
}

func TestIdentityIsTheBotToken(t *testing.T) {
	key, id := Config{BotToken: "xoxb-1", AppToken: "xapp-1"}.Identity()
	assertEqual(t, []string{key, id}, []string{"bot_token", "xoxb-1"})
}

func TestTheManifestInTheManualHasEveryScope(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/slack.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range capabilities() {
		for _, scope := range n.scopes {
			if !strings.Contains(string(manual), "      - "+scope+"\n") {
				t.Errorf("the manifest lacks %s", scope)
			}
		}
	}
}
