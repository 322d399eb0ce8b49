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
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

func answerJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, body)
}

// sendingTo returns a scene whose sends, but not its token, are answered by h. It has no socket.
func sendingTo(t *testing.T, h http.HandlerFunc) (s *scene, server *httptest.Server, connections *atomic.Int32) {
	mux := http.NewServeMux()
	mux.Handle("/", h)
	mux.HandleFunc(routeToken, func(w http.ResponseWriter, _ *http.Request) {
		answerJSON(w, `{"code":0,"tenant_access_token":"t","expire":7200}`)
	})
	server, connections = httptest.NewUnstartedServer(mux), new(atomic.Int32)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	s = newScene(t, func(o *Options) { o.Config.Domain = server.URL })
	s.Pool.Arm(t.Context())
	return s, server, connections
}

func TestAnswersThatAreNotFeishus(t *testing.T) {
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
		"oversized":     {200, `{"code":0,"data":{"message_id":"om_1"}}` + strings.Repeat(" ", maxResponseBytes), chat.Ambiguous},
	} {
		var calls atomic.Int32
		s, _, _ := sendingTo(t, func(w http.ResponseWriter, _ *http.Request) {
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

func TestOnlyARequestThatLeftIsAmbiguous(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, server, _ := sendingTo(t, func(_ http.ResponseWriter, r *http.Request) {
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
	s, _, connections := sendingTo(t, func(w http.ResponseWriter, _ *http.Request) {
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

func quietHealth() *health {
	h := newHealth(zap.NewNop(), platforms.NewMetrics(prometheus.NewRegistry()).Bot("main"))
	h.connected()
	h.learntID()
	return h
}

func TestTokenIsRenewedEarlyAndServesMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches int
		var failure error
		h := quietHealth()
		source := newTokenSource(func(context.Context) (grant, error) {
			fetches++
			time.Sleep(time.Second)
			return grant{token: fmt.Sprint("t", fetches), life: 2 * time.Hour}, failure
		}, h)
		expect := func(when, token string, fetched, problems int) {
			t.Helper()
			concurrently(10, func(int) { _, _ = source.get(t.Context()) })
			if got, err := source.get(t.Context()); got != token || (err == nil) != (token != "") || fetches != fetched || len(h.problems()) != problems {
				t.Fatalf("%s: %q, %v after %d fetches; problems: %q", when, got, err, fetches, h.problems())
			}
		}
		expect("at first", "t1", 1, 0)
		time.Sleep(time.Hour)
		expect("in its prime", "t1", 1, 0)
		time.Sleep(55 * time.Minute)
		expect("near its end", "t2", 2, 0)
		failure = errors.New("down")
		time.Sleep(115 * time.Minute)
		expect("near its end, in an outage", "t2", 3, 0)
		time.Sleep(10 * time.Minute)
		expect("expired, in an outage", "", 4, 1)
		failure = nil
		time.Sleep(failureShared)
		expect("after the outage", "t5", 5, 0)
	})
}

func TestCancelledFetchDoesNotFailOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newTokenSource(func(ctx context.Context) (grant, error) {
			outbound.Sleep(ctx, time.Minute)
			return grant{token: "t", life: time.Hour}, ctx.Err()
		}, quietHealth())
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { _, _ = source.get(impatient) }()
		synctest.Wait()
		if token, err := source.get(t.Context()); token != "t" {
			t.Errorf("got %q, %v", token, err)
		}
	})
}

func TestIdleBotForgetsASendingProblem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := quietHealth()
		for range platforms.FailedSendsToReport {
			if problems := h.problems(); len(problems) > 0 {
				t.Errorf("too soon: %q", problems)
			}
			h.sendFailed(verdict{reason: chat.Unavailable}, errors.New("down"))
		}
		reported := len(h.problems())
		time.Sleep(platforms.SendProblemLife)
		if reported != 1 || len(h.problems()) != 0 {
			t.Errorf("%d problems, then %q", reported, h.problems())
		}
	})
}

func TestSpentQuotaIsRememberedLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, spent := quietHealth(), &apiError{status: http.StatusTooManyRequests, code: 99991403}
		h.sendFailed(classify(opSend, spent), spent)
		time.Sleep(platforms.LastingProblemLife - time.Second)
		if len(h.problems()) != 1 {
			t.Error("the bot looks healthy, though nothing has been sent since")
		}
	})
}
