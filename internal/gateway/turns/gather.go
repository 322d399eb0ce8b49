package turns

import (
	"context"
	"slices"
	"sync"
	"time"

	"gatewayd/internal/store"
)

const gatherCheckEvery = 250 * time.Millisecond

// gather runs fetch, which may download for minutes, and cuts it short once that is in
// vain: the open turn has been stopped, or one of these waiting messages withdrawn.
// Either is for good, so what was cut short never reaches a model.
func (t *turn) gather(ctx context.Context, items []store.InboxItem, fetch func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		for tick := time.Tick(gatherCheckEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if t.calledOff(ctx, items) {
				cancel()
			}
		}
	})
	fetch(ctx)
}

func (t *turn) calledOff(ctx context.Context, items []store.InboxItem) bool {
	q := t.store.Read(ctx)
	stopping, _ := q.Stopping(t.conversation.ID) // a look that fails is made again
	return stopping || slices.ContainsFunc(items, func(item store.InboxItem) bool {
		now, err := q.Item(item.Bot, item.Message.ID)
		return err == nil && now.State != store.Waiting
	})
}
