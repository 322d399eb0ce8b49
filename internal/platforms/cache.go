package platforms

import (
	"sync"
	"time"
)

// cacheGeneration is the number of entries in a full generation. A cache holds at most two generations.
const cacheGeneration = 2048

// Cache keeps recent values for a limited time. When the current generation of entries is full, the previous one is dropped.
type Cache[K comparable, V any] struct {
	ttl time.Duration

	mu       sync.Mutex
	current  map[K]cacheEntry[V]
	previous map[K]cacheEntry[V]
}

type cacheEntry[V any] struct {
	value   V
	expires time.Time
}

// NewCache returns a cache whose values last for ttl. It is safe for concurrent use.
func NewCache[K comparable, V any](ttl time.Duration) *Cache[K, V] {
	return &Cache[K, V]{ttl: ttl, current: map[K]cacheEntry[V]{}}
}

// Get returns the value under key, unless it has expired or been dropped.
func (c *Cache[K, V]) Get(key K) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.current[key]
	if !found {
		entry = c.previous[key]
	}
	if !time.Now().Before(entry.expires) {
		return value, false
	}
	return entry.value, true
}

// Put stores a value under key.
func (c *Cache[K, V]) Put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.current) >= cacheGeneration {
		c.previous = c.current
		c.current = map[K]cacheEntry[V]{}
	}
	c.current[key] = cacheEntry[V]{value, time.Now().Add(c.ttl)}
}
