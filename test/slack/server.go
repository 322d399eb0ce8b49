// Package slack emulates a Slack workspace on loopback: the Web API and Socket Mode.
//
// A gateway talks to it as it would to the real platform. A test plays the
// people: it posts in a [Chat] and reads back what they would see there.
package slack

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"gatewayd/test/emulation"
)

const teamID = "T0EMULATED"

// object is a JSON object.
type object = map[string]any

// Server is one emulated workspace.
type Server struct {
	// URL is the base of the Web API, whose methods are under /api/.
	URL string

	http    *http.Server
	done    chan struct{}
	workers sync.WaitGroup

	mu         sync.Mutex    // guards everything below and all apps, chats and messages
	changed    chan struct{} // closed and replaced whenever a chat changes
	apps       []*App
	people     map[string]string // names by user id
	chats      map[string]*Chat
	files      map[string]*storedFile
	tickets    map[string]*App
	lastMicros int64
	faults     emulation.Faults[Fault]
	rateLimits bool
	recent     map[string][]time.Time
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
		done:    make(chan struct{}),
		changed: make(chan struct{}),
		people:  map[string]string{},
		chats:   map[string]*Chat{},
		files:   map[string]*storedFile{},
		tickets: map[string]*App{},
		recent:  map[string][]time.Time{},
		calls:   map[string]int{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link", s.acceptSocket)
	mux.HandleFunc("POST /upload/v1/{id}", s.receiveUpload)
	mux.HandleFunc("GET /files-pri/{id}", s.serveFile)
	mux.HandleFunc("GET /{$}", signInPage)
	s.http = &http.Server{Handler: mux}
	s.workers.Go(func() { _ = s.http.Serve(listener) }) // ends with Close
	return s, nil
}

// Close stops the emulator and drops every socket.
func (s *Server) Close() {
	s.mu.Lock()
	close(s.done)
	for _, app := range s.apps {
		app.dropSockets()
	}
	s.mu.Unlock()
	s.http.Close()
	s.workers.Wait()
}

// Calls counts the API calls so far by method, such as "chat.postMessage".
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

// spawn runs work in a goroutine that Close waits for, unless the server is closed. The lock must be held.
func (s *Server) spawn(work func()) {
	select {
	case <-s.done:
	default:
		s.workers.Go(work)
	}
}

// sleep waits for d, and reports false if the server closed first.
func (s *Server) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.done:
		return false
	}
}

func (s *Server) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// nextTS returns a rising timestamp. All have the same length, so they compare as strings.
func (s *Server) nextTS() string {
	s.lastMicros = max(s.lastMicros+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastMicros/1e6, s.lastMicros%1e6)
}

func newID(prefix string) string { return prefix + rand.Text()[:10] }
