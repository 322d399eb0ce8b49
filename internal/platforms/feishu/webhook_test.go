package feishu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"

	emulator "gatewayd/test/feishu"
)

const (
	hookKey   = "encrypt-key"
	hookToken = "verification-token"
)

func byWebhook(o *Options) {
	o.Config.Mode, o.Config.EncryptKey, o.Config.VerificationToken = modeWebhook, hookKey, hookToken
}

func startWebhook(t *testing.T) (*setup, emulator.Webhook) {
	t.Parallel()
	s := newSetup(t, byWebhook)
	server := httptest.NewServer(s.Adapter)
	t.Cleanup(server.Close)
	hook := emulator.Webhook{URL: server.URL, EncryptKey: hookKey, VerificationToken: hookToken}
	s.app.UseWebhook(hook)
	s.connect()
	s.waitUntil("the bot is ready", func() bool { return len(s.Problems()) == 0 && s.sink.resumed.Load() == 1 })
	return s, hook
}

// encrypted encrypts with the SDK, so that the adapter's decryption is checked against independent code.
func encrypted(key, plaintext string) []byte {
	ciphertext, err := larkcore.EncryptedEventMsg(context.Background(), plaintext, key)
	if err != nil {
		panic(err)
	}
	return []byte(encode(map[string]string{"encrypt": ciphertext}))
}

func signed(key string, stamp any, body []byte) http.Header {
	h := http.Header{}
	h.Set(larkevent.EventRequestTimestamp, fmt.Sprint(stamp))
	h.Set(larkevent.EventRequestNonce, "nonce")
	h.Set(larkevent.EventSignature, larkevent.Signature(fmt.Sprint(stamp), "nonce", key, string(body)))
	return h
}

func hookEvent(eventType, token, appID string) string {
	return fmt.Sprintf(`{"schema":"2.0","header":{"event_type":%q,"token":%q,"app_id":%q,"create_time":"%d"},"event":{"message_id":"om_1"}}`,
		eventType, token, appID, time.Now().UnixMicro())
}

func (s *setup) postHook(header http.Header, body []byte) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
	w := httptest.NewRecorder()
	req.Header = header
	s.ServeHTTP(w, req)
	return w
}

func TestWebhookTakesChallengesMessagesAndClicks(t *testing.T) {
	s, hook := startWebhook(t)
	if err := hook.Challenge(); err != nil {
		t.Error(err)
	}
	long := strings.Repeat("<", 150_000)
	s.dm.Say(long)
	if s.nextMessage().Text != long {
		t.Error("the longest message did not arrive whole")
	}
	s.overwrite("ask", "", approval())
	if toast, err := s.dm.Click("alice", botMessages(s.dm)[0].ID, "Approve"); err != nil || toast != "Noted" {
		t.Errorf("a click: %q, %v", toast, err)
	}
	if dials := s.platform.Calls()["POST /callback/ws/endpoint"]; dials > 0 {
		t.Errorf("%d dials", dials)
	}
}

func TestWebhookRefusesAllForgeriesAlike(t *testing.T) {
	s, _ := startWebhook(t)
	now := time.Now()
	event := hookEvent(eventRecall, hookToken, s.app.ID)
	good := encrypted(hookKey, event)
	type request struct {
		header http.Header
		body   []byte
	}
	at := func(when time.Time, body []byte) request { return request{signed(hookKey, when.Unix(), body), body} }
	for name, r := range map[string]request{
		"unsigned":              {http.Header{}, good},
		"signed by another key": {signed("other", now.Unix(), good), good},
		"altered":               {signed(hookKey, now.Unix(), good), encrypted(hookKey, event+" ")},
		"in clear":              at(now, []byte(event)),
		"sealed by another key": at(now, encrypted("other", event)),
		"wrong token":           at(now, encrypted(hookKey, hookEvent(eventRecall, "", s.app.ID))),
		"wrong app":             at(now, encrypted(hookKey, hookEvent(eventRecall, hookToken, "cli_other"))),
		"too old":               at(now.Add(-9*time.Hour), good),
		"from the future":       at(now.Add(time.Hour), good),
		"an old click":          at(now.Add(-time.Hour), encrypted(hookKey, hookEvent(callbackPress, hookToken, s.app.ID))),
		"challenge in clear":    {http.Header{}, []byte(`{"type":"url_verification","challenge":"c","token":"` + hookToken + `"}`)},
		"challenge, bad token":  {http.Header{}, encrypted(hookKey, `{"type":"url_verification","challenge":"c"}`)},
	} {
		if w := s.postHook(r.header, r.body); w.Code != http.StatusUnauthorized || w.Body.String() != "Unauthorized\n" {
			t.Errorf("%s: %d %q", name, w.Code, w.Body)
		}
	}
	if w := s.postHook(http.Header{}, make([]byte, maxWebhookBytes+1)); w.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("an oversized body: %d", w.Code)
	}
	if warnings := s.logs.FilterMessageSnippet("refused a webhook").Len(); len(s.sink.recalls)+len(s.sink.malformed) > 0 || warnings != 1 {
		t.Errorf("%d reached the gateway; %d warnings", len(s.sink.recalls)+len(s.sink.malformed), warnings)
	}
}

