package inbox

import (
	"maps"
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// minSweep is how many people's allowances are kept without looking for those that are whole again.
const minSweep = 256

// allowances hold each person to a bot's rate limit, in this process. They go by
// when messages were written, so what arrives together after an outage is no flood.
type allowances struct {
	mu      sync.Mutex
	people  map[chat.UserID]allowance
	sweepAt int
}

type allowance struct {
	at   time.Time     // of the person's latest message
	used time.Duration // how long after that it is whole again
	told bool          // of the limit, since it was last whole
}

// spend counts m against its sender, unless tx comes to nothing, as it does for a duplicate.
// If they have nothing left, tell is true the first time.
func (a *allowances) spend(tx *store.Tx, limit bots.RateLimit, m chat.Message) (allowed, tell bool) {
	if limit.Burst == 0 || m.Sender.ID == chat.Operator {
		return true, false
	}
	written := m.Created
	if written.After(tx.Now()) {
		written = tx.Now()
	}
	a.change(m.Sender.ID, tx.Now(), func(p *allowance) {
		if written.After(p.at) {
			p.used, p.at = max(p.used-written.Sub(p.at), 0), written
		}
		if allowed = p.used <= time.Duration(limit.Burst-1)*limit.Every; allowed {
			p.told = p.told && p.used > 0
			p.used += limit.Every
		} else {
			tell, p.told = !p.told, true
		}
	})
	tx.Finally(func(committed bool) {
		if !committed {
			a.change(m.Sender.ID, tx.Now(), func(p *allowance) {
				if p.told = p.told && !tell; allowed {
					p.used = max(p.used-limit.Every, 0)
				}
			})
		}
	})
	return allowed, tell
}

func (a *allowances) change(person chat.UserID, now time.Time, fn func(*allowance)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.people) >= a.sweepAt {
		kept := map[chat.UserID]allowance{}
		maps.DeleteFunc(a.people, func(_ chat.UserID, p allowance) bool { return p.at.Add(p.used).Before(now) })
		maps.Copy(kept, a.people) // a map does not shrink
		a.people, a.sweepAt = kept, max(2*len(kept), minSweep)
	}
	p := a.people[person]
	fn(&p)
	a.people[person] = p
}
