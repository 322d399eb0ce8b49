// Package api makes calls to the open platform of Feishu (or Lark).
//
// A [Client] calls as an app. It keeps the app's access token, bounds and counts the calls, and paces
// them under Feishu's rate limits. [Classify] says what a failed call means. [OAuth] obtains and
// refreshes a person's own token.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	fastjson "github.com/go-json-experiment/json/v1"
	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	"go.uber.org/zap"

	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
)

// MaxCallsInFlight is the size to give a client's pool. The client keeps as many sockets for reuse.
const MaxCallsInFlight = 128

// App is an app's credentials, and the servers that accept them.
type App struct {
	ID, Secret  string
	OpenURL     string // the base URL of the open platform
	AccountsURL string // the base URL of the accounts server
}

// Options are what a [Client] is made from. All but Pacing and OnToken are required.
type Options struct {
	App App
	// Pool runs the calls. Its owner arms it and shuts it down.
	Pool    *executor.Renewable
	HTTP    *http.Client
	Log     *zap.Logger
	Metrics *platforms.BotMetrics
	// Pacing makes [Client.Pace] wait. Without it Pace returns at once.
	Pacing bool
	// OnToken is called with nil when an access token has been fetched,
	// and with the cause when a fetch has failed and no valid token is left.
	OnToken func(error)
}

// Client calls Feishu as one app. It is safe for concurrent use.
//
// The SDK only builds requests and decodes successful responses. Its token cache and
// its retries stay unused, because it is given no token and sees every failure as an opaque error.
type Client struct {
	app     App
	http    *http.Client
	pool    *executor.Renewable
	metrics *platforms.BotMetrics
	tokens  *platforms.TokenSource
	breaker *breaker
	pacers  pacers
}

// NewClient returns a client for one app. It makes no call.
func NewClient(o Options) *Client {
	c := &Client{
		app:     o.App,
		http:    o.HTTP,
		pool:    o.Pool,
		metrics: o.Metrics,
		breaker: newBreaker(o.Log, o.Metrics.QuotaSpent()),
	}
	c.tokens = platforms.NewTokenSource(c.fetchToken, o.OnToken)
	if o.Pacing {
		c.pacers = newPacers()
	}
	return c
}

// AppID returns the id of the app that the client calls as.
func (c *Client) AppID() string { return c.app.ID }

// App returns the app that the client calls as.
func (c *Client) App() App { return c.app }

// SDKConfig configures any of the SDK's services to make calls of kind op.
// A call that Feishu refuses returns an [*Error] and no response.
func (c *Client) SDKConfig(op Operation) *larkcore.Config { return c.sdkConfig(c.SDKHTTPClient(op)) }

// SDKHTTPClient returns an HTTP client for the SDK that makes calls of kind op.
func (c *Client) SDKHTTPClient(op Operation) larkcore.HttpClient {
	return httpClientFunc(func(req *http.Request) (*http.Response, error) {
		if op.sendsSecret() {
			return c.send(op, req, readJSON)
		}
		return c.sendWithToken(op, req, readJSON)
	})
}

// Call makes a call for which the SDK has no fitting method, and decodes the whole response into result.
func (c *Client) Call(ctx context.Context, op Operation, req *larkcore.ApiReq, result any) error {
	resp, err := larkcore.Request(ctx, req, c.SDKConfig(op))
	if err != nil {
		return err
	}
	return fastjson.Unmarshal(resp.RawBody, result)
}

func (c *Client) sdkConfig(httpClient larkcore.HttpClient) *larkcore.Config {
	return &larkcore.Config{
		BaseUrl:      c.app.OpenURL,
		AppId:        c.app.ID,
		AppSecret:    c.app.Secret,
		HttpClient:   httpClient,
		Logger:       DiscardLogger{},
		Serializable: serialization{},
	}
}

// sendWithToken sends req with the app's access token. If Feishu refuses the token, it tries once more with a new one.
func (c *Client) sendWithToken(op Operation, req *http.Request, read bodyReader) (*http.Response, error) {
	if err := c.MissingScope(op); err != nil {
		return nil, fmt.Errorf("%s: %w", op, err)
	}
	for attempt := 1; ; attempt++ {
		// The token is obtained before send takes a worker, because fetching it needs a worker too.
		token, err := c.tokens.Get(req.Context())
		if err != nil {
			return nil, &unsentError{fmt.Errorf("get an access token: %w", err)}
		}
		authorized := req.Clone(req.Context())
		authorized.Header.Set("Authorization", "Bearer "+token)
		if attempt > 1 && req.GetBody != nil {
			authorized.Body, err = req.GetBody()
			if err != nil {
				return nil, &unsentError{err}
			}
		}
		resp, err := c.send(op, authorized, read)
		if err == nil || Classify(op, err).Remedy != RenewToken {
			return resp, err
		}
		c.tokens.Evict(token)
		if attempt > 1 {
			return nil, err
		}
	}
}

// send makes one request on the pool and records its outcome. The body of the response is in memory.
func (c *Client) send(op Operation, req *http.Request, read bodyReader) (*http.Response, error) {
	var trace platforms.ReachTrace
	var resp *http.Response
	err := c.pool.Do(req.Context(), func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, op.timeout())
		defer cancel()
		resp, err = c.roundTrip(req.WithContext(trace.Attach(ctx)), read) //nolint:bodyclose // roundTrip has closed it
		return err
	})
	if err == nil {
		c.metrics.CountCall(string(op), platforms.OK)
		c.breaker.recordSuccess(op)
		return resp, nil
	}
	if !trace.Reached() {
		err = &unsentError{err}
	}
	c.metrics.CountCall(string(op), platforms.Outcome(Classify(op, err).Reason))
	c.breaker.recordFailure(op, err)
	// The SDK would retry a bare *url.Error, or replace it with an error that hides the cause.
	return nil, fmt.Errorf("%s: %w", op, err)
}

func (c *Client) roundTrip(req *http.Request, read bodyReader) (*http.Response, error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := read(resp)
	if err != nil {
		return nil, err
	}
	buffered := *resp
	buffered.Body = io.NopCloser(bytes.NewReader(body))
	return &buffered, nil
}

// serialization is the SDK's JSON, with a quicker decoder. The SDK decodes each response twice.
type serialization struct{}

func (serialization) Serialize(v any) ([]byte, error)      { return json.Marshal(v) }
func (serialization) Deserialize(data []byte, v any) error { return fastjson.Unmarshal(data, v) }

// httpClientFunc lets a function serve as the SDK's HTTP client.
type httpClientFunc func(*http.Request) (*http.Response, error)

func (f httpClientFunc) Do(req *http.Request) (*http.Response, error) { return f(req) }

// DiscardLogger drops the SDK's log, which holds whole events and says nothing that the SDK's errors do not.
type DiscardLogger struct{}

func (DiscardLogger) Debug(context.Context, ...any) {}
func (DiscardLogger) Info(context.Context, ...any)  {}
func (DiscardLogger) Warn(context.Context, ...any)  {}
func (DiscardLogger) Error(context.Context, ...any) {}
