// Package dingtalk emulates DingTalk for one company with one app: the Stream gateway, both of
// its HTTP APIs, and the people who write to the app's robot. It refuses what DingTalk refuses.
package dingtalk

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"gatewayd/test/emulation"
)

const (
	corpID      = "ding8c1f0a77"
	botUserID   = "$:LWCP_v1:$cm9ib3Q="
	maxBodySize = 21 << 20
)

// Server is the emulator. It is safe for concurrent use.
type Server struct {
	// URL serves both api.dingtalk.com and oapi.dingtalk.com.
	URL          string
	ClientID     string
	ClientSecret string

	http    *http.Server
	faults  emulation.Faults[Fault]
	closed  chan struct{}
	workers sync.WaitGroup

	mu           sync.Mutex
	changed      chan struct{} // closed and replaced whenever the lock is released after a change
	calls        map[string]int
	refusals     []string
	tokens       map[string]bool
	tickets      map[string]ticket
	sockets      []*socket
	deliveries   map[string]*Delivery // by the id of each frame that carried one
	chats        map[string]*Chat     // by conversation id
	handles      map[string]*handle
	files        map[string]*File // by download code or media id
	cards        map[string]*card
	departments  map[string][]Department // by user id
	recentCalls  []time.Time
	settings     Settings
	registration string // the status that a poll gets
}

// Settings are the states of a company and its app that a test can change.
type Settings struct {
	// RedeliverAfter is how long DingTalk waits for an ack before it delivers a message again. Zero means never.
	RedeliverAfter time.Duration
	// RateLimits turns on the limits of 20 calls a second and of 20 messages a minute in a group.
	RateLimits bool
	// QuotaSpent refuses every API call that counts against the monthly quota.
	QuotaSpent bool
	// InboundQuotaSpent delivers people's messages without their content.
	InboundQuotaSpent bool
	// OnlyListedFileTypes refuses a file of a type that the documentation does not list.
	OnlyListedFileTypes bool
	// MissingScopes are the permissions that the app lacks.
	MissingScopes []string
}

// Listen starts an emulator.
func Listen(addr string) (*Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), ClientID: "ding" + rand.Text()[:16], ClientSecret: rand.Text(),
		closed: make(chan struct{}), changed: make(chan struct{}), registration: "WAITING",
		calls: map[string]int{}, tokens: map[string]bool{}, tickets: map[string]ticket{}, deliveries: map[string]*Delivery{},
		chats: map[string]*Chat{}, handles: map[string]*handle{}, files: map[string]*File{}, cards: map[string]*card{},
		departments: map[string][]Department{},
	}
	mux := http.NewServeMux()
	for _, r := range s.routes() {
		mux.HandleFunc(r.method+" "+r.path, func(w http.ResponseWriter, req *http.Request) { s.serve(r, w, req) })
	}
	mux.HandleFunc("GET /connect", s.serveSocket)
	mux.HandleFunc("GET /files/{name}", s.serveFile)
	s.http = &http.Server{Handler: mux}
	s.workers.Go(func() { _ = s.http.Serve(listener) }) // it always ends with an error
	return s, nil
}

// Close stops the emulator, and waits for its goroutines.
func (s *Server) Close() {
	s.mu.Lock()
	close(s.closed)
	s.mu.Unlock()
	s.http.Close()
	s.DropSockets()
	s.workers.Wait()
}

// change runs apply under the lock, and wakes whoever waits for a change.
func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// WaitUntil waits until holds returns true, and reports whether it did in time. It asks again after each change in the emulator.
func (s *Server) WaitUntil(timeout time.Duration, holds func() bool) bool {
	return emulation.Wait(timeout, func() (bool, <-chan struct{}) {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		return holds(), changed
	}, func(held bool) bool { return held })
}

// Configure changes the settings.
func (s *Server) Configure(apply func(*Settings)) { s.change(func() { apply(&s.settings) }) }

// InvalidateTokens makes DingTalk refuse every access token that it has issued.
func (s *Server) InvalidateTokens() { s.change(func() { clear(s.tokens) }) }

// Calls counts the calls to a path.
func (s *Server) Calls(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[path]
}

// QuotaUsed counts the calls that the company's monthly quota of API calls pays for.
func (s *Server) QuotaUsed() (calls int) {
	for _, r := range s.routes() {
		if r.auth != noToken {
			calls += s.Calls(r.path)
		}
	}
	return calls
}

// Refusals describes the calls that got an error which no test injected.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// UserID returns the user id of the person with this name.
func UserID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%03d%03d%03d%03d%03d", sum[0], sum[1], sum[2], sum[3], sum[4])
}

// opaqueID returns an id in DingTalk's style, which holds the characters / + and =.
func opaqueID(prefix, seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return prefix + "/+" + base64.StdEncoding.EncodeToString(sum[:16])
}

// object is a JSON object in an answer or an event.
type object = map[string]any

// A call is a request whose body has been read.
type call struct {
	*http.Request
	body []byte
}

// decode reads the JSON body. Unlike DingTalk, Go ignores the case of a key, so the keys that a route requires are checked exactly.
func (c call) decode(into any, required ...string) *refusal {
	var keys map[string]json.RawMessage
	if c.Header.Get("Content-Type") != "application/json" || json.Unmarshal(c.body, &keys) != nil || json.Unmarshal(c.body, into) != nil {
		return refuse("InvalidJSON")
	}
	for _, key := range required {
		if value := string(keys[key]); value == "" || value == `""` || value == "null" {
			return refuse("Missing" + key)
		}
	}
	return nil
}

// A refusal is an error. A numeric code is one of the older API, which answers with status 200.
type refusal struct {
	status int
	code   string
}

func refuse(code string) *refusal { return &refusal{status: http.StatusBadRequest, code: code} }

func (r *refusal) write(w http.ResponseWriter) {
	if number, err := strconv.Atoi(r.code); err == nil {
		writeJSON(w, http.StatusOK, object{"errcode": number, "errmsg": "refused"})
		return
	}
	writeJSON(w, r.status, object{"code": r.code, "message": "refused", "requestid": rand.Text()})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func (s *Server) serve(r route, w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxBodySize))
	if err != nil {
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	s.change(func() { s.calls[r.path]++ })
	loseResponse, answered := s.applyFault(r, w, req)
	if answered {
		return
	}
	var answer object
	var refused *refusal
	s.change(func() {
		refused = s.authorize(r, req)
		if refused == nil {
			answer, refused = r.handle(call{req, body})
		}
		if refused != nil {
			s.refusals = append(s.refusals, r.path+": "+refused.code)
		}
	})
	switch {
	case loseResponse:
		panic(http.ErrAbortHandler)
	case refused != nil:
		refused.write(w)
	case r.path == PathOpen && req.Header.Get("Accept") != "application/json":
		_, _ = fmt.Fprintf(w, "<Response><endpoint>%s</endpoint><ticket>%s</ticket></Response>", answer["endpoint"], answer["ticket"])
	default:
		writeJSON(w, http.StatusOK, answer)
	}
}
