package feishu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

func answerJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, body)
}

// newSetupWithHandler returns an unconnected setup for which h answers every call but the one for a token.
func newSetupWithHandler(t *testing.T, h http.HandlerFunc) (s *setup, server *httptest.Server, connections *atomic.Int32) {
	mux := http.NewServeMux()
	mux.Handle("/", h)
	mux.HandleFunc(routeToken, func(w http.ResponseWriter, _ *http.Request) {
		answerJSON(w, `{"code":0,"tenant_access_token":"t","expire":7200}`)
	})
	server = httptest.NewUnstartedServer(mux)
	connections = new(atomic.Int32)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	s = newSetup(t, func(o *Options) { o.Config.Domain = server.URL })
	s.Pool.Arm(t.Context())
	return s, server, connections
}

func TestResponsesNotFromFeishuAreClassified(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		reason chat.SendReason
	}{
		"bad gateway":   {502, "<html>", chat.Ambiguous},
		"forbidden":     {403, "<html>", chat.Unavailable},
		"redirect":      {307, "", chat.Unavailable},
		"throttled":     {429, "", chat.RateLimited},
		"portal page":   {200, "<html>", chat.Ambiguous},
		"no code":       {200, "{}", chat.Ambiguous},
		"no message id": {200, `{"code":0}`, chat.Ambiguous},
		"oversized":     {200, `{"code":0,"data":{"message_id":"om_1"}}` + strings.Repeat(" ", api.MaxResponseBytes), chat.Ambiguous},
	} {
		var calls atomic.Int32
		s, _, _ := newSetupWithHandler(t, func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if failure := s.attempt(s.part(s.toAlice(), "hi")); failure == nil || failure.Reason != c.reason || calls.Load() != 1 {
			t.Errorf("%s: %v after %d calls, want %s after one", name, failure, calls.Load(), c.reason)
		}
	}
}

func TestOnlyARequestThatWasSentIsAmbiguous(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, server, _ := newSetupWithHandler(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		<-r.Context().Done()
	})
	p := s.part(s.toAlice(), "hi")
	_, err := s.Send(ctx, p)
	if failure, ok := errors.AsType[*chat.SendError](err); !ok || failure.Reason != chat.Ambiguous {
		t.Errorf("given up in flight: %v", err)
	}
	server.Close()
	if failure := s.attempt(p); failure == nil || failure.Reason != chat.Unavailable {
		t.Errorf("connection refused: %v", failure)
	}
}

func TestConcurrentSendersReuseConnections(t *testing.T) {
	const senders = 64
	var together sync.WaitGroup
	s, _, connections := newSetupWithHandler(t, func(w http.ResponseWriter, _ *http.Request) {
		together.Done()
		together.Wait()
		answerJSON(w, `{"code":0,"data":{"message_id":"om_1"}}`)
	})
	for range 4 {
		together.Add(senders)
		concurrently(senders, func(int) { s.mustDeliver(s.part(s.toAlice(), "hi")) })
	}
	if opened := connections.Load(); opened >= 2*senders {
		t.Errorf("%d senders opened %d connections in four rounds", senders, opened)
	}
}
