// Package mcp offers agents the tools of Model Context Protocol servers.
//
// A [Hub] owns a server for each configured name. A server keeps one session alive and publishes
// its tools. A dialer opens the session, over HTTP or over the stdio of a child process.
// A server that people must first connect or install runs only on demand, as a userSession.
package mcp

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
)

// Options say what a [Hub] connects to.
type Options struct {
	Servers map[string]Config
	Log     *zap.Logger           // may be nil
	Metrics prometheus.Registerer // may be nil
	Version string                // gatewayd's version, which servers are told
}

// timing holds the intervals and timeouts with which servers are supervised. Tests shorten them.
type timing struct {
	startupWait  time.Duration // how long after a server's start a turn still waits for its tools
	onDemandWait time.Duration // replaces startupWait for a server that is started on demand
	minTimeout   time.Duration // the least time allowed for a handshake or a ping
	ping         time.Duration // between pings
	relist       time.Duration // between listings, for servers that do not announce changes
	firstBackoff time.Duration // before a restart; doubles up to maxBackoff
	maxBackoff   time.Duration
	idle         time.Duration // how long a server that was started on demand may go unused
}

func defaultTiming() timing {
	return timing{
		startupWait:  3 * time.Second,
		onDemandWait: 15 * time.Second,
		minTimeout:   30 * time.Second,
		ping:         30 * time.Second,
		relist:       5 * time.Minute,
		firstBackoff: 500 * time.Millisecond,
		maxBackoff:   30 * time.Second,
		idle:         10 * time.Minute,
	}
}

// Hub owns the sessions with all servers. It is safe for concurrent use.
type Hub struct {
	ctx     context.Context
	cancel  context.CancelFunc
	log     *zap.Logger
	version string
	timing  timing
	metrics *metrics
	running sync.WaitGroup

	mu           sync.Mutex
	servers      map[string]*server
	onDemand     map[string]Config // the servers that people must first connect or install
	userSessions map[userSessionKey]*userSession
}

// Start returns at once and connects in the background, until ctx ends or the Hub is closed.
func Start(ctx context.Context, options Options) *Hub { return start(ctx, options, defaultTiming()) }

func start(ctx context.Context, options Options, timing timing) *Hub {
	h := &Hub{
		log:          cmp.Or(options.Log, zap.NewNop()),
		version:      options.Version,
		timing:       timing,
		metrics:      newMetrics(options.Metrics),
		servers:      map[string]*server{},
		userSessions: map[userSessionKey]*userSession{},
	}
	h.ctx, h.cancel = context.WithCancel(ctx)
	h.Reload(options.Servers)
	return h
}

// Reload starts the servers that are new, stops those that are gone and restarts those whose
// settings changed, without waiting for any. The others, and their calls, are left alone.
func (h *Hub) Reload(servers map[string]Config) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return
	}
	servers = h.reloadOnDemand(servers)
	for name, old := range h.servers {
		if _, kept := servers[name]; !kept {
			old.stop()
			delete(h.servers, name)
			h.metrics.forget(name)
		}
	}
	for name, config := range servers {
		if old := h.servers[name]; old == nil || !reflect.DeepEqual(old.config, config) {
			h.servers[name] = h.startServer(name, config, old)
		}
	}
}

// startServer starts a server once its predecessor, which may hold a port or a lock, has ended.
func (h *Hub) startServer(name string, config Config, predecessor *server) *server {
	log := h.log.With(zap.String("mcp_server", name))
	ctx, stop := context.WithCancel(h.ctx)
	s := newServer(name, dialer{config: config, version: h.version, log: log}, h.timing, h.metrics.forShared(name), stop)
	h.running.Go(func() {
		if predecessor != nil {
			predecessor.stop()
			<-predecessor.ended
		}
		s.run(ctx)
	})
	return s
}

// Close ends every session and returns when every child process is gone.
func (h *Hub) Close() {
	h.mu.Lock()
	h.cancel()
	for key := range h.userSessions {
		h.stopUserSession(key)
	}
	h.mu.Unlock()
	h.running.Wait()
}

// Status describes the state of one server.
type Status struct {
	Name      string `json:"name"`
	Connected bool   `json:"connected"`
	Tools     int    `json:"tools"`
	// LastError is why the last session failed or ended. It stays after a new one is made.
	LastError string `json:"last_error,omitempty"`
	// Warnings name the tools that are not offered, and why.
	Warnings []string `json:"warnings,omitempty"`
}

// Status describes every server that all people share, in the order of their names. It holds no secrets.
func (h *Hub) Status() []Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := make([]Status, 0, len(h.servers))
	for _, name := range slices.Sorted(maps.Keys(h.servers)) {
		now := h.servers[name].state.Load()
		all = append(all, Status{
			Name: name, Connected: now.session != nil, Tools: len(now.tools),
			LastError: now.lastError, Warnings: slices.Clone(now.warnings),
		})
	}
	return all
}

func (h *Hub) server(name string) (*server, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s, ok := h.servers[name]
	return s, ok
}
