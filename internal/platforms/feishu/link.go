package feishu

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"

	"gatewayd/internal/outbound"
)

// handoverPatience bounds the wait for a lull on a connection that has been replaced.
const handoverPatience = 5 * time.Second

// link is one long connection, from its dial to its end.
type link struct {
	opened chan struct{}
	lost   chan struct{} // closed once it is down, or has failed to open
	ended  chan struct{} // closed once its events are dealt with too, and err is set
	err    error
	cancel context.CancelFunc

	inHand, handled atomic.Int64
}

// dial starts a connection, which the caller must close.
func (s *socket) dial(ctx context.Context, r *receiver) *link {
	ctx, cancel := context.WithCancel(ctx)
	l := &link{opened: make(chan struct{}), lost: make(chan struct{}), ended: make(chan struct{}), cancel: cancel}
	lose := sync.OnceFunc(func() { close(l.lost) })
	dial := func(dialCtx context.Context, network, address string) (net.Conn, error) {
		conn, err := outbound.NewDialer().DialContext(dialCtx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() }) // a handshake in progress ignores its context
		}
		return conn, err
	}
	receive := func(ctx context.Context, payload []byte) (answer, error) {
		l.inHand.Add(1)
		defer func() { l.handled.Add(1); l.inHand.Add(-1) }()
		return r.receive(ctx, payload)
	}
	client := freshClient(s.template,
		larkws.WithWebSocketDialer(&websocket.Dialer{Proxy: http.ProxyFromEnvironment, NetDialContext: dial, HandshakeTimeout: outbound.DialTimeout}),
		larkws.WithEventHandler(newDispatcher(s.types.list(), receive)),
		larkws.WithLogger(sdkLogger{onRefusal: r.refusedBySDK, onUnknownType: s.types.learn}),
		larkws.WithOnReady(func() { close(l.opened) }),
		larkws.WithOnDisconnected(lose),
	)
	go func() {
		defer close(l.ended)
		defer lose()
		l.err = client.Start(ctx)
	}()
	return l
}

// close ends the connection, waits for its events, and returns why it ended.
func (l *link) close() error {
	l.cancel()
	<-l.ended
	return l.err
}

// closeLost is close for a link that is down. It lets the SDK name the cause first.
func (l *link) closeLost() error {
	<-l.ended
	return l.close()
}

// handOver closes l in a lull, since closing suppresses the acks of the events in hand.
func (l *link) handOver(successor *link) {
	defer l.close()
	for deadline := time.Now().Add(handoverPatience); time.Now().Before(deadline); {
		before := l.handled.Load()
		select {
		case <-time.After(ackLinger):
		case <-successor.lost:
			return
		}
		if l.inHand.Load() == 0 && l.handled.Load() == before {
			return
		}
	}
}
