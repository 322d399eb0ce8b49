// Package wire holds what the model protocols have in common: a streaming POST, server-sent
// events, and the classification of error responses.
package wire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/picture"
	"gatewayd/internal/outbound"
)

const (
	maxErrorBody = 64 << 10
	// maxIdle is high enough to keep a socket for each turn that a busy daemon runs at once.
	maxIdle = 4096
	// drainTime is how long a server has to end a response after its last event.
	drainTime = 250 * time.Millisecond
)

// Endpoint is a URL with its own pool of sockets.
type Endpoint struct {
	url     string
	baseURL string
	client  *http.Client
	headers []string
	extra   extraBody
}

// NewEndpoint returns the endpoint at path under a model's base URL, whose query it keeps.
func NewEndpoint(config llm.Config, path string) *Endpoint {
	address, err := url.JoinPath(config.BaseURL, path)
	if err != nil {
		address = config.BaseURL // Post reports what is wrong with it
	}
	transport := outbound.NewTransport(maxIdle)
	transport.DisableCompression = true // a compressing proxy would buffer the stream
	return &Endpoint{
		url:     address,
		baseURL: config.BaseURL,
		client:  &http.Client{Transport: transport, CheckRedirect: outbound.NoRedirects},
		headers: config.Headers,
		extra:   parseExtraBody(config.ExtraBody),
	}
}

// Close closes idle sockets.
func (e *Endpoint) Close() { e.client.CloseIdleConnections() }

// Post sends payload, a struct, as JSON and calls read with the body of a successful response. The payload
// may have [Base64] members, which are written as they are sent, as are huge texts. The cache may be nil. Post does not retry.
// An error from read is returned unchanged, and any other is an [*llm.Error].
func (e *Endpoint) Post(ctx context.Context, header http.Header, payload any, cache *llm.TextCache, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	segments, err := encode(payload, e.extra, cache)
	if err != nil {
		return unreachable(err)
	}
	content := &requestBody{segments: segments}
	defer content.close()
	request, err := e.newRequest(ctx, header, content)
	if err != nil {
		return unreachable(err)
	}
	response, err := e.client.Do(request)
	if errors.Is(err, picture.ErrMissing) { // the model is not at fault, so it must not count as down
		return &llm.Error{Kind: llm.BadRequest, Detail: "a picture was removed or changed while it was sent"}
	}
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()

	if response.StatusCode/100 != 2 {
		return refusalOf(response)
	}
	if err := read(response.Body); err != nil {
		return err
	}
	// The socket can be reused only if the response is read to its end.
	timer := time.AfterFunc(drainTime, cancel)
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody)
	return nil
}

func (e *Endpoint) newRequest(ctx context.Context, header http.Header, content *requestBody) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, nil)
	if err != nil {
		return nil, err
	}
	if err := content.attach(request); err != nil {
		return nil, err
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "text/event-stream, application/json")
	e.setHeaders(request, header)
	return request, nil
}

// setHeaders gives a request the protocol's headers, and over them the configured ones.
func (e *Endpoint) setHeaders(request *http.Request, header http.Header) {
	header.Set("User-Agent", "gatewayd")
	for _, line := range e.headers {
		name, value, _ := strings.Cut(line, ":")
		header.Set(name, strings.TrimSpace(value))
	}
	request.Header = header
}

func refusalOf(response *http.Response) *llm.Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status alone will do
	return Classify(response.StatusCode, response.Header, body)
}

// unreachable returns the error for a request that got no response. It leaves out the URL, whose query may
// hold a key.
func unreachable(err error) *llm.Error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &llm.Error{Kind: llm.NoResponse, Detail: err.Error()}
}
