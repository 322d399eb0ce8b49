package gateway

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/store"
)

func TestOnlyAStoreThatHangsCallsForARestart(t *testing.T) {
	for name, c := range map[string]struct {
		write   func(context.Context) error
		stalled bool
	}{
		"works": {write: func(context.Context) error { return nil }},
		"fails": {write: func(context.Context) error { return errors.New("disk full") }},
		"slow":  {write: func(context.Context) error { time.Sleep(stallLimit / 2); return nil }},
		"hangs": {write: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, stalled: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := startHeartbeat(t.Context(), func(ctx context.Context, _ func(*store.Tx) error) error { return c.write(ctx) })
				defer h.stop()
				time.Sleep(5 * stallLimit)
				if err := h.stalled(); (err != nil) != c.stalled {
					t.Errorf("stalled: %v, want %v", err, c.stalled)
				}
			})
		})
	}
}
