package guard

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// freeGuesses is how many wrong tokens an address may send at once. After those it gets one a second.
	freeGuesses = 20
	// maxClients bounds the addresses that are told apart. Any more share one allowance.
	maxClients = 4096
	// rememberedTokens is how many of an address's wrong tokens can be repeated at no cost: a
	// client with a stale token is not guessing, and must not lock out others at its address.
	rememberedTokens = 4
)

// guessLimiter slows each address that sends wrong tokens. The zero value is ready.
type guessLimiter struct {
	mu      sync.Mutex
	clients map[netip.Prefix]*client
	swept   time.Time
}

type client struct {
	limiter *rate.Limiter
	tried   []digest
}

// allow reports whether a client may be told if its token is right. A client that has used up
// its guesses is refused even with the right token, since it could otherwise go on guessing.
func (g *guessLimiter) allow(address netip.Addr, given digest, right bool, now time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sweepLocked(now)
	from := network(address)
	if g.clients[from] == nil && len(g.clients) >= maxClients {
		from = netip.Prefix{}
	}
	c := g.clients[from]
	switch {
	case right:
		return c == nil || c.limiter.TokensAt(now) >= 1
	case c == nil:
		c = &client{limiter: rate.NewLimiter(1, freeGuesses)}
		g.clients[from] = c
	case slices.Contains(c.tried, given):
		return true
	}
	if !c.limiter.AllowN(now, 1) {
		return false
	}
	c.tried = append(c.tried[max(0, len(c.tried)-rememberedTokens+1):], given)
	return true
}

// sweepLocked forgets, once a minute, the clients that have all their guesses back.
func (g *guessLimiter) sweepLocked(now time.Time) {
	if now.Sub(g.swept) < time.Minute {
		return
	}
	active := map[netip.Prefix]*client{}
	for from, c := range g.clients {
		if c.limiter.TokensAt(now) < freeGuesses {
			active[from] = c
		}
	}
	g.clients = active
	g.swept = now
}

// network returns the prefix that identifies a client: an IPv4 address, or the /64 in which an IPv6 host can pick any address.
func network(address netip.Addr) netip.Prefix {
	prefix, _ := address.Prefix(min(address.BitLen(), 64)) // peers without an IP address share the zero prefix
	return prefix
}
