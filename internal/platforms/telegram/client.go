package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	callTimeout = 15 * time.Second
	// sendTimeout is long because a send that times out is repeated, and may then show twice.
	sendTimeout      = 45 * time.Second
	transferTimeout  = 5 * time.Minute
	maxResponseBytes = 32 << 20 // enough for a poll of a hundred of the longest messages, each quoting another
)

// method is a method of the Bot API. It is also a metric label.
type method string

const (
	getMe               method = "getMe"
	getWebhookInfo      method = "getWebhookInfo"
	getUpdates          method = "getUpdates"
	getChatMember       method = "getChatMember"
	getFile             method = "getFile"
	download            method = "download" // not a method: the GET that follows getFile
	sendMessage         method = "sendMessage"
	sendPhoto           method = "sendPhoto"
	sendDocument        method = "sendDocument"
	sendChatAction      method = "sendChatAction"
	editMessageText     method = "editMessageText"
	deleteMessage       method = "deleteMessage"
	answerCallbackQuery method = "answerCallbackQuery"
)

func operations() (names []string) {
	for _, m := range []method{
		getMe, getWebhookInfo, getUpdates, getChatMember, getFile, download, sendMessage, sendPhoto,
		sendDocument, sendChatAction, editMessageText, deleteMessage, answerCallbackQuery,
	} {
		names = append(names, string(m))
	}
	return names
}

func (m method) timeout() time.Duration {
	switch m {
	case getUpdates:
		return longPoll + callTimeout
	case sendMessage, editMessageText:
		return sendTimeout
	case sendPhoto, sendDocument, download:
		return transferTimeout
	default:
		return callTimeout
	}
}

// client makes every call to the Bot API. Each URL contains the token, so the client
// returns only [*callError]s, which hold neither a URL nor an error that has one.
type client struct {
	config  Config
	http    *http.Client
	pool    *executor.Renewable
	metrics *platforms.BotMetrics
}

func newClient(config Config, pool *executor.Renewable, metrics *platforms.BotMetrics) *client {
	return &client{config: config, pool: pool, metrics: metrics, http: outbound.NewHTTPClient(poolWorkers)}
}

// responseReader consumes a response, and returns an error if the call failed.
type responseReader func(status int, body io.Reader) error

// request is one HTTP request to the Bot API.
type request struct {
	method   method
	filePath string // of a download
	body     platforms.Body
	read     responseReader
}

// jsonRequest builds a call of m with params. The response is decoded into result, unless that is nil.
func jsonRequest(m method, params, result any) request {
	r := request{method: m, read: resultInto(result)}
	if params != nil {
		r.body = platforms.NewBody("application/json", bytes.NewReader(platforms.MustJSON(params)))
	}
	return r
}

// call makes a request on the pool.
func (c *client) call(ctx context.Context, r request) error {
	began := false
	err := c.pool.Do(ctx, func(ctx context.Context) error {
		began = true
		return c.callDirect(ctx, r)
	})
	if err == nil {
		return nil
	}
	return c.safeError(r.method, err, began)
}

// callDirect makes a request without the pool. Polling must not wait for stuck sends,
// and [Adapter.Diagnose] runs while the pool is not armed.
func (c *client) callDirect(ctx context.Context, r request) error {
	var trace platforms.ReachTrace
	err := c.exchange(trace.Attach(ctx), r)
	if err == nil {
		c.metrics.CountCall(string(r.method), platforms.OK)
		return nil
	}
	failure := c.safeError(r.method, err, trace.Reached())
	pollerStopped := r.method == getUpdates && errors.Is(err, context.Canceled)
	if !pollerStopped {
		c.metrics.CountCall(string(r.method), platforms.Outcome(failure.reason()))
	}
	return failure
}

func (c *client) exchange(ctx context.Context, r request) error {
	ctx, cancel := context.WithTimeout(ctx, r.method.timeout())
	defer cancel()
	token := url.PathEscape(c.config.BotToken)
	verb := http.MethodPost
	path := "/bot" + token + "/" + string(r.method)
	if r.method == download {
		verb = http.MethodGet
		path = "/file/bot" + token + (&url.URL{Path: "/" + r.filePath}).EscapedPath()
	}
	req, err := r.body.NewRequest(ctx, verb, c.config.baseURL()+path)
	if err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return r.read(resp.StatusCode, resp.Body)
}

// resultInto returns a reader that decodes a response into result. It trusts only the "ok"
// field of the body, because a proxy's page may come with any status.
func resultInto(result any) responseReader {
	return func(status int, response io.Reader) error {
		body, err := io.ReadAll(io.LimitReader(response, maxResponseBytes))
		if err != nil {
			return err
		}
		var answer struct {
			OK          bool            `json:"ok"`
			Result      json.RawMessage `json:"result"`
			Code        int             `json:"error_code"`
			Description string          `json:"description"`
			Parameters  struct {
				RetryAfter int32 `json:"retry_after"`
				MovedTo    int64 `json:"migrate_to_chat_id"`
			} `json:"parameters"`
		}
		switch err := json.Unmarshal(body, &answer); {
		case err != nil, !answer.OK && answer.Code == 0:
			return &callError{status: status, notTelegram: true, text: "not an answer of the Bot API"}
		case !answer.OK:
			wait := time.Duration(answer.Parameters.RetryAfter) * time.Second
			return &callError{status: answer.Code, text: answer.Description, retryAfter: wait, movedTo: answer.Parameters.MovedTo}
		case result == nil:
			return nil
		}
		return json.Unmarshal(answer.Result, result)
	}
}

// safeError converts any error of a call into one that is safe to show.
// reached says whether the server may have received the request.
func (c *client) safeError(m method, err error, reached bool) *callError {
	failure, ok := errors.AsType[*callError](err)
	if !ok {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		failure = &callError{text: err.Error(), unsent: !reached, cause: sentinelIn(err)}
	}
	failure.method = m
	token := c.config.BotToken
	if secret := token[strings.IndexByte(token, ':')+1:]; secret != "" { // a server may echo the path
		failure.text = strings.ReplaceAll(failure.text, secret, "***")
	}
	return failure
}
