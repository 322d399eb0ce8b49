package slack

import (
	"context"
	"fmt"
	"net/http"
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

// operation is a value of the metric label of that name: a Web API method, or a file transfer.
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
	opMembers    operation = "conversations.members"
	opHistory    operation = "conversations.history"
	opReplies    operation = "conversations.replies"
	opUploadURL  operation = "files.getUploadURLExternal"
	opShare      operation = "files.completeUploadExternal"
	opFileInfo   operation = "files.info"
	opUpload     operation = "upload"
	opDownload   operation = "download"
)

// callsPerMinute returns the rate that Slack allows an app in a workspace. Zero means no pacing.
func callsPerMinute() map[operation]int {
	const tier2, tier3, tier4 = 20, 50, 100
	return map[operation]int{
		opPost: 300, opUnreact: tier2,
		opBotInfo: tier3, opUpdate: tier3, opDelete: tier3, opReact: tier3,
		opOpenDirect: tier3, opChatInfo: tier3, opHistory: tier3, opReplies: tier3,
		opMembers: tier4, opUserInfo: tier4, opEphemeral: tier4, opUploadURL: tier4, opShare: tier4, opFileInfo: tier4,
		opOpenSocket: 0, opAuthTest: 0, opUpload: 0, opDownload: 0,
	}
}

func operations() (names []string) {
	for op := range callsPerMinute() {
		names = append(names, string(op))
	}
	return names
}

// client makes every call to Slack's API. The slack-go library builds the requests
// and decodes the responses. Its retries stay off, because only the outbox retries.
type client struct {
	config  Config
	http    *http.Client
	api     *slackapi.Client // use it only inside call
	pool    *executor.Renewable
	metrics *platforms.BotMetrics
	// Both pacers are nil without pacing.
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
			if limit > 0 { // a burst of a fifth, plus three quarters over the minute, stays under the limit
				c.methodPace[op] = platforms.NewPacer(platforms.Rate{PerSecond: float64(limit) * 0.75 / 60, Burst: limit / 5})
			}
		}
	}
	return c
}

// Do sends a request for the slack-go library, and limits the size of the response.
func (c *client) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.http.Do(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponseBytes)
	}
	return resp, err
}

// call waits until the rate limit allows op, then runs request on the pool and records the outcome.
// It holds no worker while it waits.
func (c *client) call(ctx context.Context, op operation, request executor.Task) error {
	if err := c.methodPace[op].Wait(ctx, ""); err != nil {
		return &pacedError{err}
	}
	timeout := callTimeout
	if op == opUpload || op == opDownload {
		timeout = transferTimeout
	}
	var trace platforms.ReachTrace
	err := c.pool.Do(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return request(trace.Attach(ctx))
	})
	if err == nil {
		c.metrics.CountCall(string(op), platforms.OK)
		return nil
	}
	if !trace.Reached() {
		err = &unsentError{err}
	}
	c.metrics.CountCall(string(op), platforms.Outcome(classify(err).reason))
	return fmt.Errorf("%s: %w", op, err)
}

// callForResult is [client.call] for a request that returns a value.
func callForResult[T any](ctx context.Context, c *client, op operation, request func(context.Context) (T, error)) (T, error) {
	var result T
	err := c.call(ctx, op, func(ctx context.Context) (err error) {
		result, err = request(ctx)
		return err
	})
	return result, err
}

// awaitChannel waits until the channel's own rate limit allows another message.
func (c *client) awaitChannel(ctx context.Context, channel string) error {
	if err := c.channelPace.WaitInChat(ctx, channel); err != nil {
		return &pacedError{err}
	}
	return nil
}
