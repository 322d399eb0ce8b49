// Package telegram emulates Telegram's Bot API on loopback.
//
// A gateway talks to it as it would to the real service. A test plays the
// people: it posts in a [Chat] and reads back what they would see there.
//
// Where Telegram silently drops something, such as an entity that breaks the
// nesting rules, the emulator refuses the call. It does not support parse_mode.
package telegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"gatewayd/test/emulation"
)

const maxRefusals = 100

// object is a JSON object.
type object = map[string]any

// Server is one emulated Telegram.
type Server struct {
	// URL stands for https://api.telegram.org.
	URL string

	http *http.Server

	mu         sync.Mutex    // guards everything below and all bots, chats and messages
	changed    chan struct{} // closed and replaced at every change
	serial     int64
	bots       []*Bot
	chats      []*Chat
	files      map[string]*File
	faults     emulation.Faults[Fault]
	rateLimits bool
	calls      map[string]int
	refusals   []string
}

// Listen starts an emulator on addr, such as "127.0.0.1:0". Rate limits start off.
func Listen(addr string) (*Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL:     "http://" + listener.Addr().String(),
		changed: make(chan struct{}),
		files:   map[string]*File{},
		calls:   map[string]int{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", s.serve)
	mux.HandleFunc("GET /file/{bot}/documents/{file}", s.serve)
	s.http = &http.Server{Handler: mux}
	go func() { _ = s.http.Serve(listener) }() // ends with Close
	return s, nil
}

// Close stops the emulator and drops every socket.
func (s *Server) Close() { s.http.Close() }

// Calls counts the calls so far by method, such as "sendMessage". Fetching a file is "download".
func (s *Server) Calls() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.calls)
}

// Refusals describes the first calls that got an error, not counting injected faults.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) nextID() int64 {
	s.serial++
	return s.serial
}

func (s *Server) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// await waits until done returns true, and reports whether that happened before the timeout
// or cancel. The caller holds the lock, which is released while waiting.
func (s *Server) await(timeout time.Duration, cancel <-chan struct{}, done func() bool) bool {
	deadline := time.After(timeout)
	for over := false; !done(); {
		if over {
			return false
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-deadline:
			over = true
		case <-cancel:
			over = true
		}
		s.mu.Lock()
	}
	return true
}

// apiError is an error as the API reports it.
type apiError struct {
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  object `json:"parameters,omitempty"`
	OK          bool   `json:"ok"`
}

func badRequest(why string) *apiError {
	return &apiError{Code: http.StatusBadRequest, Description: "Bad Request: " + why}
}

func tooManyRequests(seconds int) *apiError {
	return &apiError{
		Code:        http.StatusTooManyRequests,
		Description: fmt.Sprint("Too Many Requests: retry after ", seconds),
		Parameters:  object{"retry_after": seconds},
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	c, apiErr := readCall(w, r)
	var result any
	if apiErr == nil {
		result, apiErr = s.answer(c)
	}
	switch file, isFile := result.(*File); {
	case c.fault == ResponseLost:
		panic(http.ErrAbortHandler)
	case apiErr != nil:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(apiErr.Code)
		_ = json.NewEncoder(w).Encode(apiErr) // the caller may have left
	case isFile:
		_, _ = w.Write(file.Data)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"ok": true, "result": result})
	}
}

func (s *Server) answer(c *call) (any, *apiError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.notify()
	s.calls[c.method]++
	if injected := s.applyFault(c); injected != nil {
		return nil, injected
	}
	result, apiErr := s.apply(c)
	if apiErr != nil && len(s.refusals) < maxRefusals {
		s.refusals = append(s.refusals, c.method+": "+apiErr.Description)
	}
	return result, apiErr
}

func (s *Server) apply(c *call) (any, *apiError) {
	i := slices.IndexFunc(s.bots, func(b *Bot) bool { return "bot"+b.Token == c.PathValue("bot") && !b.revoked })
	if i < 0 {
		return nil, &apiError{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	}
	b := s.bots[i]
	method := map[string]func(*call) (any, *apiError){
		"getme":               b.getMe,
		"getwebhookinfo":      b.getWebhookInfo,
		"getupdates":          b.getUpdates,
		"getfile":             s.getFile,
		"download":            s.download,
		"answercallbackquery": b.answerCallbackQuery,
		"getchatmember":       b.inChat(getChatMember),
		"sendmessage":         b.inChat(sendMessage),
		"sendphoto":           b.inChat(sendPhoto),
		"senddocument":        b.inChat(sendDocument),
		"sendchataction":      b.inChat(sendChatAction),
		"editmessagetext":     b.inChat(editMessageText),
		"deletemessage":       b.inChat(deleteMessage),
	}[strings.ToLower(c.method)]
	if method == nil {
		return nil, &apiError{Code: http.StatusNotFound, Description: "Not Found"}
	}
	return method(c)
}

func methodOf(r *http.Request) string { return cmp.Or(r.PathValue("method"), "download") }
