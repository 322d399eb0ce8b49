package hooks

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"testing"

	"gatewayd/internal/chat"
)

func parse(format, gitHubEvent, body string) (event, error) {
	payload, err := readPayload([]byte(body))
	if err != nil {
		return event{}, err
	}
	header := http.Header{}
	header.Set("X-GitHub-Event", gitHubEvent)
	return parseEvent(format, source{hook: "ops", header: header, payload: payload, language: chat.English})
}

func TestEventsAreReadable(t *testing.T) {
	for name, c := range map[string]struct{ format, gitHubEvent, body, want string }{
		"alerts": {"alertmanager", "", `{"commonLabels":{"alertname":"Slow","severity":"page"},"truncatedAlerts":4,
			"commonAnnotations":{"runbook":"https://wiki.example/a(b)","summary":"Too slow"},"alerts":[
			{"status":"resolved","labels":{"alertname":"Slow","severity":"page","instance":"a"}},
			{"status":"firing","labels":{"alertname":"Slow","instance":"b"},"annotations":{"description":"9 s"},"generatorURL":"http://p.example/g"}]}`,
			"**Firing** (1) · **Slow** · severity=page\n\nToo slow\n\nrunbook: [https\\://wiki.example/a(b)](https://wiki.example/a%28b%29)\n\n" +
				"- instance=b · 9 s · [source](http://p.example/g)\n\n" +
				"**Resolved** (1) · **Slow** · severity=page\n\nToo slow\n\nrunbook: [https\\://wiki.example/a(b)](https://wiki.example/a%28b%29)\n\n" +
				"- instance=a\n\n… and 4 more"},
		"gitlab push": {"gitlab", "", `{"object_kind":"push","ref":"refs/heads/main","user_name":"Li","project":{"path_with_namespace":"a/b"},
			"total_commits_count":3,"commits":[{"id":"0123456789ab","message":"Fix it\n\nLong story","url":"https://g.example/c"}]}`,
			"**a/b** · push · main · Li\n\n- [01234567](https://g.example/c) Fix it\n\n… and 2 more"},
		"gitlab pipeline": {"gitlab", "", `{"object_kind":"pipeline","object_attributes":{"id":31,"iid":3,"ref":"main","status":"failed"},
			"project":{"name":"b","web_url":"https://g.example/b"},"commit":{"message":"Fix it"},
			"builds":[{"name":"lint","status":"success"},{"name":"test","status":"failed"}]}`,
			"**b** · pipeline failed · main\n\n[\\#31 Fix it](https://g.example/b/-/pipelines/31)\n\nFailed jobs: test"},
		"gitlab job, whose commit has a number for an id": {"gitlab", "",
			`{"object_kind":"build","commit":{"id":2366},"build_name":"test","build_status":"failed","project_name":"b"}`,
			"**b** · job failed\n\ntest"},
		"gitlab comment": {"gitlab", "", `{"object_kind":"note","object_attributes":{"note":"Why *this*?"},"merge_request":{"iid":7,"title":"Cache"}}`,
			"comment\n\n!7 Cache\n\nWhy \\*this\\*?"},
		"github merge": {"github", "pull_request", `{"action":"closed","repository":{"full_name":"a/b"},"sender":{"login":"li"},
			"pull_request":{"number":7,"title":"Cache","merged":true,"html_url":"https://h.example/7"}}`,
			"**a/b** · pull request merged · li\n\n[\\#7 Cache](https://h.example/7)"},
		"github alert": {"github", "dependabot_alert", `{"action":"created","alert":{"number":2,"security_advisory":{"summary":"Leak in logs"}}}`,
			"dependabot alert created\n\n\\#2 Leak in logs"},
		"github run": {"github", "workflow_run",
			`{"action":"completed","workflow_run":{"name":"CI","conclusion":"failure","head_branch":"main","html_url":"javascript:alert(1)"}}`,
			"workflow run failure · main\n\nCI"},
		"json": {"json", "", "\ufeff" + `{"version":12345678901234567890,"title":"Deployed","hosts":[{"ok":true}],"none":null,"text":"a\r\n# b"}`,
			"**Deployed**\n\na  \n\\# b\n\n- version: 12345678901234567890\n- hosts.0.ok: true"},
		"json string": {"json", "", `"[a](https://e.example)"`, "**ops**\n\n\\[a\\](https\\://e.example)"},
	} {
		t.Run(name, func(t *testing.T) {
			e, err := parse(c.format, c.gitHubEvent, c.body)
			if err != nil || e.text != c.want {
				t.Errorf("got %q, %v\nwant %q", e.text, err, c.want)
			}
		})
	}
}

func TestLargePayloadsMakeShortMessages(t *testing.T) {
	alerts := `{"alerts":[` + strings.Repeat(`{"labels":{"alertname":"Down"}},`, 9999) + `{}]}`
	for format, want := range map[string]string{"alertmanager": "and 9990 more", "json": "and 9969 more"} {
		e, err := parse(format, "", alerts)
		if err != nil || len(e.text) > 2000 || !strings.Contains(e.text, want) {
			t.Errorf("%s: got %.2000q, %v", format, e.text, err)
		}
	}
}

func TestClusterMembersSendTheSameContent(t *testing.T) {
	first, _ := parse("alertmanager", "", `{"externalURL":"http://one.example","alerts":[{"status":"firing"}]}`)
	second, _ := parse("alertmanager", "", `{"externalURL":"http://two.example","alerts":[{"status":"firing"}]}`)
	if len(first.content) == 0 || !bytes.Equal(first.content, second.content) {
		t.Errorf("%s differs from %s", first.content, second.content)
	}
}

func TestPayloadsOfAnotherFormatAreRefused(t *testing.T) {
	for format, body := range map[string]string{"json": `{"a":1} more`, "alertmanager": `{"text":"hello"}`, "gitlab": `[]`, "github": `payload=%zz`} {
		if _, err := parse(format, "push", body); !errors.Is(err, ErrBadPayload) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
