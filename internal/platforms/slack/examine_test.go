package slack

import (
	"os"
	"strings"
	"testing"

	fake "gatewayd/test/slack"
)

func (s *scene) faults() (found []string) {
	for _, f := range s.Diagnose(s.t.Context()) {
		if f.Fix != "" {
			found = append(found, f.Subject+map[bool]string{true: " (minor)"}[f.Minor]+": "+f.Fix)
		}
	}
	return found
}

func TestExamine(t *testing.T) {
	s := newScene(t)
	same(t, s.faults(), nil)
	same(t, s.app.Connections(), 0)

	s.client.config.AppToken = s.server.AddApp("other").AppToken
	s.app.RemoveScopes("chat:write", "files:write")
	same(t, s.faults(), []string{
		"app_token: take both tokens from the same app",
		`scopes: add chat:write under "OAuth & Permissions", and reinstall the app`,
		`scopes (minor): add files:write under "OAuth & Permissions", and reinstall the app`,
	})

	s.client.config.BotToken, s.client.config.AppToken = "xoxb-wrong", "xapp-wrong"
	same(t, s.faults(), []string{"bot_token: " + mendBotToken, "app_token: " + mendAppToken})

	s.server.Inject(fake.Fault{Kind: fake.ServerError})
	same(t, s.faults(), []string{"bot_token: " + mendNetwork, "app_token: " + mendNetwork})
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
		same(t, got, want)
	}
}

func TestTheManifestInTheManualHasEveryScope(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/slack.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range needs() {
		for _, scope := range n.scopes {
			if !strings.Contains(string(manual), "      - "+scope+"\n") {
				t.Errorf("the manifest lacks %s", scope)
			}
		}
	}
}
