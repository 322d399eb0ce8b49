package feishu

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/feishu/api"
)

// handoverTimeout is the longest that a replaced session is kept open while it still receives events.
const handoverTimeout = 5 * time.Second

// session is one long connection, from its dial to its end.
type session struct {
	opened chan struct{}
	lost   chan struct{} // closed once the socket is down, or has failed to open
	ended  chan struct{} // closed once the session's events are handled too, and err is set
	err    error
	cancel context.CancelFunc

	inFlight atomic.Int64 // events being handled
	handled  atomic.Int64 // events handled so far
}

// dial starts a session, which the caller must close.
func (s *supervisor) dial(ctx context.Context, r *receiver) *session {
	ctx, cancel := context.WithCancel(ctx)
	sess := &session{opened: make(chan struct{}), lost: make(chan struct{}), ended: make(chan struct{}), cancel: cancel}
	markLost := sync.OnceFunc(func() { close(sess.lost) })
	dialer := outbound.NewWebSocketDialer()
	dialTCP := dialer.NetDialContext
	dialer.NetDialContext = func(dialCtx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialTCP(dialCtx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() }) // a handshake in progress ignores its context
		}
		return conn, err
	}
	receive := func(ctx context.Context, payload []byte) (ackBody, error) {
		sess.inFlight.Add(1)
		defer sess.inFlight.Add(-1)
		defer sess.handled.Add(1)
		return r.receive(ctx, payload)
	}
	client := larkws.NewClient(s.config.AppID, s.config.AppSecret, // a client cannot be started twice
		larkws.WithDomain(s.config.baseURL()),
		larkws.WithAutoReconnect(false),
		larkws.WithHttpClient(s.client.SDKHTTPClient(api.OpEndpoint)),
		larkws.WithWebSocketDialer(dialer),
		larkws.WithEventHandler(newDispatcher(s.types.list(), receive)),
		larkws.WithLogger(sdkLogger{onRefusal: r.refusedBySDK, onUnknownType: s.types.add}),
		larkws.WithOnReady(func() { close(sess.opened) }),
		larkws.WithOnDisconnected(markLost),
	)
	go func() {
		defer close(sess.ended)
		defer markLost()
		defer stopCacheCleaner(client)
		sess.err = client.Start(ctx)
	}()
	return sess
}

// close ends the session, waits until its events are handled, and returns why it ended.
func (sess *session) close() error {
	sess.cancel()
	<-sess.ended
	return sess.err
}

// closeLost closes a session that is already lost. It waits for the SDK first, so
// that the error is the real cause and not a cancellation.
func (sess *session) closeLost() error {
	<-sess.ended
	return sess.close()
}

// handOver closes a replaced session once no event has been handled for a moment,
// because closing suppresses the acks of events in flight.
func (sess *session) handOver(successor *session) {
	defer sess.close()
	deadline := time.Now().Add(handoverTimeout)
	for time.Now().Before(deadline) {
		before := sess.handled.Load()
		select {
		case <-time.After(ackWriteTime):
		case <-successor.lost:
			return
		}
		if sess.inFlight.Load() == 0 && sess.handled.Load() == before {
			return
		}
	}
}
