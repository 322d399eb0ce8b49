package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatewayd/internal/outbound"
)

const (
	maxRedirects   = 5
	maxIdleSockets = 16
	// streamRetries is how often the stream of notifications may be cut while idle, as proxies
	// do, before the SDK gives up the session.
	streamRetries = 30
	// optionalRequestTimeout bounds the requests that a session can do without: the one that closes the session,
	// and the one that opens its stream of notifications.
	optionalRequestTimeout = 3 * time.Second
)

// newHTTPTransport returns a transport whose requests end with sessionCtx, and a function that closes its
// sockets.
func (d dialer) newHTTPTransport(sessionCtx context.Context) (sdk.Transport, func()) {
	client, release := d.newHTTPClient(sessionCtx)
	return &sdk.StreamableClientTransport{
		Endpoint:     d.config.URL,
		HTTPClient:   client,
		MaxRetries:   streamRetries,
		MaxEventSize: maxMessage,
		// A person's token is used only at their request, so no stream stays open between calls.
		DisableStandaloneSSE: d.token != nil,
	}, release
}

func (d dialer) newHTTPClient(sessionCtx context.Context) (client *http.Client, release func()) {
	base := outbound.NewTransport(maxIdleSockets)
	transport := &sessionTransport{sessionCtx: sessionCtx, next: base, headers: d.config.Header()}
	if d.token != nil {
		transport.next = tokenTransport{token: d.token, header: d.config.TokenHeader, next: base}
	}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}, base.CloseIdleConnections
}

// checkRedirect keeps headers, tokens and arguments from following a redirect to another origin.
func checkRedirect(next *http.Request, via []*http.Request) error {
	switch first := via[0]; {
	case next.URL.Scheme != first.URL.Scheme || !strings.EqualFold(next.URL.Host, first.URL.Host):
		return errors.New("a redirect to another host is not followed; if it is to be trusted, set url to it")
	case next.Method != first.Method:
		return errors.New("a redirect that drops the request's body is not followed; set url to its target")
	case len(via) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	return nil
}

type headerKey struct{}

// withHeader returns a context whose HTTP requests have this header, besides the configured ones.
func withHeader(ctx context.Context, header http.Header) context.Context {
	return context.WithValue(ctx, headerKey{}, header)
}

// sessionTransport adds the configured headers to each request, ends it with the session, and limits the size
// of its response.
type sessionTransport struct {
	sessionCtx context.Context
	next       http.RoundTripper
	headers    http.Header
}

func (t *sessionTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, done := t.requestContext(request)
	request = request.Clone(ctx)
	maps.Copy(request.Header, t.headers)
	callHeader, _ := ctx.Value(headerKey{}).(http.Header)
	maps.Copy(request.Header, callHeader)
	// The SDK's handshake waits for this stream to open, which behind a buffering proxy it never does.
	var openTimer *time.Timer
	if request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == "" {
		openTimer = time.AfterFunc(optionalRequestTimeout, done)
	}
	response, err := t.next.RoundTrip(request)
	timedOut := openTimer != nil && !openTimer.Stop()
	// After an error the SDK would try again for many minutes, even if the session has ended, and its handshake would not return.
	sessionEnded := openTimer != nil && t.sessionCtx.Err() != nil
	if err != nil && (timedOut || sessionEnded) {
		done()
		// To the SDK, 405 means that the server offers no such stream.
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: request}, nil
	}
	recordTrace(request, response, err)
	if err != nil {
		done()
		return nil, err
	}
	// The SDK limits each event of a stream, but not any other body.
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	response.Body = responseBody{withinShare(request, response.Body), done}
	return response, nil
}

// requestContext returns a context that ends with the session. The request that closes the session gets a
// timeout instead.
func (t *sessionTransport) requestContext(request *http.Request) (context.Context, context.CancelFunc) {
	if request.Method == http.MethodDelete {
		return context.WithTimeout(request.Context(), optionalRequestTimeout)
	}
	ctx, cancel := context.WithCancel(request.Context())
	detach := context.AfterFunc(t.sessionCtx, cancel)
	return ctx, func() {
		detach()
		cancel()
	}
}

// responseBody reports a body over the limit as errTooLarge, and calls done when it is closed.
type responseBody struct {
	io.ReadCloser
	done func()
}

func (b responseBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.As(err, new(*http.MaxBytesError)) {
		err = errTooLarge
	}
	return n, err
}

func (b responseBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
