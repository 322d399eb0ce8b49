package slack

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	callTimeout      = 15 * time.Second
	transferTimeout  = 5 * time.Minute
	maxResponseBytes = 16 << 20
)

// operation is a kind of call: a method of the Web API, or the transfer of a file. It is a metric label.
type operation string

const (
	opOpenSocket operation = "apps.connections.open"
	opAuthTest   operation = "auth.test"
	opBotInfo    operation = "bots.info"
	opUserInfo   operation = "users.info"
	opPost       operation = "chat.postMessage"
	opEphemeral  operation = "chat.postEphemeral"
	opUpdate     operation = "chat.update"
	opDelete     operation = "chat.delete"
	opReact      operation = "reactions.add"
	opUnreact    operation = "reactions.remove"
	opOpenDirect operation = "conversations.open"
	opChatInfo   operation = "conversations.info"
	opHistory    operation = "conversations.history"
	opReplies    operation = "conversations.replies"
	opUploadURL  operation = "files.getUploadURLExternal"
	opShare      operation = "files.completeUploadExternal"
	opFileInfo   operation = "files.info"
	opUpload     operation = "upload"
	opDownload   operation = "download"
)

// callsPerMinute is what Slack allows an app in a workspace. Zero is not paced.
func callsPerMinute() map[operation]int {
	const tier2, tier3, tier4 = 20, 50, 100
	return map[operation]int{
		opPost: 300, opUnreact: tier2,
		opBotInfo: tier3, opUpdate: tier3, opDelete: tier3, opReact: tier3,
		opOpenDirect: tier3, opChatInfo: tier3, opHistory: tier3, opReplies: tier3,
		opUserInfo: tier4, opEphemeral: tier4, opUploadURL: tier4, opShare: tier4, opFileInfo: tier4,
		opOpenSocket: 0, opAuthTest: 0, opUpload: 0, opDownload: 0,
	}
}

func operations() (names []string) {
	for op := range callsPerMinute() {
		names = append(names, string(op))
	}
	return names
}

// client is the one way out to the platform's API. The library builds requests
// and decodes answers; its retries stay off.
type client struct {
	config  Config
	http    *http.Client
	api     *slackapi.Client // for use within call
	pool    *executor.Renewable
	metrics *platforms.BotMetrics
	// Both are nil without pacing.
	methodPace  map[operation]*platforms.Pacer
	channelPace *platforms.Pacer
}

func newClient(config Config, pool *executor.Renewable, metrics *platforms.BotMetrics, pacing bool) *client {
	c := &client{config: config, pool: pool, metrics: metrics, http: outbound.NewHTTPClient(poolWorkers)}
	c.api = slackapi.New(config.BotToken,
		slackapi.OptionAppLevelToken(config.AppToken), slackapi.OptionAPIURL(config.apiURL()), slackapi.OptionHTTPClient(c))
	if pacing {
		c.channelPace = platforms.NewPacer(platforms.Rate{PerSecond: 1, Burst: 2})
		c.methodPace = map[operation]*platforms.Pacer{}
		for op, limit := range callsPerMinute() {
			if limit > 0 { // a fifth at once, and less than the rest over the minute
				c.methodPace[op] = platforms.NewPacer(platforms.Rate{PerSecond: float64(limit) * 0.75 / 60, Burst: limit / 5})
			}
		}
	}
	return c
}

// Do makes a request of the Web API, and bounds the answer.
func (c *client) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.http.Do(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponseBytes)
	}
	return resp, err
}

// call waits for op's turn, holding no worker, then runs request on the pool and counts it.
func (c *client) call(ctx context.Context, op operation, request executor.Task) error {
	if err := c.methodPace[op].Wait(ctx, ""); err != nil {
		return &pacedError{err}
	}
	timeout := callTimeout
	if op == opUpload || op == opDownload {
		timeout = transferTimeout
	}
	var reached atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { reached.Store(true) }}
	err := c.pool.Do(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return request(httptrace.WithClientTrace(ctx, trace))
	})
	if err == nil {
		c.metrics.Called(string(op), platforms.OK)
		return nil
	}
	if !reached.Load() {
		err = &unsentError{err}
	}
	c.metrics.Called(string(op), platforms.Outcome(classify(err).reason))
	return fmt.Errorf("%s: %w", op, err)
}

// ask is call for a request that has a result.
func ask[T any](ctx context.Context, c *client, op operation, request func(context.Context) (T, error)) (result T, err error) {
	err = c.call(ctx, op, func(ctx context.Context) (err error) {
		result, err = request(ctx)
		return err
	})
	return result, err
}

// awaitChannel waits until a channel can take another message.
func (c *client) awaitChannel(ctx context.Context, channel string) error {
	if err := c.channelPace.Wait(ctx, channel); err != nil {
		return &pacedError{err}
	}
	return nil
}
