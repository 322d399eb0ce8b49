package turns

import (
	"container/list"
	"slices"
	"sync"

	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// maxCachedTranscripts bounds the cache by count as well as by bytes, because each collection of garbage visits every entry.
const maxCachedTranscripts = 256

// A transcriptCache holds the recent transcripts of the turns that ended last, so that a conversation's next
// turn need not read, decode, measure and encode its history again. It is safe for concurrent use.
type transcriptCache struct {
	maxBytes int64

	mu             sync.Mutex
	bytes          int64
	oldestFirst    list.List // of *cachedTranscript
	byConversation map[int64]*list.Element
}

// A cachedTranscript is what a turn had in memory when it ended.
type cachedTranscript struct {
	// lease is the one under which the turn ended.
	lease store.Lease
	// entries is what [store.Queries.RecentEntries] would have returned then. It is not empty.
	entries []transcript.Entry
	texts   *llm.TextCache
	bytes   int64
}

// isCurrent reports whether the store still had the same entries when c was claimed.
// Any other claim or an erasure raises the epoch, an append raises the last entry, and retention raises the first.
func (t *cachedTranscript) isCurrent(c store.Conversation) bool {
	first, last := t.entries[0], t.entries[len(t.entries)-1]
	return c.Turn == 0 && c.Epoch == t.lease.Epoch+1 && c.LastEntry == last.ID && c.FirstEntry <= first.ID
}

// take removes a conversation's transcript from the cache. It returns nil if there was none, or if it was out of date.
func (c *transcriptCache) take(claimed store.Conversation) *cachedTranscript {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.removeLocked(claimed.ID)
	if cached == nil || !cached.isCurrent(claimed) {
		return nil
	}
	return cached
}

// put adds the entries that a turn held when it ended, and drops the oldest transcripts to make room.
// The caller must not change entries or texts afterwards.
func (c *transcriptCache) put(lease store.Lease, entries []transcript.Entry, texts *llm.TextCache) {
	textBytes := texts.Trim()
	// The sum is too high, because long texts are in both. textBytes is needed for texts that no entry has, such as the system prompt.
	bytes := transcript.Bytes(entries) + textBytes
	if bytes > c.maxBytes || !servesNextTurn(entries) {
		return
	}
	cached := &cachedTranscript{lease: lease, entries: entries, texts: texts, bytes: bytes}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeLocked(lease.ID)
	for c.bytes+bytes > c.maxBytes || c.oldestFirst.Len() >= maxCachedTranscripts {
		oldest := c.oldestFirst.Front().Value.(*cachedTranscript)
		c.removeLocked(oldest.lease.ID)
	}
	if c.byConversation == nil {
		c.byConversation = map[int64]*list.Element{}
	}
	c.byConversation[lease.ID] = c.oldestFirst.PushBack(cached)
	c.bytes += bytes
}

// servesNextTurn reports whether the next turn would read from the store the same entries that an ended turn holds.
// It would not if that turn has revised the transcript, or has entries that are withheld from later turns.
func servesNextTurn(entries []transcript.Entry) bool {
	ended := entries[len(entries)-1].Turn
	return !slices.ContainsFunc(entries, func(e transcript.Entry) bool {
		if e.Turn != ended {
			return e.Damaged
		}
		return e.Damaged || e.Revises() || e.Privacy != transcript.Public
	})
}

// removeLocked removes and returns a conversation's transcript, or returns nil if the cache has none.
func (c *transcriptCache) removeLocked(conversation int64) *cachedTranscript {
	element := c.byConversation[conversation]
	if element == nil {
		return nil
	}
	cached := c.oldestFirst.Remove(element).(*cachedTranscript)
	delete(c.byConversation, conversation)
	c.bytes -= cached.bytes
	return cached
}

// clear drops every transcript.
func (c *transcriptCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.oldestFirst.Init()
	c.byConversation = nil
	c.bytes = 0
}
