package dingtalk

import (
	"strings"
	"testing"

	fake "gatewayd/test/dingtalk"
)

func TestDiagnoseNamesEachMissingPermission(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Streaming, o.Departments = true, true })
	fixes := func() (text string) {
		for _, f := range s.Diagnose(t.Context()) {
			text += f.Fix
		}
		return text
	}
	assertEqual(t, fixes(), "")
	for _, scope := range []string{fake.ScopeSend, fake.ScopeCards, fake.ScopeStreaming, fake.ScopeDepartments} {
		s.server.Configure(func(c *fake.Settings) { c.MissingScopes = []string{scope} })
		assertEqual(t, fixes(), "grant "+scope+` on the app's "Permissions" page`)
	}
	s.server.Configure(func(c *fake.Settings) { *c = fake.Settings{QuotaSpent: true} })
	assertEqual(t, strings.HasPrefix(fixes(), quotaFix), true)
	s.server.Configure(func(c *fake.Settings) { *c = fake.Settings{} })
	s.server.Inject(fake.Fault{Kind: fake.Refused, Paths: []string{fake.PathSendGroup}, Status: 400, Code: "template.stopped"})
	assertEqual(t, fixes(), robotFix)
	open, _ := s.server.Sockets()
	assertEqual(t, open, 0)
}
