package slack_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/slack"
)

type workspace struct {
	*slack.Server
	app     *slack.App
	channel *slack.Chat
}

func newWorkspace(t *testing.T) workspace {
	s, err := slack.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	app := s.AddApp("bot")
	return workspace{s, app, s.NewGroup("ada", app)}
}

// call calls a method with arguments that alternate between name and value, and returns the response's error.
func (w workspace) call(t *testing.T, method string, arguments ...string) string {
	t.Helper()
	form := url.Values{"token": {w.app.BotToken}, "channel": {w.channel.ID}}
	for pair := range slices.Chunk(arguments, 2) {
		form.Set(pair[0], pair[1])
	}
	resp, err := http.PostForm(w.URL+"/api/"+method, form)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	var answer struct{ Error string }
	if err := json.NewDecoder(resp.Body).Decode(&answer); err != nil {
		t.Fatal(err)
	}
	return answer.Error
}

func section(text, more string) string {
	return `[{"type":"section","text":{"type":"mrkdwn","text":"` + text + `"` + more + `}}]`
}

func richText(element string) string {
	return `[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[` + element + `]}]}]`
}

func TestWhoIsNotified(t *testing.T) {
	for _, c := range []struct {
		want      string
		arguments []string
	}{
		{"channel U1 S1", []string{"text", "<!channel> <@U1|ada> <!subteam^S1>"}},
		{"", []string{"text", "&lt;!channel&gt; @here"}},
		{"here", []string{"text", "@here", "link_names", "1"}},
		{"here", []string{"blocks", section("@here", "")}},
		{"", []string{"blocks", section("@here", `,"verbatim":true`)}},
		{"here", []string{"blocks", section("hello", ""), "text", "<!here>"}},
		{"everyone", []string{"blocks", richText(`{"type":"broadcast","range":"everyone"}`)}},
		{"", []string{"blocks", richText(`{"type":"text","text":"<!channel>"}`)}},
	} {
		w := newWorkspace(t)
		if refusal := w.call(t, "chat.postMessage", c.arguments...); refusal != "" {
			t.Fatalf("%q: %s", c.arguments, refusal)
		}
		if got := strings.Join(w.channel.Messages()[0].Notified, " "); got != c.want {
			t.Errorf("%q notified %q, want %q", c.arguments, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	w := newWorkspace(t)
	question := w.channel.Say("mine")
	for _, c := range []struct {
		want, method string
		arguments    []string
	}{
		{"no_text", "chat.postMessage", nil},
		{"invalid_blocks", "chat.postMessage", []string{"blocks", section(strings.Repeat("x", 3001), "")}},
		{"invalid_blocks", "chat.postMessage", []string{"blocks", richText(`{"type":"text","text":""}`)}},
		{
			"msg_blocks_too_long", "chat.postMessage",
			[]string{"blocks", richText(`{"type":"text","text":"` + strings.Repeat("x", 14_000) + `"}`)},
		},
		{"not_in_channel", "chat.postMessage", []string{"text", "hi", "channel", w.NewGroup("bob").ID}},
		{"cant_update_message", "chat.update", []string{"text", "hi", "ts", question.ID}},
		{"not_allowed_token_type", "apps.connections.open", nil},
		{"invalid_auth", "auth.test", []string{"token", "xoxb-other"}},
	} {
		if got := w.call(t, c.method, c.arguments...); got != c.want {
			t.Errorf("%s answered %q, want %q", c.method, got, c.want)
		}
	}
}

func TestABurstInOneChannelIsLimited(t *testing.T) {
	w := newWorkspace(t)
	w.SetRateLimits(true)
	for range 50 {
		if w.call(t, "chat.postMessage", "text", "hi") == "ratelimited" {
			return
		}
	}
	t.Error("fifty posts in a row were all taken")
}
