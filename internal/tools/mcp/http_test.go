package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"
)

// intercept gives the requests for one method to instead, which returns false to pass one on.
func intercept(next http.Handler, method string, instead func(http.ResponseWriter) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte(`"method":"`+method+`"`)) || !instead(w) {
			next.ServeHTTP(w, r)
		}
	})
}

func status(code int) func(http.ResponseWriter) bool {
	return func(w http.ResponseWriter) bool { w.WriteHeader(code); return true }
}

func TestHeadersStayWithTheirHost(t *testing.T) {
	elsewhere := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	inner, mux := handler(t, newSDKServer(nil)), http.NewServeMux()
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	})
	url, headers := listen(t, mux).URL, []string{"Authorization:  Bearer open sesame\n"}

	if names, err := remoteNames(t.Context(), Config{URL: url + "/moved", Headers: headers}); fmt.Sprint(names) != "[echo]" {
		t.Errorf("within the host: %v, %v", names, err)
	}
	for path, want := range map[string]string{"/away": "another host", "/mcp": "Unauthorized"} {
		if _, err := remoteNames(t.Context(), Config{URL: url + path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	personal := dialer{config: Config{URL: url + "/mcp"}, log: zap.NewNop(), token: fixedToken("open sesame")}
	session, _, err := personal.open(t.Context(), longTimeout)
	if err != nil {
		t.Fatalf("with a token: %v", err)
	}
	session.close()
}

func TestErrorsHideTheURL(t *testing.T) {
	server := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	_, err := remoteNames(t.Context(), Config{URL: server.URL + "/hidden/mcp?key=hidden"})
	if err == nil || strings.Contains(err.Error(), "hidden") || !strings.Contains(err.Error(), server.URL) {
		t.Errorf("Probe: %v", err)
	}
}

func TestFailedCallsSayWhetherTheyRan(t *testing.T) {
	answer := func(contentType, body string) func(http.ResponseWriter) bool {
		return func(w http.ResponseWriter) bool {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, body)
			return true
		}
	}
	for name, c := range map[string]struct {
		instead func(http.ResponseWriter) bool
		want    string
	}{
		"throttled":   {status(http.StatusTooManyRequests), "Not run: the MCP server s is limiting"},
		"forbidden":   {status(http.StatusForbidden), "Not run: the MCP server s refused the call with HTTP 403"},
		"bad gateway": {status(http.StatusBadGateway), "outcome is unknown"},
		"hung up":     {func(http.ResponseWriter) bool { panic(http.ErrAbortHandler) }, "outcome is unknown"},
		"cut stream":  {answer("text/event-stream", ": working\n\n"), "outcome is unknown"},
		"too large":   {answer("application/json", strings.Repeat(" ", maxMessage+1)), "more than 32 MiB"},
		"rpc error": {answer("application/json", `{"jsonrpc":"2.0","id":3,"error":{"code":-32602,"message":"no such part"}}`),
			"error -32602: no such part"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			url := listen(t, intercept(handler(t, newSDKServer(nil)), "tools/call", func(w http.ResponseWriter) bool {
				calls.Add(1)
				return c.instead(w)
			})).URL
			b := newFixture(t, Config{URL: url}, fastTiming())
			result := b.run(b.find("echo"), "")
			b.wantFailure(result, c.want)
			if calls.Load() != 1 || result.Throttled != (name == "throttled") {
				t.Errorf("sent %d times; %+v", calls.Load(), result)
			}
		})
	}
}

func TestExpiredSessionIsRenewedUnnoticed(t *testing.T) {
	var expired atomic.Bool
	url := listen(t, intercept(handler(t, newSDKServer(nil)), "tools/call", func(w http.ResponseWriter) bool {
		return !expired.Swap(true) && status(http.StatusNotFound)(w)
	})).URL
	b := newFixture(t, Config{URL: url}, fastTiming())
	b.wantText("echo", `{"n":1}`, `{"n":1}`)
	b.untilError("session not found")
}

func TestOutageIsNoticedAndSurvived(t *testing.T) {
	var down atomic.Bool
	inner, timing := handler(t, newSDKServer(nil)), fastTiming()
	timing.ping = 10 * time.Millisecond
	b := newFixture(t, Config{URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		inner.ServeHTTP(w, r)
	})).URL}, timing)
	b.find("echo")
	down.Store(true)
	b.untilError("Service Unavailable")
	if b.names() != "" || b.hub.Status()[0].Connected || b.metric("connected", "s") != 0 {
		t.Errorf("status %+v", b.hub.Status())
	}
	down.Store(false)
	b.wantText("echo", "", "{}")
}

func TestOneFailedPingEndsNoCall(t *testing.T) {
	var pings atomic.Int32
	server, third, timing := newSDKServer(nil), make(chan struct{}), fastTiming()
	timing.ping = 10 * time.Millisecond
	add(server, "slow", func(context.Context, string) string { <-third; return "done" })
	b := newFixture(t, Config{URL: listen(t, intercept(handler(t, server), "ping", func(w http.ResponseWriter) bool {
		n := pings.Add(1)
		if n == 3 {
			close(third)
		}
		return n == 1 && status(http.StatusBadGateway)(w)
	})).URL}, timing)
	b.wantText("slow", "", "done")
	if status := b.hub.Status()[0]; status.LastError != "" {
		t.Errorf("status %+v", status)
	}
}

func TestServerOfTheNewestRevisionOnly(t *testing.T) {
	server := newSDKServer(nil)
	stateless := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	b := newFixture(t, Config{URL: listen(t, intercept(stateless, "initialize", func(w http.ResponseWriter) bool {
		http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no such method"}}`, http.StatusBadRequest)
		return true
	})).URL}, fastTiming())
	b.wantText("echo", "", "{}")
	s, _ := b.hub.server("s")
	if err := s.ping(t.Context(), s.state.Load().session); err != nil {
		t.Errorf("the health check: %v", err)
	}
}

func TestStreamThatNeverOpens(t *testing.T) {
	t.Parallel()
	inner := handler(t, newSDKServer(nil))
	b := newFixture(t, Config{URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		inner.ServeHTTP(w, r)
	})).URL}, fastTiming())
	b.wantText("echo", "", "{}")
}