func TestWebhookAcceptsRetriesAndActsOnARequestOnce(t *testing.T) {
	s, _ := startWebhook(t)
	body := encrypted(hookKey, hookEvent(eventRecall, hookToken, s.app.ID))
	for _, stamp := range []any{time.Now().Add(-(7*time.Hour + 6*time.Minute)).Unix(), time.Now().UnixMilli(), "not a number"} {
		var codes []int
		for _, broken := range []bool{true, false, false} {
			s.sink.broken.Store(broken)
			codes = append(codes, s.postHook(signed(hookKey, stamp, body), body).Code)
		}
		if fmt.Sprint(codes) != "[503 200 200]" || len(s.sink.recalls) != 1 {
			t.Fatalf("timestamp %v: answered %v, acted %d times", stamp, codes, len(s.sink.recalls))
		}
		<-s.sink.recalls
	}
}

func TestWebhookIsClosedUnlessReceiving(t *testing.T) {
	s, _ := startWebhook(t)
	s.StopReceiving(t.Context())
	for want, s := range map[int]*setup{http.StatusServiceUnavailable: s, http.StatusNotFound: newSetup(t)} {
		if w := s.postHook(http.Header{}, nil); w.Code != want || !s.hasProblem(notConnected) {
			t.Errorf("got %d, want %d; problems: %q", w.Code, want, s.Problems())
		}
	}
}

func TestWebhookModeNeedsAnEncryptKey(t *testing.T) {
	for config, want := range map[Config]string{
		{Mode: modeWebhook, VerificationToken: hookToken}: "encrypt_key", {Mode: modeWebhook, EncryptKey: hookKey}: "", {Mode: "websocket"}: "",
	} {
		var got string
		config.Validate(func(key, _, _ string) { got += key })
		if got != want {
			t.Errorf("%+v: fault in %q", config, got)
		}
	}
	body := encrypted("", hookEvent(eventRecall, "", ""))
	if _, err := authenticateWebhook(Config{}, signed("", time.Now().Unix(), body), body, time.Now()); !errors.Is(err, errSignature) {
		t.Errorf("an empty key vouched for a request: %v", err)
	}
}

func FuzzWebhook(f *testing.F) {
	config := Config{AppID: "cli_a", EncryptKey: hookKey, VerificationToken: hookToken}
	f.Add([]byte(hookEvent(eventMessage, hookToken, config.AppID)), "1700000000")
	f.Add([]byte(`{"type":"url_verification","challenge":"c","token":"`+hookToken+`"}`), "")
	f.Add(encrypted("other", "}{"), "-1")
	f.Fuzz(func(t *testing.T, input []byte, stamp string) {
		now := time.Unix(1700000000, 0)
		for _, body := range [][]byte{input, encrypted(hookKey, string(input))} {
			if d, _ := authenticateWebhook(config, signed("other", stamp, body), body, now); d.event != nil {
				t.Errorf("an unsigned event was taken: %q", d.event)
			}
			if d, _ := authenticateWebhook(config, signed(hookKey, stamp, body), body, now); d.event != nil {
				var fields webhookFields
				err := json.Unmarshal(d.event, &fields)
				if err != nil || (fields.Token != hookToken && fields.Header.Token != hookToken) {
					t.Errorf("an event without the token was taken: %q", d.event)
				}
			}
		}
	})
}
