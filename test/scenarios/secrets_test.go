package scenarios

import (
	"strings"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

func TestKnownSecretIsRedactedEverywhere(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, streaming bool) {
		const secret = "sk-planted-0123456789"
		s := start(t, rig.Options{
			Streaming: streaming, Config: rig.Config{"models.main.api_keys": []string{secret}, "log.level": "debug"},
			Script: func(r *model.Request) model.Reply {
				reply := obedient(r)
				reply.Text += "\nI know " + secret
				return reply
			},
		})
		s.must(s.WriteFile("found.txt", "key="+secret))
		s.order(s.dm, "alice", "read_file", `{"path": "found.txt"} `+secret).result("key=[redacted]", "I know [redacted]")
		s.ask(1)
		for place, text := range map[string]string{"the chat": botText(s.dm.Messages()), "the log": s.Log(), "the transcript": s.promptFor(1)} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds the secret", place)
			}
		}
	})
}

func TestOrdinarySettingsAreNotRedacted(t *testing.T) {
	s := start(t, rig.Options{Script: obedient, Config: rig.Config{
		"mcp_servers.db.command": []string{"false"},
		"mcp_servers.db.env":     []string{"NODE_ENV=production", "DB_NAME=customers", "DB_PASSWORD=swordfish"},
		"shell.env":              []string{"TZ=Asia/Shanghai", "DB=postgres://app:in-the-url@db/customers"},
	}})
	s.must(s.WriteFile("customers.txt", "production in Asia/Shanghai takes swordfish or in-the-url"))
	s.order(s.dm, "alice", "read_file", `{"path": "customers.txt"}`).result("production in Asia/Shanghai takes [redacted] or [redacted]")
}
