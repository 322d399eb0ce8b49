package platforms

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"gatewayd/internal/outbound"
)

const (
	maxFrameBytes = 8 << 20
	// writeTimeout leaves time for a chunk of an upload on a slow link.
	writeTimeout = 15 * time.Second
	closeTimeout = time.Second
)

// Socket is a WebSocket to a platform. One goroutine may read it, and any number may write.
type Socket struct {
	conn    *websocket.Conn
	silence time.Duration
	writing sync.Mutex
}

// DialSocket opens a WebSocket. The socket counts as lost once it has received nothing, not even a pong, for silence.
// ctx bounds only the dial.
func DialSocket(ctx context.Context, address string, silence time.Duration) (*Socket, error) {
	// The library's handshake ignores a cancelled ctx, so ctx closes the TCP socket until the handshake is over.
	stopClosing := func() bool { return true }
	defer func() { stopClosing() }()
	dialer := outbound.NewWebSocketDialer()
	dialTCP := dialer.NetDialContext
	dialer.NetDialContext = func(dialCtx context.Context, network, host string) (net.Conn, error) {
		conn, err := dialTCP(dialCtx, network, host)
		if err == nil {
			stopClosing = context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	}
	conn, _, err := dialer.DialContext(ctx, address, nil) //nolint:bodyclose // the library documents that the body needs no closing
	if err != nil {
		return nil, fmt.Errorf("dial: %w", err)
	}
	conn.SetReadLimit(maxFrameBytes)
	s := &Socket{conn: conn, silence: silence}
	conn.SetPongHandler(func(string) error { return s.extendDeadline() })
	return s, nil
}

func (s *Socket) extendDeadline() error { return s.conn.SetReadDeadline(time.Now().Add(s.silence)) }

// Read returns the next message. After an error the socket is of no further use.
func (s *Socket) Read() ([]byte, error) {
	if err := s.extendDeadline(); err != nil {
		return nil, err
	}
	_, data, err := s.conn.ReadMessage()
	return data, err
}

// WriteJSON sends v as one message. A failure closes the socket, because every later write would fail too.
func (s *Socket) WriteJSON(v any) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		err = s.conn.WriteJSON(v)
	}
	if err != nil {
		s.conn.Close()
	}
	return err
}

// KeepAlive sends WebSocket pings until ctx ends, and then closes the socket.
func (s *Socket) KeepAlive(ctx context.Context) {
	defer s.Close()
	for outbound.Sleep(ctx, s.silence/3) {
		// After a failed write, the reader gets an error or a timeout.
		_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeTimeout))
	}
}

// BeginClose tells the platform that the socket ends. Read still returns the messages that the platform sent before it knew.
func (s *Socket) BeginClose() {
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = s.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(closeTimeout)) // the socket may be broken already
}

// Close ends the socket at once, and makes a waiting Read fail. It is safe to repeat.
func (s *Socket) Close() {
	s.BeginClose()
	s.conn.Close()
}
