package llm

import (
	"sync"

	"gatewayd/internal/transcript"
)

const (
	// minCachedText is the length from which looking a text up costs less than working on it again.
	minCachedText = 512
	// maxCachedText keeps a huge text from being in memory twice. Such a text is encoded in pieces as it is sent.
	maxCachedText = 256 << 10
)

// A TextCache keeps the token estimate and the JSON of a prompt's long texts for the next prompt. Each call
// in a conversation sends the same history again, which is then measured and encoded only once.
// Its zero value is empty, and a nil cache keeps nothing. It is safe for concurrent use.
type TextCache struct {
	mu sync.Mutex
	// current holds the texts of the latest prompt. previous holds those of the one before, until they are used again.
	current, previous map[string]*cachedText
}

type cachedText struct {
	tokens int    // zero until it has been estimated
	json   []byte // nil until it has been encoded
}

// beginPrompt drops the texts that the last prompt did not have, such as those that a summary has replaced.
func (c *TextCache) beginPrompt() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.previous = c.current
	c.current = nil
}

// Trim drops the texts that the latest prompt did not have. It returns how many bytes the remaining texts and their JSON take.
func (c *TextCache) Trim() (bytes int64) {
	if c == nil {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.previous = nil
	for text, cached := range c.current {
		bytes += int64(len(text) + cap(cached.json))
	}
	return bytes
}

// Keeps reports whether the cache keeps the results for text.
func (c *TextCache) Keeps(text string) bool {
	return c != nil && len(text) >= minCachedText && len(text) <= maxCachedText
}

// JSON returns what encode returns for text, which the caller must not change.
func (c *TextCache) JSON(text string, encode func(string) []byte) []byte {
	if !c.Keeps(text) {
		return encode(text)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.findOrAddLocked(text)
	if cached.json == nil {
		cached.json = encode(text)
	}
	return cached.json
}

// estimateTokens is [transcript.EstimateTokens].
func (c *TextCache) estimateTokens(text string) int {
	if !c.Keeps(text) {
		return transcript.EstimateTokens(text)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.findOrAddLocked(text)
	if cached.tokens == 0 {
		cached.tokens = transcript.EstimateTokens(text)
	}
	return cached.tokens
}

func (c *TextCache) findOrAddLocked(text string) *cachedText {
	if cached := c.current[text]; cached != nil {
		return cached
	}
	cached := c.previous[text]
	if cached == nil {
		cached = &cachedText{}
	}
	if c.current == nil {
		c.current = make(map[string]*cachedText, len(c.previous))
	}
	c.current[text] = cached
	return cached
}
