package platforms

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
)

// ReachTrace records whether an HTTP request got a socket to the server. A request that
// failed without one was never sent, so it is safe to repeat. The zero value is ready to use.
type ReachTrace struct {
	reached atomic.Bool
}

// Attach returns the context to make the request with.
func (t *ReachTrace) Attach(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { t.reached.Store(true) },
	})
}

// Reached reports whether the server may have received the request.
func (t *ReachTrace) Reached() bool { return t.reached.Load() }
