package console

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/test/feishu"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// TestReports opens the Usage and Feedback pages.
func TestReports(t *testing.T) {
	node, chromium := needs.NodePackage(t, "playwright-core"), needs.Program(t, "chromium")
	r, err := rig.New(gatewayd, rig.Options{Script: script, Config: rig.Config{
		"http.token":                   token,
		"http.keys":                    []map[string]string{{"name": "finance", "token": "token-of-finance", "role": "viewer"}},
		"bots.main.feedback":           true,
		"agents.default.system_prompt": "Answer <b>briefly</b>.",
	}})
	must(t, err)
	t.Cleanup(r.Close)
	storeUsageOfACompany(t, r)
	must(t, r.Start())
	bob := r.App.Direct("bob")
	rate(t, bob, "bob", "How many days of leave do I have?", "👎")
	bob.Say("/feedback It ignores <i>this year's</i> rules")
	await(t, bob, "added that")
	must(t, r.Stop(time.Minute))
	must(t, r.Configure(rig.Config{"agents.default.system_prompt": "Answer from the handbook."}))
	must(t, r.Start())
	rate(t, r.App.Direct("erin"), "erin", "Where is the printer?", "👍")
	rate(t, r.App.Direct("王芳"), "王芳", "报销流程是什么？", "👎")
	rate(t, r.App.Direct("dave"), "dave", "Who approves travel?", "👍")

	browser := exec.CommandContext(t.Context(), node, "--test-reporter=spec", "reports.test.js")
	browser.Env = append(browser.Environ(), "CONSOLE_URL="+r.HTTPURL, "CONSOLE_TOKEN="+token, "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots)
	output, err := browser.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\nthe gateway's log ends:\n%s", err, output, r.LogTail())
	}
	t.Logf("%s", output)
}

// storeUsageOfACompany stores the usage of more people than one page of the API holds. A person's number is their cost in hundredths.
func storeUsageOfACompany(t *testing.T, r *rig.Rig) {
	const people = 1200
	departments := []string{"财务部", "Research", "Sales"}
	db, err := store.Open(t.Context(), r.Dir, store.Config{})
	must(t, err)
	must(t, db.Write(t.Context(), func(tx *store.Tx) error {
		for n := 1; n <= people; n++ {
			payer := store.Payer{Agent: "default", Bot: "main", Person: chat.UserID(fmt.Sprintf("ou_%x", n))}
			if err := tx.SaveName(payer.Bot, payer.Person, fmt.Sprintf("员工 %04d", n)); err != nil {
				return err
			}
			if err := tx.SaveDepartmentNames(payer.Bot, payer.Person, []string{departments[n%len(departments)]}); err != nil {
				return err
			}
			if err := tx.RecordUsage(payer, "main", transcript.Usage{Input: 900 * n, Cached: 300 * n, Output: 70 * n}, float64(n)/100); err != nil {
				return err
			}
		}
		return nil
	}))
	must(t, db.Close())
}

// rate asks in a new direct chat, and presses a thumb under the answer.
func rate(t *testing.T, dm *feishu.Chat, user, request, thumb string) {
	dm.Say(request)
	await(t, dm, "You said")
	_, err := dm.Click(user, dm.Messages()[1].ID, thumb)
	must(t, err)
}
