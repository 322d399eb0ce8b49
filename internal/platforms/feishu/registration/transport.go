package registration

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"gatewayd/internal/outbound"
)

const (
	requestTimeout   = 30 * time.Second
	maxResponseBytes = 1 << 20
)

func replaceDefaultClient(onPollError func(error)) (restore func()) {
	original := http.DefaultClient
	base := &http.Client{Transport: outbound.NewTransport(1)}
	http.DefaultClient = &http.Client{Transport: &pollTransport{base: base, onPollError: onPollError}}
	return func() {
		http.DefaultClient = original
		base.CloseIdleConnections()
	}
}

// pollTransport reports a failed poll to the SDK as "still pending". The SDK would give up
// at the first one, and the secret of an app that was just confirmed would never be fetched.
type pollTransport struct {
	base        *http.Client
	onPollError func(error)
	begun       bool // the first request has succeeded, so every later one is a poll
	failing     bool // the last poll failed
}

func (t *pollTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := t.fetchBody(req)
	if err != nil {
		if !t.begun {
			return nil, err
		}
		if !t.failing && req.Context().Err() == nil {
			t.onPollError(err)
		}
		body = []byte(`{"error":"authorization_pending"}`)
	}
	if !t.begun { // the server writes expires_in, and the SDK reads expire_in
		body = bytes.Replace(body, []byte(`"expires_in"`), []byte(`"expire_in"`), 1)
	}
	t.begun = true
	t.failing = err != nil
	// The SDK reads the outcome from the body alone.
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body)), Request: req}, nil
}

// fetchBody returns the whole body of the server's response. A refusal in JSON is returned as a body, not as an error.
func (t *pollTransport) fetchBody(req *http.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	resp, err := t.base.Do(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode >= http.StatusInternalServerError:
		return nil, fmt.Errorf("the server failed with HTTP %d", resp.StatusCode)
	case !json.Valid(body):
		return nil, fmt.Errorf("the answer (HTTP %d) is not JSON", resp.StatusCode)
	}
	return body, nil
}
