package slack

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	fake "gatewayd/test/slack"
)

func TestAFileThatCannotBeSent(t *testing.T) {
	s := connected(t)
	assertEqual(t, s.sendError(chat.Part{To: addressOf(s.direct), File: &chat.Upload{Name: "empty", Content: strings.NewReader("")}}).Reason, chat.Rejected)
	part := chat.Part{To: addressOf(s.direct), File: &chat.Upload{Name: "a", Content: strings.NewReader("x")}}
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost, Route: "files.getUploadURLExternal", Times: 1})
	assertEqual(t, s.sendError(part).Reason, chat.Unavailable)
	s.app.RemoveScopes("files:write")
	assertEqual(t, s.sendError(part).Reason, chat.Rejected)
	assertEqual(t, s.Problems(), nil)
}

func TestDownloadsSendTheTokenOnlyToSlack(t *testing.T) {
	s := connected(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer elsewhere.Close()
	for address, want := range map[string]string{
		elsewhere.URL:                       "not one of Slack's file hosts",
		s.server.URL + "/files-pri/unknown": "sign in",
	} {
		s.direct.Post(fake.Draft{File: &fake.File{Name: "a", Data: []byte("x"), URL: address}})
		err := s.Download(t.Context(), receiveFrom(t, s.messages).Attachments[0], io.Discard, 100)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrustedHosts(t *testing.T) {
	for address, want := range map[string]bool{
		"https://files.slack.com/files-pri/a": true,
		"http://files.slack.com/a":            false,
		"https://files.slack.com:8443/a":      false,
		"https://files.slack.com.example/a":   false,
		"https://files.slack.com@a.example/a": false,
	} {
		u, _ := url.Parse(address)
		assertEqual(t, Config{Domain: "slack"}.trustsHost(u), want)
	}
}
