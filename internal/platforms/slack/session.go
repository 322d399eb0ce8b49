package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"gatewayd/internal/outbound"
)

const (
	maxFrameBytes = 8 << 20
	writeTimeout  = 3 * time.Second
	// closeAfterWarning is how long a session is kept after Slack warns that it will end.
	closeAfterWarning = 30 * time.Second
)

// envelope is one WebSocket message from Slack.
type envelope struct {
	Type    string           `json:"type"`
	ID      string           `json:"envelope_id"`
	Reason  disconnectReason `json:"reason"`
	Payload json.RawMessage  `json:"payload"`
}

// session is one Socket Mode WebSocket, from Slack's hello until it closes.
type session struct {
	conn    *websocket.Conn
	bot     botIDs
	silence time.Duration // how long the session may receive nothing before it counts as lost
	writing sync.Mutex
}

// dialSession opens a session, and returns once Slack has sent its hello.
func dialSession(ctx context.Context, address string, me botIDs, silence time.Duration) (*session, error) {
	// The handshake and the wait for the hello ignore ctx, so ctx closes the socket until both are over.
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
	s := &session{conn: conn, bot: me, silence: silence}
	conn.SetPongHandler(func(string) error { return s.extendDeadline() })
	if err := s.awaitHello(); err != nil {
		conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) extendDeadline() error { return s.conn.SetReadDeadline(time.Now().Add(s.silence)) }

func (s *session) read() ([]byte, error) {
	if err := s.extendDeadline(); err != nil {
		return nil, err
	}
	_, data, err := s.conn.ReadMessage()
	return data, err
}

func (s *session) awaitHello() error {
	data, err := s.read()
	if err != nil {
		return fmt.Errorf("wait for Slack's hello: %w", err)
	}
	var e envelope
	if json.Unmarshal(data, &e) == nil && e.Type == "hello" {
		return nil
	}
	if e.Type == "disconnect" {
		return e.Reason
	}
	return errNotSlackResponse
}

// run passes envelopes to r until the session or ctx ends. It calls warn when Slack announces a routine end.
func (s *session) run(ctx context.Context, r *receiver, warn func(error)) error {
	alive, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { s.keepAlive(alive) })
	for {
		data, err := s.read()
		if err != nil {
			return err
		}
		var e envelope
		switch err := json.Unmarshal(data, &e); {
		case err != nil:
			r.sink.Malformed(fmt.Errorf("decode a frame: %w", err))
		case e.Type == "disconnect" && !e.Reason.routine():
			return e.Reason
		case e.Type == "disconnect":
			warn(e.Reason)
			wg.Go(func() {
				outbound.Sleep(alive, closeAfterWarning)
				cancel()
			})
		case e.ID != "":
			r.receive(ctx, e, s)
		}
	}
}

// keepAlive pings until ctx ends, and then closes the session.
func (s *session) keepAlive(ctx context.Context) {
	defer s.conn.Close()
	// Write errors are ignored here, because the reader then gets an error or a timeout.
	for outbound.Sleep(ctx, s.silence/3) {
		_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeTimeout))
	}
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = s.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(time.Second))
}

// acknowledge tells Slack that e was handled. It reports no error: a lost ack only causes a redelivery.
func (s *session) acknowledge(e envelope) {
	s.writing.Lock()
	defer s.writing.Unlock()
	ack := struct {
		ID string `json:"envelope_id"`
	}{e.ID}
	err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		err = s.conn.WriteJSON(ack)
	}
	if err != nil {
		s.conn.Close() // after a failed write, every later write would fail too
	}
}
