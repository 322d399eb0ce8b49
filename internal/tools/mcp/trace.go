package mcp

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	"gatewayd/internal/memlimit"
	"gatewayd/internal/tools"
)

// requestTrace records what happened to one HTTP request. The SDK's errors are not enough: they hide the
// status, and one request's failure is also given to every other request in flight.
type requestTrace struct {
	recorded    atomic.Bool
	status      atomic.Int32
	inSession   atomic.Bool
	unreachable atomic.Bool
	noToken     atomic.Pointer[tokenError]
	// memory is the share that the response is read into. It is set before the request is sent, and may be nil.
	memory *memlimit.Share
}

type traceKey struct{}

// withTrace returns a context whose first request is recorded. Later requests, such as the notice that the
// first is cancelled, say nothing about whether the first took effect.
func withTrace(ctx context.Context) (context.Context, *requestTrace) {
	trace := new(requestTrace)
	return context.WithValue(ctx, traceKey{}, trace), trace
}

func recordTrace(request *http.Request, response *http.Response, err error) {
	trace, ok := request.Context().Value(traceKey{}).(*requestTrace)
	redirected := err == nil && response.StatusCode/100 == 3
	if !ok || redirected || trace.recorded.Swap(true) {
		return
	}
	if err != nil {
		failure, ok := errors.AsType[*net.OpError](err)
		trace.unreachable.Store(ok && failure.Op == "dial")
		cause, _ := errors.AsType[*tokenError](err)
		trace.noToken.Store(cause)
		return
	}
	trace.inSession.Store(request.Header.Get("Mcp-Session-Id") != "")
	trace.status.Store(int32(response.StatusCode))
}

// withinShare makes the body of a tool call's response wait for memory as it is read.
func withinShare(request *http.Request, body io.ReadCloser) io.ReadCloser {
	// The SDK holds a message as read, as raw JSON and as decoded, before the toolbox makes its own copies.
	const memoryPerByte = 2 * tools.MemoryPerByte
	trace, ok := request.Context().Value(traceKey{}).(*requestTrace)
	if !ok {
		return body
	}
	return struct {
		io.Reader
		io.Closer
	}{trace.memory.Reader(request.Context(), body, memoryPerByte), body}
}

func (trace *requestTrace) throttled() bool { return trace.status.Load() == http.StatusTooManyRequests }

func (trace *requestTrace) sessionExpired() bool {
	return trace.status.Load() == http.StatusNotFound && trace.inSession.Load()
}

// refusedAddress reports whether the response is one that a server gives to a POST at an address that takes none.
func (trace *requestTrace) refusedAddress() bool {
	status := trace.status.Load()
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}
