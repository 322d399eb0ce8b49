package feishu

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/test/internal/frame"

	"github.com/gorilla/websocket"
)

const (
	serviceID    = 33554678
	writeTimeout = 10 * time.Second
)

// socket is one long connection.
type socket struct {
	conn    *websocket.Conn
	writeMu sync.Mutex
	silent  atomic.Bool
}

func (sock *socket) write(f frame.Frame) {
	if sock.silent.Load() {
		return
	}
	sock.writeMu.Lock()
	defer sock.writeMu.Unlock()
	err := sock.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		err = sock.conn.WriteMessage(websocket.BinaryMessage, f.Marshal())
	}
	if err != nil {
		sock.conn.Close()
	}
}

// Connections counts the app's working long connections.
func (a *App) Connections() int {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	return len(a.liveSockets())
}

// SplitFrames makes events larger than size bytes arrive in several frames.
func (a *App) SplitFrames(size int) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.splitAt = size
}

func (a *App) liveSockets() []*socket {
	return slices.DeleteFunc(slices.Clone(a.sockets), func(sock *socket) bool { return sock.silent.Load() })
}

func (a *App) dropSockets() {
	for _, sock := range a.sockets {
		sock.conn.Close()
	}
	a.sockets = nil
}

func (a *App) clientConfig() object {
	return object{
		"PingInterval":   max(1, int(a.clock.PingInterval.Seconds())),
		"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 1,
	}
}

func (s *Server) socketEndpoint(c *call) (any, *apiError) {
	var req struct{ AppID, AppSecret string }
	if err := c.decode(&req); err != nil {
		return nil, err
	}
	app := s.apps[req.AppID]
	if app == nil || app.Secret != req.AppSecret {
		return nil, errBadSocketSecret
	}
	if app.otherBrand {
		return nil, errWrongDomain
	}
	url := fmt.Sprintf("ws%s/ws?device_id=%d&service_id=%d&aid=%s&ticket=%s",
		strings.TrimPrefix(s.URL, "http"), time.Now().UnixNano(), serviceID, app.ID, app.ticket)
	return object{"URL": url, "ClientConfig": app.clientConfig()}, nil
}

func (s *Server) acceptSocket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	app := s.apps[r.FormValue("aid")]
	full := app != nil && len(app.sockets) >= maxSockets
	s.mu.Unlock()
	if app == nil || app.ticket != r.FormValue("ticket") || full {
		w.Header().Set("Handshake-Status", "514")
		w.Header().Set("Handshake-Msg", "auth failed")
		if full {
			w.Header().Set("Handshake-Autherrcode", "1000040350")
		}
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	sock := &socket{conn: conn}
	answerPing := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		if sock.silent.Load() {
			return nil
		}
		return answerPing(data)
	})

	s.mu.Lock()
	app.sockets = append(app.sockets, sock)
	s.mu.Unlock()
	app.wakeDispatcher()
	app.readFrames(sock)
	s.mu.Lock()
	app.sockets = slices.DeleteFunc(app.sockets, func(other *socket) bool { return other == sock })
	s.mu.Unlock()
}

func (a *App) readFrames(sock *socket) {
	for {
		_, data, err := sock.conn.ReadMessage()
		if err != nil {
			return
		}
		f, err := frame.Unmarshal(data)
		switch {
		case err != nil:
			return
		case sock.silent.Load():
		case f.Method == frame.Data:
			a.receiveAck(f)
		case f.Headers["type"] == "ping":
			a.server.mu.Lock()
			f.Headers["type"] = "pong"
			f.Payload = encode(a.clientConfig())
			a.server.mu.Unlock()
			sock.write(f)
		}
	}
}

func (a *App) receiveAck(f frame.Frame) {
	var response struct {
		Code int
		Data []byte
	}
	if json.Unmarshal(f.Payload, &response) != nil {
		return
	}
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	select {
	case a.inFlight[f.Headers["message_id"]] <- Ack{Code: response.Code, Body: response.Data}:
	default: // late or repeated
	}
}

// overSocket prepares an attempt on the next connection in turn. A half-open
// connection gets events, and loses them, until the client has opened a working one.
func (a *App) overSocket(payload []byte) attempt {
	candidates := a.liveSockets()
	if len(candidates) == 0 {
		candidates = a.sockets
	}
	a.frames++
	seq := a.frames
	sock := candidates[a.frames%uint64(len(candidates))]
	parts := [][]byte{payload}
	if a.splitAt > 0 {
		parts = slices.Collect(slices.Chunk(payload, a.splitAt))
	}
	id := newID("")
	acks := make(chan Ack, 1)
	timeout := a.clock.AckTimeout
	a.inFlight[id] = acks

	send := func() {
		for i, part := range parts {
			sock.write(frame.Frame{
				SeqID: seq, LogID: seq, Service: serviceID, Method: frame.Data, Payload: part,
				Headers: map[string]string{
					"type": "event", "message_id": id, "trace_id": id,
					"sum": strconv.Itoa(len(parts)), "seq": strconv.Itoa(i),
				},
			})
		}
	}
	await := func() (ack Ack) {
		select {
		case ack = <-acks:
		case <-time.After(timeout):
		case <-a.server.done:
		}
		a.server.mu.Lock()
		defer a.server.mu.Unlock()
		delete(a.inFlight, id)
		return ack
	}
	return attempt{send, await}
}
