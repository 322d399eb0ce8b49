package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"gatewayd/internal/outbound"
)

const (
	maxFrameBytes = 8 << 20
	writeTimeout  = 3 * time.Second
	// retirement is how long a connection is kept after the warning of its end.
	retirement = 30 * time.Second
)

// envelope is a frame from Slack.
type envelope struct {
	Type    string          `json:"type"`
	ID      string          `json:"envelope_id"`
	Reason  disconnect      `json:"reason"`
	Payload json.RawMessage `json:"payload"`
}

// link is one Socket Mode connection.
type link struct {
	conn    *websocket.Conn
	self    self
	silence time.Duration
	writing sync.Mutex
}

// dialLink returns once Slack has said hello.
func dialLink(ctx context.Context, address string, me self, silence time.Duration) (*link, error) {
	keep := func() bool { return true }
	defer func() { keep() }()
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: outbound.DialTimeout}
	dialer.NetDialContext = func(dialCtx context.Context, network, host string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialCtx, network, host)
		if err == nil {
			keep = context.AfterFunc(ctx, func() { conn.Close() }) // a handshake in progress ignores its context
		}
		return conn, err
	}
	conn, _, err := dialer.DialContext(ctx, address, nil) //nolint:bodyclose // the library says that it need not be
	if err != nil {
		return nil, fmt.Errorf("dial: %w", err)
	}
	conn.SetReadLimit(maxFrameBytes)
	l := &link{conn: conn, self: me, silence: silence}
	conn.SetPongHandler(func(string) error { return l.heard() })
	if err := l.awaitHello(); err != nil {
		conn.Close()
		return nil, err
	}
	return l, nil
}

func (l *link) heard() error { return l.conn.SetReadDeadline(time.Now().Add(l.silence)) }

func (l *link) read() ([]byte, error) {
	if err := l.heard(); err != nil {
		return nil, err
	}
	_, frame, err := l.conn.ReadMessage()
	return frame, err
}

func (l *link) awaitHello() error {
	frame, err := l.read()
	if err != nil {
		return fmt.Errorf("wait for Slack's hello: %w", err)
	}
	var e envelope
	if json.Unmarshal(frame, &e) == nil && e.Type == "hello" {
		return nil
	} else if e.Type == "disconnect" {
		return e.Reason
	}
	return errEmptyAnswer
}

// run feeds r until the connection or ctx ends. It calls warn when Slack announces a routine end.
func (l *link) run(ctx context.Context, r *receiver, warn func(error)) error {
	alive, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { l.keepAlive(alive) })
	for {
		frame, err := l.read()
		if err != nil {
			return err
		}
		var e envelope
		switch err := json.Unmarshal(frame, &e); {
		case err != nil:
			r.sink.Malformed(fmt.Errorf("decode a frame: %w", err))
		case e.Type == "disconnect" && !e.Reason.routine():
			return e.Reason
		case e.Type == "disconnect":
			warn(e.Reason)
			wg.Go(func() {
				outbound.Sleep(alive, retirement)
				cancel()
			})
		case e.ID != "":
			r.receive(ctx, e, l)
		}
	}
}

// keepAlive pings until ctx ends, and then closes the connection.
func (l *link) keepAlive(ctx context.Context) {
	defer l.conn.Close()
	// A write that fails shows in the reader, as an error or as silence.
	for outbound.Sleep(ctx, l.silence/3) {
		_ = l.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeTimeout))
	}
	_ = l.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(time.Second))
}

// acknowledge does its best: an ack that is lost costs only a duplicate.
func (l *link) acknowledge(e envelope) {
	l.writing.Lock()
	defer l.writing.Unlock()
	ack := struct {
		ID string `json:"envelope_id"`
	}{e.ID}
	if l.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) != nil || l.conn.WriteJSON(ack) != nil {
		l.conn.Close() // it can never be written to again
	}
}
