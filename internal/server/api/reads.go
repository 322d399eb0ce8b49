package api

import (
	"context"
	"maps"
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

const (
	// rereadInterval is how long a read that was audited may be repeated without another row. The console reloads what it shows.
	rereadInterval = 10 * time.Minute
	maxRecentReads = 4096
)

// recentReads remembers when this replica audited each read. The zero value is ready.
type recentReads struct {
	mu      sync.Mutex
	audited map[store.AuditRecord]time.Time
}

func (r *recentReads) has(read store.AuditRecord, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return now.Sub(r.audited[read]) < rereadInterval
}

func (r *recentReads) add(read store.AuditRecord, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.audited, func(_ store.AuditRecord, at time.Time) bool { return now.Sub(at) >= rereadInterval })
	if r.audited == nil || len(r.audited) >= maxRecentReads { // forgetting a read costs only another row
		r.audited = map[store.AuditRecord]time.Time{}
	}
	r.audited[read] = now
}

// auditSearch is auditRead for a search. Each bot that the search is limited to gets a row, which its admins can see.
// A search of all bots is filed under the web chat. The row leaves out the words, which no erasure could find there.
func (a *API) auditSearch(r *request, bots chat.BotFilter) error {
	if len(bots) == 0 {
		bots = chat.BotFilter{chat.Web}
	}
	for _, bot := range bots {
		if err := a.auditRead(r, store.AuditRecord{Bot: bot, Action: "transcripts.searched"}); err != nil {
			return err
		}
	}
	return nil
}

// auditRead records that the client is about to see what people wrote. After an error they must not see it.
func (a *API) auditRead(r *request, read store.AuditRecord) error {
	read.Person = r.principal().ID
	if a.reads.has(read, time.Now()) {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout) // a stream has no limit of its own
	defer cancel()
	if err := a.Store.Write(ctx, func(tx *store.Tx) error { return tx.Audit(read) }); err != nil {
		return err
	}
	a.reads.add(read, time.Now())
	return nil
}
