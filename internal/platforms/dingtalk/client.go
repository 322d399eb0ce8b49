package dingtalk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	callTimeout     = 15 * time.Second
	transferTimeout = 5 * time.Minute
)

// operation is a value of the metric label of that name.
type operation string

const (
	opToken       operation = "token"
	opOpenSocket  operation = "open_socket"
	opReply       operation = "reply" // by a reply handle
	opSend        operation = "send"
	opRecall      operation = "recall"
	opReact       operation = "react"
	opCreateCard  operation = "create_card"
	opUpdateCard  operation = "update_card"
	opStreamCard  operation = "stream_card"
	opUpload      operation = "upload"
	opDownloadURL operation = "download_url"
	opDownload    operation = "download"
	opDepartments operation = "departments"
)

func operations() (names []string) {
	for _, op := range []operation{
		opToken, opOpenSocket, opReply, opSend, opRecall, opReact, opCreateCard,
		opUpdateCard, opStreamCard, opUpload, opDownloadURL, opDownload, opDepartments,
	} {
		names = append(names, string(op))
	}
	return names
}

// client makes every call to DingTalk. It never repeats one.
type client struct {
	config  Config
	http    *http.Client
	pool    *executor.Renewable
	metrics *platforms.BotMetrics
	// Each of the two APIs has an access token of its own.
	apiTokens  *platforms.TokenSource
	oapiTokens *platforms.TokenSource
	// Both pacers are nil without pacing.
	appPace   *platforms.Pacer
	groupPace *platforms.Pacer
}

func newClient(config Config, pool *executor.Renewable, metrics *platforms.BotMetrics, pacing bool) *client {
	c := &client{config: config, pool: pool, metrics: metrics, http: outbound.NewHTTPClient(poolWorkers)}
	c.apiTokens = platforms.NewTokenSource(c.fetchAPIToken, nil)
	c.oapiTokens = platforms.NewTokenSource(c.fetchOAPIToken, nil)
	if pacing {
		c.appPace = platforms.NewPacer(platforms.Rate{PerSecond: 14, Burst: 5})          // under 20 a second
		c.groupPace = platforms.NewPacer(platforms.Rate{PerSecond: 14.0 / 60, Burst: 5}) // under 20 a minute
	}
	return c
}

// request is one HTTP request to DingTalk.
type request struct {
	op     operation
	method string
	url    string // may hold a secret
	token  string // for the header of the current API
	body   platforms.Body
	read   func(response) error
}

func jsonBody(v any) platforms.Body {
	return platforms.NewBody("application/json", bytes.NewReader(platforms.MustJSON(v)))
}

// callAPI calls the current API, and decodes the answer into result unless that is nil.
func (c *client) callAPI(ctx context.Context, op operation, method, path string, body, result any) error {
	return withToken(ctx, c.apiTokens, func(token string) error {
		return c.do(ctx, request{op: op, method: method, url: c.config.apiURL(path), token: token, body: jsonBody(body), read: readInto(result)})
	})
}

// callOAPI posts to the older API. query may be nil.
func (c *client) callOAPI(ctx context.Context, op operation, path string, query url.Values, body platforms.Body, result any) error {
	return withToken(ctx, c.oapiTokens, func(token string) error {
		address := c.config.oapiURL(path) + "?access_token=" + url.QueryEscape(token)
		if len(query) > 0 {
			address += "&" + query.Encode()
		}
		return c.do(ctx, request{op: op, method: http.MethodPost, url: address, body: body, read: readInto(result)})
	})
}

// do waits until the app's rate limit allows a call, then makes the request on the pool and records the outcome.
func (c *client) do(ctx context.Context, r request) error {
	if r.op != opOpenSocket && r.op != opToken { // these must not wait behind the replies
		if err := c.appPace.Wait(ctx, ""); err != nil {
			return &pacedError{err}
		}
	}
	timeout := callTimeout
	if r.op == opUpload || r.op == opDownload {
		timeout = transferTimeout
	}
	var trace platforms.ReachTrace
	err := c.pool.Do(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return r.send(trace.Attach(ctx), c.http)
	})
	if err == nil {
		c.metrics.CountCall(string(r.op), platforms.OK)
		return nil
	}
	if !trace.Reached() {
		err = &unsentError{err}
	}
	c.metrics.CountCall(string(r.op), platforms.Outcome(classify(err).reason))
	return fmt.Errorf("%s: %w", r.op, err)
}

// send makes the request and reads its answer. Its errors leave out the URL.
func (r request) send(ctx context.Context, via *http.Client) error {
	req, err := r.body.NewRequest(ctx, r.method, r.url)
	if err != nil {
		return withoutURL(err)
	}
	if r.op != opDownload {
		req.Header.Set("Accept", "application/json") // some routes answer in XML otherwise
	}
	if r.token != "" {
		req.Header.Set("x-acs-dingtalk-access-token", r.token)
	}
	resp, err := via.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	return r.read(response{status: resp.StatusCode, length: resp.ContentLength, body: resp.Body})
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
