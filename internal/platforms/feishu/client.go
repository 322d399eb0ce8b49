package feishu

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync/atomic"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	maxResponseBytes = 4 << 20
)

// client is the one way out to the platform's API.
//
// The SDK builds requests and decodes successes. Its own token cache and retries
// stay unused: it is given no token, and sees every failure as an opaque error.
type client struct {
	config  Config
	http    *http.Client
	pool    *executor.Renewable
	metrics *platforms.BotMetrics
	tokens  *tokenSource
	breaker *breaker
}

func newClient(config Config, pool *executor.Renewable, h *health, metrics *platforms.BotMetrics) *client {
	c := &client{config: config, pool: pool, metrics: metrics, http: outbound.NewHTTPClient(poolWorkers)}
	c.breaker = newBreaker(h.log, metrics.QuotaSpent())
	c.tokens = newTokenSource(c.fetchToken, h)
	return c
}

// doer is a function as the SDK's HTTP client.
type doer func(*http.Request) (*http.Response, error)

func (do doer) Do(req *http.Request) (*http.Response, error) { return do(req) }

// sdk configures any of the SDK's services to make calls of kind op as the app.
// A call that Feishu refuses returns an [*apiError], never a response.
func (c *client) sdk(op operation) *larkcore.Config { return c.sdkOver(c.authorized(op)) }

func (c *client) sdkOver(do doer) *larkcore.Config {
	return &larkcore.Config{
		BaseUrl:      c.config.baseURL(),
		AppId:        c.config.AppID,
		AppSecret:    c.config.AppSecret,
		HttpClient:   do,
		Logger:       sdkLogger{},
		Serializable: &larkcore.DefaultSerialization{},
	}
}

// callJSON makes a call for which the SDK has no fitting method, and decodes the whole answer.
func (c *client) callJSON(ctx context.Context, do doer, method, path string, body, answer any) error {
	return c.request(ctx, do, &larkcore.ApiReq{HttpMethod: method, ApiPath: path, Body: body}, answer)
}

func (c *client) request(ctx context.Context, do doer, req *larkcore.ApiReq, answer any) error {
	resp, err := larkcore.Request(ctx, req, c.sdkOver(do))
	if err != nil {
		return err
	}
	return json.Unmarshal(resp.RawBody, answer)
}

// reader takes a response's body, or returns the refusal in it. What it returns becomes the body.
type reader func(*http.Response) ([]byte, error)

func (c *client) authorized(op operation) doer { return c.authorizedInto(op, readAnswer) }

// authorizedInto makes calls with the app's token, and repeats one once if the token is refused.
// The token is obtained before a worker is taken, as fetching it takes a worker too.
func (c *client) authorizedInto(op operation, read reader) doer {
	return func(req *http.Request) (*http.Response, error) {
		if err := c.breaker.barred(op); err != nil {
			return nil, fmt.Errorf("%s: %w", op, err)
		}
		for repeated := false; ; repeated = true {
			token, err := c.tokens.get(req.Context())
			if err != nil {
				return nil, &unsentError{fmt.Errorf("get an access token: %w", err)}
			}
			attempt := req.Clone(req.Context())
			attempt.Header.Set("Authorization", "Bearer "+token)
			if repeated && req.GetBody != nil {
				if attempt.Body, err = req.GetBody(); err != nil {
					return nil, &unsentError{err}
				}
			}
			resp, err := c.call(op, attempt, read)
			if err == nil || classify(op, err).remedy != renewToken {
				return resp, err
			}
			c.tokens.evict(token)
			if repeated {
				return nil, err
			}
		}
	}
}

// anonymous makes the calls that carry the app's secret instead of a token.
func (c *client) anonymous(op operation) doer {
	return func(req *http.Request) (*http.Response, error) { return c.call(op, req, readAnswer) }
}

// call makes one request on the pool and counts it. The response's body is in memory.
func (c *client) call(op operation, req *http.Request, read reader) (*http.Response, error) {
	var reached atomic.Bool
	onConn := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { reached.Store(true) }}
	var resp *http.Response
	err := c.pool.Do(req.Context(), func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, op.timeout())
		defer cancel()
		resp, err = c.exchange(req.WithContext(httptrace.WithClientTrace(ctx, onConn)), read) //nolint:bodyclose // exchange has closed it
		return err
	})
	if err == nil {
		c.metrics.Called(string(op), platforms.OK)
		c.breaker.succeeded(op)
		return resp, nil
	}
	if !reached.Load() {
		err = &unsentError{err}
	}
	v := classify(op, err)
	c.metrics.Called(string(op), platforms.Outcome(v.reason))
	c.breaker.failed(op, v, err)
	// The SDK would retry a bare *url.Error, or replace it with an error that hides the cause.
	return nil, fmt.Errorf("%s: %w", op, err)
}

func (c *client) exchange(req *http.Request, read reader) (*http.Response, error) {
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

func readAnswer(resp *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the answer: %w", err)
	}
	if len(body) > maxResponseBytes {
		return nil, fmt.Errorf("the answer is over %d bytes long", maxResponseBytes)
	}
	return body, refusalIn(resp, body)
}

// refusalIn returns nil only for Feishu's own word of success. A refusal may come
// with any HTTP status, and a proxy's page may come with 200.
func refusalIn(resp *http.Response, body []byte) error {
	var envelope struct {
		Code *int   `json:"code"`
		Msg  string `json:"msg"`
	}
	refusal := &apiError{status: resp.StatusCode, msg: "not an answer of Feishu's API", logID: resp.Header.Get(larkcore.HttpHeaderKeyLogId)}
	if json.Unmarshal(body, &envelope) == nil && envelope.Code != nil {
		if *envelope.Code == 0 && resp.StatusCode == http.StatusOK {
			return nil
		}
		refusal.code, refusal.msg = *envelope.Code, envelope.Msg
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("X-Ogw-Ratelimit-Reset"), 10, 16); err == nil {
		refusal.retryAfter = time.Duration(seconds) * time.Second
	}
	return refusal
}
