package shell

import (
	"context"
	"sync"

	"gatewayd/internal/workspace"
)

// stopWhenFull returns a context that ends, with the limit as its cause, if the command writes past one of the disk's limits.
// The function that it returns ends the watch and waits for it.
func stopWhenFull(ctx context.Context, watch workspace.CommandWatch) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { stop(watch.Wait(ctx)) })
	return ctx, func() {
		stop(nil)
		watching.Wait()
	}
}
