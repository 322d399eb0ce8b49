package knowledge

import (
	"context"
	"fmt"
	"time"
)

// folderTimeout bounds one listing of a folder, and one read of a file, which may first compile the PDF engine.
const folderTimeout = 15 * time.Minute

var errFolderTimeout = fmt.Errorf("it has not answered for %v", folderTimeout)

// detached returns what work does, or an error once ctx has ended or folderTimeout has passed. It does not wait for
// work then: a call to a network drive whose server is gone cannot be interrupted, and must not hold up a reload.
func detached[T any](ctx context.Context, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, folderTimeout, errFolderTimeout)
	defer cancel()
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work(ctx)
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}
