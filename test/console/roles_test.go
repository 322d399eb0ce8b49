package console

import (
	"os/exec"
	"testing"

	"gatewayd/test/needs"
	"gatewayd/test/oidc"
	"gatewayd/test/rig"
)

type member struct {
	ID   string   `json:"id"`
	Role string   `json:"role"`
	Bots []string `json:"bots,omitempty"`
}

func TestRoles(t *testing.T) {
	node, chromium := needs.NodePackage(t, "playwright-core"), needs.Program(t, "chromium")
	r, err := rig.New(gatewayd, rig.Options{Script: script})
	must(t, err)
	t.Cleanup(r.Close)
	hr, err := r.AddBot("hr")
	must(t, err)
	issuer, login := oidc.Start(t, r.HTTPURL, map[string]oidc.Account{
		"vera": {Name: "Vera Lind", Groups: []string{"finance"}}, "sam": {Name: "Sam"}, "olga": {Name: "Olga Berg"},
		"hua": {Name: "李华"}, "ada": {Name: "Ada"}, "guest": {Name: "Guest"},
	})
	login["http.members"] = []member{
		{ID: "finance", Role: "viewer"}, {ID: "sam", Role: "sender"}, {ID: "olga", Role: "operator"},
		{ID: "hua", Role: "operator", Bots: []string{"hr"}}, {ID: "ada", Role: "admin"},
	}
	must(t, r.Configure(login))
	must(t, r.Start())
	r.App.Direct("bob").Say("the printer is stuck")
	await(t, r.App.Direct("bob"), "You said")
	hr.Direct("erin").Say("my payslip is wrong")
	await(t, hr.Direct("erin"), "You said")

	browser := exec.CommandContext(t.Context(), node, "--test-reporter=spec", "roles.test.js")
	browser.Env = append(browser.Environ(), "CONSOLE_URL="+r.HTTPURL, "ISSUER="+issuer, "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots)
	output, err := browser.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\nthe gateway's log ends:\n%s", err, output, r.LogTail())
	}
	t.Logf("%s", output)
}
