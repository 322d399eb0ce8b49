// Package wecom emulates the long connection of WeCom's smart bots, for one bot. It refuses what WeCom is
// documented or reported to refuse, and keeps nothing for a bot that is away.
//
// No source gives the codes for a malformed card or upload (40006, 40007, 42014, 42037, 42039), for too many
// uploads (45009), or for a push to someone who has never written (93006). They are modelled on WeCom's
// other APIs. The adapter takes any code that it does not know for a rejection.
package wecom

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"gatewayd/test/emulation"
)

// BotName is the name under which people mention the bot.
const BotName = "Help Desk"

// Settings are the emulator's limits. [Server.Configure] changes them.
type Settings struct {
	// StreamLimit is how long after its first frame a stream takes more.
	StreamLimit time.Duration
	// LinkLifetime is how long a file that a person sent can be downloaded.
	LinkLifetime time.Duration
	// RateLimits allows a chat only 30 messages a minute and 1,000 an hour, and the bot 30 uploads a minute.
	RateLimits bool
	// Strict refuses a push to a chat in which nobody has written to the bot.
	Strict bool
}

// Server is a running emulator. It is safe for concurrent use.
type Server struct {
	// URL serves the socket, people's files and the pages of the QR flow.
	URL    string
	BotID  string
	Secret string

	http     *http.Server
	faults   emulation.Faults[Fault]
	closed   chan struct{}
	handlers sync.WaitGroup

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced at each change
	settings      Settings
	sockets       map[*socket]bool
	subscriber    *socket
	subscriptions int
	evictions     int
	refusals      []string
	chats         map[string]*Chat // by a group's id, or a person's
	taskIDs       map[string]bool
	files         map[string]servedFile
	uploads       map[string]*upload
	uploadedAt    []time.Time
	media         map[string]*File
	scanStatus    string
}

// Listen starts an emulator.
func Listen(addr string) (*Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), BotID: "aib" + rand.Text(), Secret: rand.Text(),
		closed: make(chan struct{}), changed: make(chan struct{}),
		settings: Settings{StreamLimit: 6 * time.Minute, LinkLifetime: 5 * time.Minute, Strict: true},
		sockets:  map[*socket]bool{}, chats: map[string]*Chat{}, taskIDs: map[string]bool{},
		files: map[string]servedFile{}, uploads: map[string]*upload{}, media: map[string]*File{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.serveSocket)
	routes.HandleFunc("GET /files/{id}", s.serveFile)
	routes.HandleFunc("GET /ai/qc/generate", s.serveCode)
	routes.HandleFunc("GET /ai/qc/query_result", s.serveScanResult)
	s.http = &http.Server{Handler: routes}
	s.handlers.Go(func() { _ = s.http.Serve(listener) })
	return s, nil
}

// Close ends the emulator and waits for its sockets.
func (s *Server) Close() {
	s.mu.Lock()
	close(s.closed)
	s.mu.Unlock()
	s.http.Close()
	s.DropSockets()
	s.handlers.Wait()
}

// Configure changes the emulator's limits.
func (s *Server) Configure(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// UserID returns the id of the person with this name. Like WeCom's encrypted ids, it does not show the name.
func UserID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("wo%x", sum[:12])
}

// Refusals describes the commands that got an error.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// Subscriptions counts the subscriptions that have succeeded, and those of them that evicted an earlier one.
func (s *Server) Subscriptions() (all, evicting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.subscriptions, s.evictions
}

// WaitSubscribed waits until the bot has a subscription, and reports whether that happened in time.
func (s *Server) WaitSubscribed(timeout time.Duration) bool {
	return s.wait(timeout, func() bool { return s.subscriber != nil })
}

// wait waits until holds, which runs under the lock, reports true.
func (s *Server) wait(timeout time.Duration, holds func() bool) bool {
	snapshot := func() (bool, <-chan struct{}) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return holds(), s.changed
	}
	return emulation.Wait(timeout, snapshot, func(held bool) bool { return held })
}

func (s *Server) notifyLocked() {
	close(s.changed)
	s.changed = make(chan struct{})
}
