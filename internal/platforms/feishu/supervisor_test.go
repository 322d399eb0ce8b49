package feishu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	emulator "gatewayd/test/feishu"
)

func TestRedialsThroughFailures(t *testing.T) {
	s := start(t)
	outage := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "ws/endpoint", Status: 200, Code: 1, Msg: "system busy"})
	s.app.DropSockets()
	s.waitUntil("two redials have failed", func() bool { return outage.Hits() >= 2 })
	if !s.hasProblem(notConnected) || s.metric("gatewayd_bot_connected") != 0 {
		t.Errorf("a disconnected bot looks healthy: %q", s.Problems())
	}
	s.dm.Say("anyone there?")
	outage.Lift()
	s.nextMessage()
	s.awaitReady()
	if s.metric("gatewayd_bot_connected") != 1 || s.metric("gatewayd_bot_reconnects_total") < 3 {
		t.Error("the metrics do not show the recovery")
	}
	if warnings := s.logs.FilterLevelExact(zap.WarnLevel).Len(); warnings != 1 {
		t.Errorf("one outage gave %d warnings", warnings)
	}
}

func TestHalfOpenSocketIsReplaced(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	s.app.SetClock(emulator.Clock{PingInterval: time.Second, AckTimeout: testTimeout})
	s.connect()
	s.awaitReady()
	s.app.SilenceSockets()
	s.awaitReady()
	s.dm.Say("hi")
	s.nextMessage()
}

func TestAdaptersLeaveNoGoroutineOfTheSDKBehind(t *testing.T) {
	for range 3 {
		s := newSetup(t)
		s.connect()
		s.awaitReady()
		s.app.DropSockets()
		s.awaitReady()
		s.disconnect()
		s.waitUntil("the SDK's cache cleaners have ended", func() bool {
			runtime.GC() // which would run a finalizer that was left behind
			stacks := make([]byte, 1<<20)
			return !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "oapi-sdk-go/v3/cache.")
		})
	}
}

func TestWrongCredentialsAreLoggedOnce(t *testing.T) {
	t.Parallel()
	s := newSetup(t, func(o *Options) { o.Config.AppSecret = "wrong" })
	s.connect()
	s.waitUntil("both the socket and the token are refused", func() bool { return s.metric("gatewayd_platform_calls_total", "rejected") == 2 })
	if failure := s.attempt(s.part(s.toAlice(), "hi")); failure == nil || failure.Reason != chat.Unavailable {
		t.Errorf("a reply must wait for better credentials, got %v", failure)
	}
	s.disconnect()
	if problems := s.Problems(); len(problems) != 1 || !s.hasProblem("app_secret") {
		t.Errorf("problems: %q", problems)
	}
	if lines := s.logs.All(); len(lines) != 1 || lines[0].Level != zap.ErrorLevel || !strings.Contains(lines[0].Message, "app_secret") {
		t.Errorf("log: %v", lines)
	}
	if dials := s.platform.Calls()["POST /callback/ws/endpoint"]; dials != 1 {
		t.Errorf("%d dials", dials)
	}
}

func TestNothingLeaksToOutputOrLog(t *testing.T) {
	output, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	original := os.Stdout
	os.Stdout = pipe
	defer func() { os.Stdout = original }()

	s := newSetup(t)
	s.connect()
	s.dm.Say("confidential question")
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Code: 99991672, Route: "messages", Times: 1})
	answer := s.part(s.nextMessage().ReplyAddress(), "confidential answer")
	if s.attempt(answer) == nil {
		t.Error("the fault had no effect")
	}
	s.mustDeliver(answer)
	s.disconnect()

	pipe.Close()
	if printed, _ := io.ReadAll(output); len(printed) > 0 {
		t.Errorf("printed %q", printed)
	}
	for _, line := range s.logs.All() {
		if text := fmt.Sprint(line.Message, line.ContextMap()); strings.Contains(text, "confidential") || strings.Contains(text, secret) {
			t.Errorf("logged %s", text)
		}
	}
}

