package console

import (
	"strings"
	"time"

	"gatewayd/test/model"
)

// hostile would set window.harmed, if any of it ran.
const hostile = "<script>window.harmed = 1</script> <img src=x onerror=\"window.harmed = 1\"> " +
	"[click me](javascript:window.harmed=1) <javascript:window.harmed=1> and **bold** with [a safe link](https://example.com/)"

const deployLog = `02:10:04 build ok
02:11:40 migrate 0042_add_index: lock timeout on table orders after 30s
02:12:11 rolled back to v2.18.3
`

const diagnosis = "The migration `0042_add_index` waited 30 seconds for a lock on **orders** and gave up, so the deploy rolled back.\n\n" +
	"| Time | Step | Result |\n|---|---|---|\n| 02:10 | build | ok |\n| 02:11 | migrate | lock timeout |\n| 02:12 | roll back | v2.18.3 is live |\n\n" +
	"Building the index with `CREATE INDEX CONCURRENTLY` would not block writes."

// script answers by the words of the request, and otherwise repeats them.
func script(r *model.Request) model.Reply {
	var asked string
	var requests []string
	var called int
	for _, m := range r.Messages {
		switch m.Role {
		case "user":
			asked, called = m.Text, 0
			if !strings.HasPrefix(m.Text, "[About the next request]") {
				requests = append(requests, m.Text)
			}
		case "tool":
			called++
		}
	}
	switch has := func(words string) bool { return strings.Contains(asked, words) }; {
	case has("deploy") && called == 0:
		reply := model.Call("read_file", map[string]any{"path": "deploy.log"})
		reply.Text = "I'll check the deploy log."
		return reply
	case has("deploy"):
		return model.Reply{Text: diagnosis, Reasoning: "The log names one failed step."}
	case has("note") && called == 0:
		return model.Call("write_file", map[string]any{"path": "notes.md", "content": "Retry the migration after 22:00."})
	case has("note"):
		return model.Reply{Text: "Saved the note: " + r.Messages[len(r.Messages)-1].Text}
	case has("the log") && called == 0:
		return model.Call("send_file", map[string]any{"path": "deploy.log"})
	case has("missing") && len(r.Tools) > 0:
		return model.Call("read_file", map[string]any{"path": "missing.txt"})
	case has("two vendors") && called == 0:
		return model.Call("delegate", map[string]any{"tasks": []map[string]string{{"goal": "Research Acme"}, {"goal": "Research <b>Globex</b>"}}})
	case has("two vendors"):
		return model.Reply{Text: "Acme is cheaper."}
	case has("long story"):
		return model.Reply{Text: "Once upon a time" + strings.Repeat(" there was a sentence.", 5000), Pace: 100 * time.Millisecond}
	case has("remember"):
		return model.Reply{Text: "I remember: " + strings.Join(requests, " / ")}
	}
	return model.Reply{Text: "You said: " + asked}
}
