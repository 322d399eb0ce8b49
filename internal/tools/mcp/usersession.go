package mcp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
)

// maxUserSessions bounds the servers that run on demand. At the limit, the least recently used one is stopped.
const maxUserSessions = 4096

// Credentials provides people's connections and their access tokens.
type Credentials interface {
	Connections(ctx context.Context, p connections.Person) ([]connections.Connection, error)
	// Token is a [Token] for one person and server.
	Token(ctx context.Context, p connections.Person, server, refused string) (string, error)
}

// userSessionKey identifies a user session. connection is empty for an installed server, because everyone who
// has installed it shares one session.
type userSessionKey struct{ server, connection string }

// userSession is a server that is started when a person needs it, and stopped when it has been idle.
type userSession struct {
	*server
	credentials atomic.Pointer[Credentials] // from the latest use, because a reload replaces the value
	lastUsed    time.Time
	expiry      *time.Timer
}

// PersonalSource supplies the tools of those of the named servers that a turn's person has connected or installed.
func (h *Hub) PersonalSource(names []string, credentials Credentials) tools.Source {
	return source(func(ctx context.Context, scope tools.Scope) (servers []*server) {
		person := connections.Person{Bot: scope.Bot, ID: scope.User}
		held, err := credentials.Connections(ctx, person)
		if err != nil && ctx.Err() == nil {
			h.log.Error("cannot read a person's connections", zap.Error(err))
		}
		for _, c := range held {
			if c.Lapsed || !slices.Contains(names, c.Name) {
				continue
			}
			if server, ok := h.serverFor(person, c, credentials); ok {
				servers = append(servers, server)
			}
		}
		return servers
	})
}

// CountTools returns how many tools one of a person's connections gives them now. If it does not work, reason says
// why.
func (h *Hub) CountTools(
	ctx context.Context, person connections.Person, c connections.Connection, credentials Credentials,
) (count int, reason string) {
	server, ok := h.serverFor(person, c, credentials)
	if !ok {
		return 0, "the server is no longer on offer"
	}
	now := server.awaitStartup(ctx)
	switch {
	case now.session != nil:
		return len(now.tools), ""
	case now.lastError == "":
		return 0, "the server has not answered yet"
	default:
		return 0, now.lastError
	}
}

// serverFor returns the server of a person's connection, and starts it if it is not running.
func (h *Hub) serverFor(person connections.Person, c connections.Connection, credentials Credentials) (*server, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	config, offered := h.onDemand[c.Name]
	if !offered || config.Kind() != c.Kind || h.ctx.Err() != nil {
		return nil, false
	}
	key := userSessionKey{server: c.Name}
	if config.SignsIn() {
		key.connection = c.ID
	}
	user := h.userSessions[key]
	if user == nil {
		user = h.startUserSession(key, config, person, credentials)
	}
	user.credentials.Store(&credentials)
	user.lastUsed = time.Now()
	user.expiry.Reset(h.timing.idle + config.Timeout) // leaves time for a call that begins now
	return user.server, true
}

// startUserSession starts a server on demand. The caller holds h.mu.
func (h *Hub) startUserSession(key userSessionKey, config Config, person connections.Person, credentials Credentials) *userSession {
	if len(h.userSessions) >= maxUserSessions {
		h.stopUserSession(slices.MinFunc(slices.Collect(maps.Keys(h.userSessions)), func(a, b userSessionKey) int {
			return h.userSessions[a].lastUsed.Compare(h.userSessions[b].lastUsed)
		}))
	}
	user := new(userSession)
	user.credentials.Store(&credentials)
	ctx, stop := context.WithCancel(h.ctx)
	d := dialer{config: config, version: h.version, log: h.log.With(zap.String("mcp_server", key.server))}
	user.server = newServer(key.server, d, h.timing, h.metrics.forOnDemand(key.server), stop)
	user.timing.startupWait = h.timing.onDemandWait
	if config.SignsIn() {
		user.wanted = make(notifier, 1)
		user.token = func(ctx context.Context, refused string) (string, error) {
			return (*user.credentials.Load()).Token(ctx, person, key.server, refused)
		}
	}
	user.expiry = time.AfterFunc(h.timing.idle, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.userSessions[key] == user && time.Since(user.lastUsed) >= h.timing.idle {
			h.stopUserSession(key)
		}
	})
	h.userSessions[key] = user
	h.metrics.userSessions.Inc()
	h.running.Go(func() { user.run(ctx) })
	return user
}

// stopUserSession stops a server that runs on demand. The caller holds h.mu.
func (h *Hub) stopUserSession(key userSessionKey) {
	h.userSessions[key].expiry.Stop()
	h.userSessions[key].stop()
	delete(h.userSessions, key)
	h.metrics.userSessions.Dec()
}

// reloadOnDemand records which servers run on demand, and stops the user sessions whose settings have changed.
// It returns the other servers, which all people share. The caller holds h.mu.
func (h *Hub) reloadOnDemand(servers map[string]Config) (shared map[string]Config) {
	shared = map[string]Config{}
	h.onDemand = map[string]Config{}
	for name, config := range servers {
		if config.Kind() == "" {
			shared[name] = config
		} else {
			h.onDemand[name] = config
		}
	}
	for key, user := range h.userSessions {
		if !reflect.DeepEqual(user.config, h.onDemand[key.server]) {
			h.stopUserSession(key)
		}
	}
	return shared
}
