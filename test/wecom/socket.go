package wecom

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// A refusal is an error code and its text.
type refusal struct {
	code int
	text string
}

func (r *refusal) Error() string { return fmt.Sprintf("%d %s", r.code, r.text) }

// A frame is what the emulator writes: a callback, or an answer, which has no Cmd.
type frame struct {
	Cmd     string  `json:"cmd,omitempty"`
	Headers headers `json:"headers"`
	Body    any     `json:"body,omitempty"`
	Code    *int    `json:"errcode,omitempty"`
	Text    string  `json:"errmsg,omitempty"`
}

type headers struct {
	RequestID string `json:"req_id"`
}

// A command is what the bot writes. Its body has the fields of every command.
type command struct {
	Cmd     string  `json:"cmd"`
	Headers headers `json:"headers"`
	Body    struct {
		BotID  string `json:"bot_id"`
		Secret string `json:"secret"`
		messageFields
		uploadFields
	} `json:"body"`
}

type socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
	// requests holds the callbacks that were sent on this socket, by request id. The server's lock guards it.
	requests map[string]*callbackRequest
}

// A callbackRequest is a callback that the bot may answer.
type callbackRequest struct {
	// cmd is the one command that may answer it.
	cmd     string
	chat    *Chat
	expires time.Time
	card    *Message // the card that was clicked
	streams map[string]*Message
}

func (k *socket) write(f frame) {
	k.writing.Lock()
	defer k.writing.Unlock()
	_ = k.conn.WriteJSON(f) // the reader notices a broken socket
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.awaitThaw()
	conn, err := (&websocket.Upgrader{}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	k := &socket{conn: conn, requests: map[string]*callbackRequest{}}
	if added := s.addSocket(k); !added {
		return
	}
	defer s.handlers.Done()
	defer s.removeSocket(k)
	conn.SetCloseHandler(func(int, string) error {
		s.removeSocket(k)
		return nil
	})
	for {
		var c command
		if err := conn.ReadJSON(&c); err != nil {
			return
		}
		s.awaitThaw()
		s.handle(k, c)
	}
}

func (s *Server) addSocket(k *socket) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.closed:
		return false
	default:
		s.sockets[k] = true
		s.handlers.Add(1)
		return true
	}
}

func (s *Server) removeSocket(k *socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sockets, k)
	if s.subscriber == k {
		s.subscriber = nil
	}
	s.notifyLocked()
}

// DropSockets closes every socket without a close frame, which a client sees as status 1006.
func (s *Server) DropSockets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriber = nil
	for k := range s.sockets {
		k.conn.Close()
	}
}

// Unsubscribe forgets the bot's subscription, and leaves its socket open.
func (s *Server) Unsubscribe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriber = nil
}

// handle carries out a command and answers it, as far as the faults let it.
func (s *Server) handle(k *socket, c command) {
	fault, injection := s.faults.Hit(func(f Fault) bool { return f.breaks(c) })
	if injection == nil {
		k.write(s.apply(k, c))
		return
	}
	switch fault.Kind {
	case Refuse:
		k.write(frame{Headers: c.Headers, Code: &fault.Code, Text: "injected"})
	case LoseAnswer:
		s.apply(k, c)
	case LoseSocket:
		s.apply(k, c)
		s.removeSocket(k)
		k.conn.Close()
	case AnswerLate:
		answer := s.apply(k, c)
		s.handlers.Go(func() {
			s.awaitLift(injection)
			k.write(answer)
		})
	}
}

// apply carries out a command, and returns its answer.
func (s *Server) apply(k *socket, c command) frame {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.notifyLocked()
	body, refused := s.applyLocked(k, c)
	if refused != nil {
		s.refusals = append(s.refusals, c.Cmd+": "+refused.Error())
		return frame{Headers: c.Headers, Code: &refused.code, Text: refused.text}
	}
	return frame{Headers: c.Headers, Code: new(0), Text: "ok", Body: body}
}

func (s *Server) applyLocked(k *socket, c command) (body any, refused *refusal) {
	switch {
	case c.Headers.RequestID == "":
		return nil, &refusal{846605, "invalid req_id"}
	case c.Cmd == "aibot_subscribe":
		return nil, s.subscribeLocked(k, c.Body.BotID, c.Body.Secret)
	case c.Cmd == "ping": // even an evicted socket answers pings
		return nil, nil
	case s.subscriber != k:
		return nil, &refusal{846609, "aibot websocket not subscribed"}
	}
	switch c.Cmd {
	case "aibot_respond_msg", "aibot_respond_welcome_msg", "aibot_respond_update_msg":
		return nil, s.respondLocked(c.Cmd, k.requests[c.Headers.RequestID], c.Body.messageFields)
	case "aibot_send_msg":
		return nil, s.pushLocked(c.Body.messageFields)
	case "aibot_upload_media_init":
		return s.startUploadLocked(c.Body.uploadFields)
	case "aibot_upload_media_chunk":
		return nil, s.addChunkLocked(c.Body.uploadFields)
	case "aibot_upload_media_finish":
		return s.finishUploadLocked(c.Body.UploadID)
	}
	return nil, &refusal{40058, "unknown cmd"}
}

// subscribeLocked makes k the bot's socket. The socket that it evicts is told, and stays open.
func (s *Server) subscribeLocked(k *socket, botID, secret string) *refusal {
	if botID != s.BotID || secret != s.Secret {
		return &refusal{853000, "invalid bot_id or secret"}
	}
	if old := s.subscriber; old != nil && old != k {
		s.evictions++
		old.write(frame{Cmd: "aibot_event_callback", Headers: headers{rand.Text()}, Body: callback{
			ID: rand.Text(), BotID: s.BotID, content: content{Type: "event"}, Event: &event{Type: "disconnected_event"},
		}})
	}
	s.subscriber = k
	s.subscriptions++
	return nil
}

// deliver sends a callback to the bot, and reports false if it has no subscription. The callback is then lost.
func (s *Server) deliver(cmd string, body callback, request callbackRequest) bool {
	id := rand.Text()
	request.streams = map[string]*Message{}
	s.mu.Lock()
	k := s.subscriber
	if k != nil {
		k.requests[id] = &request
	}
	s.mu.Unlock()
	if k != nil {
		k.write(frame{Cmd: cmd, Headers: headers{id}, Body: body})
	}
	return k != nil
}

// SendRaw writes a frame to the bot as it is, valid or not.
func (s *Server) SendRaw(data json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if k := s.subscriber; k != nil {
		k.writing.Lock()
		defer k.writing.Unlock()
		_ = k.conn.WriteMessage(websocket.TextMessage, data)
	}
}
