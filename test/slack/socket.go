package slack

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxConnections = 10
	writeTimeout   = 5 * time.Second
	// refreshNotice is how long a socket stays open after the warning of its end. Slack allows about ten seconds.
	refreshNotice = 2 * time.Second
)

// socket is one Socket Mode WebSocket. Its messages are written under the server's lock.
type socket struct {
	conn   *websocket.Conn
	silent atomic.Bool
	closed chan struct{}
}

func (sock *socket) send(frame any) {
	if !sock.silent.Load() {
		_ = sock.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
		_ = sock.conn.WriteJSON(frame) // a lost frame shows as a missing acknowledgement
	}
}

func (sock *socket) control(kind int, data string) {
	if !sock.silent.Load() {
		_ = sock.conn.WriteControl(kind, []byte(data), time.Now().Add(writeTimeout)) // the reader notices a broken connection
	}
}

func (s *Server) openConnection(c *call) (object, error) {
	ticket := newID("")
	s.tickets[ticket] = c.app
	return object{"url": "ws" + strings.TrimPrefix(s.URL, "http") + "/link?ticket=" + ticket + "&app_id=" + c.app.ID}, nil
}

// acceptSocket opens a socket for a ticket. Each ticket is valid once.
func (s *Server) acceptSocket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	app := s.tickets[r.FormValue("ticket")]
	delete(s.tickets, r.FormValue("ticket"))
	if app == nil {
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return
	}
	conn, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	sock := &socket{conn: conn, closed: make(chan struct{})}
	if len(app.sockets) >= maxConnections {
		sock.send(object{"type": "disconnect", "reason": "too_many_websockets"})
		conn.Close()
		return
	}
	app.sockets = append(app.sockets, sock)
	sock.send(object{"type": "hello", "num_connections": len(app.sockets), "connection_info": object{"app_id": app.ID}})
	interval := app.clock.PingInterval
	s.spawn(func() { app.readAcks(sock) })
	s.spawn(func() { sock.ping(interval) })
}

func (sock *socket) ping(interval time.Duration) {
	for {
		select {
		case <-time.After(interval):
			sock.control(websocket.PingMessage, "Ping from applink")
		case <-sock.closed:
			return
		}
	}
}

func (a *App) readAcks(sock *socket) {
	defer a.forget(sock)
	sock.conn.SetPingHandler(func(data string) error {
		sock.control(websocket.PongMessage, data)
		return nil
	})
	for {
		_, frame, err := sock.conn.ReadMessage()
		if err != nil {
			return
		}
		var ack struct {
			EnvelopeID string `json:"envelope_id"`
		}
		if !sock.silent.Load() && json.Unmarshal(frame, &ack) == nil {
			a.acknowledge(ack.EnvelopeID)
		}
	}
}

func (a *App) forget(sock *socket) {
	sock.conn.Close()
	close(sock.closed)
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.sockets = slices.DeleteFunc(a.sockets, func(other *socket) bool { return other == sock })
}

// Connections counts the app's working sockets.
func (a *App) Connections() int {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(a.sockets), func(sock *socket) bool { return sock.silent.Load() }))
}

// DropSockets closes the app's sockets without a close handshake.
func (a *App) DropSockets() {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.dropSockets()
}

func (a *App) dropSockets() {
	for _, sock := range a.sockets {
		sock.conn.Close()
	}
	a.sockets = nil
}

// SilenceSockets makes the app's sockets half-open: they stay established,
// but nothing sent either way arrives, pings included.
func (a *App) SilenceSockets() {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	for _, sock := range a.sockets {
		sock.silent.Store(true)
	}
}

// Disconnect announces the end of the app's sockets, and closes them a little
// later. Slack's reasons are "warning", "refresh_requested" and "link_disabled".
func (a *App) Disconnect(reason string) {
	s := a.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sock := range a.sockets {
		sock.send(object{"type": "disconnect", "reason": reason})
		s.spawn(func() {
			s.sleep(refreshNotice)
			sock.conn.Close()
		})
	}
}
