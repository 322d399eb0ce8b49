package wecom

import (
	"context"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	emulator "gatewayd/test/wecom"
)

// A fakeLock is granted only when a test says so.
type fakeLock struct {
	grants chan context.Context
	asked  chan struct{}
}

func newFakeLock() fakeLock {
	return fakeLock{grants: make(chan context.Context, 1), asked: make(chan struct{}, 10)}
}

func (l fakeLock) grant(t *testing.T) (lose func()) {
	held, lose := context.WithCancel(t.Context())
	l.grants <- held
	return lose
}

func (l fakeLock) hold(ctx context.Context) (context.Context, func(), error) {
	l.asked <- struct{}{}
	select {
	case granted := <-l.grants:
		return granted, func() {}, nil
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

func TestABotThatLosesItsLockListensUntilAnotherReplicaTakesOver(t *testing.T) {
	lock := newFakeLock()
	lose := lock.grant(t)
	f := start(t, func(f *fixture) { f.options.Hold = lock.hold })
	next(f, lock.asked)
	lose()
	next(f, lock.asked)
	part := f.answerPart(f.ask(), "")

	socket, _, err := newAdapter(f.server).subscribe(t.Context())
	f.must(err)
	defer socket.Close()
	next(f, lock.asked) // after a foreign program's subscription it would wait for minutes
	f.assertEqual("a standby can send", f.CanSend(), false)
	f.expectFailure(t.Context(), part, chat.Unavailable)
	subscriptions, _ := f.server.Subscriptions()
	f.assertEqual("subscriptions", subscriptions, 2)
}

func TestAReplicaThatCannotConnectDoesNotAssumeThatAnotherCan(t *testing.T) {
	lock := newFakeLock()
	lock.grant(t)
	f := start(t, func(f *fixture) { f.options.Hold = lock.hold })
	next(f, lock.asked)
	f.assertEqual("the wait after a success", f.standbyAfter(), 500*time.Millisecond)

	f.server.Inject(emulator.Fault{Kind: emulator.Refuse, Cmd: cmdSubscribe, Code: codeSystemBusy})
	lock.grant(t)
	f.server.DropSockets()
	next(f, lock.asked)
	next(f, lock.asked)
	if wait := f.standbyAfter(); wait <= outbound.DialTimeout+f.timing.answer || len(f.Problems()) == 0 {
		t.Errorf("it stands by after %v, and reports %q", wait, f.Problems())
	}
}
