package mcp

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
)

// fakeCredentials reports that every person has connected the server "s", with their name as the token.
type fakeCredentials connections.Kind

func (e fakeCredentials) Connections(_ context.Context, p connections.Person) ([]connections.Connection, error) {
	return []connections.Connection{{ID: p.ID, Name: "s", Kind: connections.Kind(e)}}, nil
}

func (fakeCredentials) Token(_ context.Context, p connections.Person, _, _ string) (string, error) {
	return p.ID, nil
}

func (b *fixture) as(user string, kind connections.Kind) *fixture {
	b.box = tools.NewToolbox(tools.ToolboxOptions{Sources: []tools.Source{b.hub.Source([]string{"s"}),
		b.hub.PersonalSource([]string{"s"}, fakeCredentials(kind))}})
	b.scope.User = user
	return b
}

func (b *fixture) userSessions() (servers []*server) {
	b.hub.mu.Lock()
	defer b.hub.mu.Unlock()
	for _, v := range b.hub.userSessions {
		servers = append(servers, v.server)
	}
	return servers
}

func onDemand(idle time.Duration) timing {
	p := fastTiming()
	p.onDemandWait, p.idle, p.ping, p.relist = longTimeout, idle, time.Millisecond, time.Hour
	return p
}

// awaitRequestsToASharedServer runs a shared server on the same timing, until its pings have made so many requests.
func (b *fixture) awaitRequestsToASharedServer(count int32) {
	var requests atomic.Int32
	reached := make(chan struct{})
	inner := handler(b.T, newSDKServer(nil))
	shared := listen(b.T, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == count {
			close(reached)
		}
		inner.ServeHTTP(w, r)
	}))
	options := Options{Servers: map[string]Config{"shared": {URL: shared.URL, Timeout: longTimeout}}}
	hub := start(b.Context(), options, b.hub.timing)
	defer hub.Close()
	<-reached
}

func TestEachPersonHasASessionThatIsSilentBetweenUses(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	var last atomic.Value
	inner := handler(t, newSDKServer(nil))
	url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		last.Store(r.Header.Get("Authorization"))
		inner.ServeHTTP(w, r)
	})).URL
	b := newFixture(t, Config{URL: url, Auth: "oauth"}, onDemand(longTimeout))
	if b.names() != "" || b.as("alice", connections.Install).names() != "" || requests.Load() != 0 {
		t.Fatal("the server was offered or reached without a connection of its kind")
	}
	for _, user := range []string{"alice", "bob", "alice"} {
		tool, found := b.as(user, connections.OAuth).box.Find(t.Context(), b.scope, "s__echo")
		if !found || b.run(tool, "{}").Failed || last.Load() != "Bearer "+user {
			t.Fatalf("the call of %s was made as %q", user, last.Load())
		}
	}
	before := requests.Load()
	b.awaitRequestsToASharedServer(50)
	if len(b.userSessions()) != 2 || requests.Load() != before {
		t.Errorf("%d sessions made %d requests of their own accord", len(b.userSessions()), requests.Load()-before)
	}
}

func TestInstalledServerIsSharedAndEndsWhenWithdrawn(t *testing.T) {
	t.Parallel()
	b := newFixture(t, Config{URL: listen(t, handler(t, newSDKServer(nil))).URL, Catalogue: true}, onDemand(longTimeout))
	if b.as("alice", connections.Install).names() != "s__echo" || b.as("bob", connections.Install).names() != "s__echo" ||
		len(b.userSessions()) != 1 {
		t.Fatalf("%d sessions offer %q", len(b.userSessions()), b.names())
	}
	running := b.userSessions()[0]
	b.hub.Reload(nil)
	<-running.ended
	if b.names() != "" {
		t.Error("a withdrawn server is still offered")
	}
}

func TestIdleSessionEnds(t *testing.T) {
	t.Parallel()
	b := newFixture(t, Config{URL: listen(t, handler(t, newSDKServer(nil))).URL, Catalogue: true, Timeout: time.Millisecond},
		onDemand(time.Millisecond))
	running, _ := b.hub.serverFor(connections.Person{}, connections.Connection{Name: "s", Kind: connections.Install}, fakeCredentials(""))
	<-running.ended
	if len(b.userSessions()) != 0 {
		t.Error("it is still kept")
	}
}
