package slack

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Clock holds the timings of event delivery.
type Clock struct {
	PingInterval time.Duration
	AckTimeout   time.Duration   // how long an attempt waits for its acknowledgement
	Retries      []time.Duration // the pause before each redelivery
}

// CompressedClock keeps Slack's three-second acknowledgement timeout and its three
// redeliveries, but changes their pauses, which on Slack are 0, 1 and 5 minutes.
var CompressedClock = Clock{
	PingInterval: 5 * time.Second,
	AckTimeout:   3 * time.Second,
	Retries:      []time.Duration{time.Second, 4 * time.Second, 15 * time.Second},
}

// App is an installed app with a bot user and Socket Mode.
type App struct {
	ID, BotToken, AppToken    string
	BotName, BotUserID, BotID string

	server     *Server
	clock      Clock
	scopes     []string
	revoked    bool
	sockets    []*socket
	deliveries int // counts deliveries, which go to the sockets in rotation
	pending    map[string]chan struct{}
}

// AddApp installs an app that has every scope the emulator knows and runs on the [CompressedClock].
func (s *Server) AddApp(botName string) *App {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := newID("A")
	a := &App{
		ID: id, BotToken: "xoxb-" + rand.Text(), AppToken: "xapp-1-" + id + "-" + rand.Text(),
		BotName: botName, BotUserID: s.addPerson(botName), BotID: newID("B"),
		server: s, clock: CompressedClock, pending: map[string]chan struct{}{},
		scopes: []string{
			"app_mentions:read", "channels:history", "channels:read", "chat:write", "files:read", "files:write",
			"groups:history", "groups:read", "im:history", "im:write", "mpim:history", "mpim:read",
			"reactions:read", "reactions:write", "users:read",
		},
	}
	s.apps = append(s.apps, a)
	return a
}

// UserID is the id of the person with this name.
func UserID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("U%X", sum[:5])
}

// addPerson adds someone to the workspace, and returns their id.
func (s *Server) addPerson(name string) string {
	s.people[UserID(name)] = name
	return UserID(name)
}

// SetClock changes the timings of later sockets and deliveries.
func (a *App) SetClock(c Clock) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.clock = c
}

// RemoveScopes takes scopes, and the events that need them, from the bot.
func (a *App) RemoveScopes(scopes ...string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.scopes = slices.DeleteFunc(a.scopes, func(scope string) bool { return slices.Contains(scopes, scope) })
}

// SetRevoked revokes or restores the bot token. The app's sockets stay open.
func (a *App) SetRevoked(revoked bool) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.revoked = revoked
}

func (a *App) hasScope(scope string) bool { return scope == "" || slices.Contains(a.scopes, scope) }

func (s *Server) authTest(c *call) (object, error) {
	return object{
		"url": s.URL, "team": "Emulated", "team_id": teamID,
		"user": c.app.BotName, "user_id": c.app.BotUserID, "bot_id": c.app.BotID,
	}, nil
}

func (s *Server) userInfo(c *call) (object, error) {
	name, known := s.people[c.Get("user")]
	if !known {
		return nil, apiError("user_not_found")
	}
	return object{"user": object{"id": c.Get("user"), "name": name, "profile": object{"real_name": name, "display_name": ""}}}, nil
}

func (s *Server) botInfo(c *call) (object, error) {
	for _, a := range s.apps {
		if a.BotID == c.Get("bot") {
			return object{"bot": object{"id": a.BotID, "name": a.BotName, "app_id": a.ID, "user_id": a.BotUserID}}, nil
		}
	}
	return nil, apiError("bot_not_found")
}
