package turns

import (
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// endedTurn returns a conversation's first turn, whose request has this many bytes.
func endedTurn(bytes int) []transcript.Entry {
	return []transcript.Entry{
		{ID: 1, Turn: 1, User: &transcript.User{Text: strings.Repeat("a", bytes)}},
		{ID: 2, Turn: 1, End: &transcript.End{Outcome: transcript.Answered}},
	}
}

// nextClaim returns a conversation as the claim after endedTurn finds it.
func nextClaim(id int64) store.Conversation {
	return store.Conversation{Lease: store.Lease{ID: id, Epoch: 2}, FirstEntry: 1, LastEntry: 2}
}

func TestTheTranscriptCacheDropsTheOldest(t *testing.T) {
	for name, c := range map[string]struct{ bytes, wantKept int }{
		"by count":  {10, maxCachedTranscripts},
		"by bytes":  {200 << 10, 5},
		"too large": {1 << 20, 0},
	} {
		t.Run(name, func(t *testing.T) {
			const conversations = 300
			cache := transcriptCache{maxBytes: 1 << 20}
			for id := range conversations {
				cache.put(store.Lease{ID: int64(id), Epoch: 1}, endedTurn(c.bytes), nil)
			}
			for id := range conversations {
				want := id >= conversations-c.wantKept
				if kept := cache.take(nextClaim(int64(id))) != nil; kept != want {
					t.Errorf("conversation %d: kept is %v, want %v", id, kept, want)
				}
			}
			if cache.bytes != 0 {
				t.Errorf("the empty cache counts %d bytes", cache.bytes)
			}
		})
	}
}

func TestTheTranscriptCacheCountsTheSystemPrompt(t *testing.T) {
	system := strings.Repeat("s", 100<<10)
	cache := transcriptCache{maxBytes: 1 << 20}
	for id := range 20 {
		texts := &llm.TextCache{}
		texts.JSON(system, func(text string) []byte { return []byte(text) })
		cache.put(store.Lease{ID: int64(id), Epoch: 1}, endedTurn(10), texts)
	}
	if kept := len(cache.byConversation); kept != 4 {
		t.Errorf("1 MiB holds %d conversations, each with a prompt of 100 KiB and its JSON", kept)
	}
}

func TestTheTranscriptCacheServesOnlyWhatTheStoreWould(t *testing.T) {
	for name, change := range map[string]func([]transcript.Entry, *store.Conversation){
		"another claim":   func(_ []transcript.Entry, c *store.Conversation) { c.Epoch++ },
		"another entry":   func(_ []transcript.Entry, c *store.Conversation) { c.LastEntry++ },
		"an expired turn": func(_ []transcript.Entry, c *store.Conversation) { c.FirstEntry = 3 },
		"an open turn":    func(_ []transcript.Entry, c *store.Conversation) { c.Turn = 1 },
		"a private entry": func(e []transcript.Entry, _ *store.Conversation) { e[0].Privacy = transcript.Private },
		"a damaged entry": func(e []transcript.Entry, _ *store.Conversation) { e[0].Damaged = true },
		"a revision":      func(e []transcript.Entry, _ *store.Conversation) { e[1].End.Outcome = transcript.SetAside },
	} {
		t.Run(name, func(t *testing.T) {
			entries, claimed := endedTurn(10), nextClaim(1)
			change(entries, &claimed)
			cache := transcriptCache{maxBytes: 1 << 20}
			cache.put(store.Lease{ID: 1, Epoch: 1}, entries, nil)
			if cached := cache.take(claimed); cached != nil {
				t.Errorf("the cache gave %+v", cached.entries)
			}
		})
	}
}