func TestConnectRearmsThePoolEvenIfItFails(t *testing.T) {
	s := start(t)
	if s.Connect(t.Context(), s.sink) == nil {
		t.Error("a second Connect was taken")
	}
	s.disconnect()
	p := s.part(s.toAlice(), "hi")
	if failure := s.attempt(p); failure == nil || failure.Reason != chat.Unavailable || !errors.Is(failure, executor.ErrShuttingDown) {
		t.Errorf("a send after Disconnect: %v", failure)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if s.Connect(cancelled, s.sink) == nil {
		t.Error("Connect ignored its context")
	}
	s.mustDeliver(p)
}

func TestDomains(t *testing.T) {
	for domain, want := range map[string]string{
		"feishu": "https://open.feishu.cn", "lark": "https://open.larksuite.com", "https://im.example/open": "https://im.example/open",
	} {
		if got := (Config{Domain: domain}).App().OpenURL; got != want {
			t.Errorf("%s: %s", domain, got)
		}
	}
}

func TestDisconnectDoesNotWaitForAHungHandshake(t *testing.T) {
	dialled := make(chan struct{})
	s, _, _ := newSetupWithHandler(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/ws" {
			answerJSON(w, `{"code":0,"data":{"URL":"ws://`+r.Host+`/ws"}}`)
			return
		}
		close(dialled)
		<-r.Context().Done()
	})
	s.connect()
	next(t, dialled)
	beforeItTimesOut, cancel := context.WithTimeout(t.Context(), outbound.DialTimeout/2)
	defer cancel()
	if err := s.Disconnect(beforeItTimesOut); err != nil || beforeItTimesOut.Err() != nil {
		t.Errorf("Disconnect waited for the handshake: %v", err)
	}
}

func TestResumedFollowsTheStartAndAGap(t *testing.T) {
	s := start(t)
	s.waitUntil("the start is reported", func() bool { return s.sink.resumed.Load() == 1 })
	s.app.DropSockets()
	s.waitUntil("the gap is reported", func() bool { return s.sink.resumed.Load() == 2 })
}

func TestOldConnectionIsReplacedWithoutAGap(t *testing.T) {
	s := start(t, func(o *Options) {
		o.Config.MaxConnectionAge = 50 * time.Millisecond
		o.Config.RecheckConversations = 5
	})
	refused := s.platform.Inject(emulator.Fault{Kind: emulator.ServerError, Route: "ws/endpoint", Times: 1})
	s.waitUntil("it has been replaced three times", func() bool {
		if problems := s.Problems(); len(problems) > 0 || s.app.Connections() == 0 || s.metric("gatewayd_bot_connected") != 1 {
			t.Fatalf("a gap: %q", problems)
		}
		return s.platform.Calls()["POST /callback/ws/endpoint"] >= 5
	})
	if s.sink.resumed.Load() != 1 || s.sink.rechecked.Load() < 2*5 || s.metric("gatewayd_bot_reconnects_total") > 0 || refused.Hits() != 1 {
		t.Errorf("resumed %d times, and rechecked %d conversations", s.sink.resumed.Load(), s.sink.rechecked.Load())
	}
	if warnings := s.logs.FilterMessageSnippet("cannot be replaced").Len(); warnings != 1 {
		t.Errorf("%d warnings of the attempt that failed", warnings)
	}
	s.disconnect()
	s.waitUntil("no socket is left open", func() bool { return s.app.Connections() == 0 })
}

func TestSocketThatDeliversNothingIsReplacedByAge(t *testing.T) {
	s := start(t, func(o *Options) { o.Config.MaxConnectionAge = time.Second }) // long before a ping could tell
	s.app.SilenceSockets()
	s.awaitReady()
	s.dm.Say("hi")
	s.nextMessage()
}

func TestHandoverWaitsForTheEventInFlight(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	entered, finish := make(chan struct{}), make(chan struct{})
	s.sink.accept = func(context.Context) error {
		close(entered)
		<-finish
		return nil
	}
	s.connect()
	inFlight := s.dm.Say("hi").Events[0]
	next(t, entered)
	s.supervisor.types.add("a.new.type_v1")
	s.waitUntil("the successor is open", func() bool { return s.app.Connections() == 2 })
	close(finish)
	if codes := s.ackCodes(inFlight); len(codes) != 1 || !inFlight.Acked() {
		t.Errorf("acks: %v", codes)
	}
	s.awaitReady()
}

func TestUnknownEventTypeIsLearnt(t *testing.T) {
	s := start(t)
	s.app.SetClock(emulator.CompressedClock)
	e := s.app.Publish("no.such.event_v1", nil)
	if codes := s.ackCodes(e); !e.Acked() || len(s.sink.malformed) > 0 {
		t.Errorf("acks %v, %d malformed", codes, len(s.sink.malformed))
	}
}

func TestIdleBotMakesNoMeteredCalls(t *testing.T) {
	s := start(t, func(o *Options) { o.Config.MaxConnectionAge = 10 * time.Millisecond })
	metered := func() int { return s.calls() - s.platform.Calls()["POST /callback/ws/endpoint"] }
	s.waitUntil("the socket has been replaced twice", func() bool {
		return s.Problems() == nil && s.platform.Calls()["POST /callback/ws/endpoint"] >= 3
	})
	s.disconnect()
	if calls := metered(); calls != 2 {
		t.Errorf("beyond a token and the bot's own id: %v", s.platform.Calls())
	}
}
