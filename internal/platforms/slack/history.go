package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
)

const (
	pageSize = 200
	maxPages = 25
	// clockSkew allows for a difference between this machine's clock and Slack's.
	clockSkew = 10 * time.Minute
)

type page struct {
	slackapi.SlackResponse
	Messages []*message
}

// messages yields the messages in a location from since on, for at most maxPages pages:
// a channel's newest first, a thread's oldest first. It stops after yielding an error.
func (c *client) messages(ctx context.Context, in location, since time.Time) iter.Seq2[*message, error] {
	// With both ends of the range given, Slack starts its pages at the newest message.
	query := rangeQuery(in.Channel, tsOf(since), tsOf(time.Now().Add(24*time.Hour)))
	op := opHistory
	if in.Thread != "" {
		op = opReplies
		query.Set("ts", in.Thread)
	}
	return func(yield func(*message, error) bool) {
		for range maxPages {
			p, err := c.page(ctx, op, query)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, m := range p.Messages {
				if m == nil || m.TS == in.Thread {
					continue
				}
				if !yield(m, nil) {
					return
				}
			}
			if p.ResponseMetadata.Cursor == "" {
				return
			}
			query.Set("cursor", p.ResponseMetadata.Cursor)
		}
	}
}

func rangeQuery(channel, oldest, latest string) url.Values {
	return url.Values{
		"channel": {channel}, "oldest": {oldest}, "latest": {latest}, "inclusive": {"1"},
		"include_all_metadata": {"1"}, "limit": {strconv.Itoa(pageSize)},
	}
}

// page reads one page of messages. It bypasses the library, to decode into the same type as events do.
func (c *client) page(ctx context.Context, op operation, query url.Values) (page, error) {
	return callForResult(ctx, c, op, func(ctx context.Context) (p page, err error) {
		req, err := c.authorizedGet(ctx, c.config.apiURL()+string(op)+"?"+query.Encode())
		if err != nil {
			return p, err
		}
		resp, err := c.Do(req)
		if err != nil {
			return p, err
		}
		defer resp.Body.Close()
		if err := statusError(resp); err != nil {
			return p, err
		}
		if err := json.NewDecoder(resp.Body).Decode(&p); err != nil {
			return p, err
		}
		if !p.Ok && p.Error == "" {
			return p, errNotSlackResponse
		}
		return p, p.Err()
	})
}

func (c *client) authorizedGet(ctx context.Context, address string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err == nil {
		req.Header.Set("Authorization", "Bearer "+c.config.BotToken)
	}
	return req, err
}

// statusError returns the error that the library would give for resp's status, or nil for 200.
func statusError(resp *http.Response) error {
	switch resp.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // zero if the header is missing
		return &slackapi.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	return slackapi.StatusCodeError{Code: resp.StatusCode, Status: resp.Status}
}

// History returns people's messages at a channel's top level or in a thread, oldest first.
func (a *Adapter) History(ctx context.Context, in chat.Address, since time.Time, limit int) ([]chat.Message, error) {
	me, err := a.identity.get(ctx)
	if err != nil {
		return nil, err
	}
	at, err := a.directory.locationOf(ctx, in)
	if err != nil {
		return nil, err
	}
	var found []chat.Message
	for m, err := range a.client.messages(ctx, at, since) {
		if err != nil {
			return nil, err
		}
		if m.isContent() && m.BotID == "" && !me.wrote(m) {
			found = append(found, m.translate(at.Channel, me))
		}
		if at.Thread == "" && len(found) >= limit {
			break
		}
	}
	slices.SortFunc(found, func(a, b chat.Message) int { return a.Created.Compare(b.Created) })
	return found[max(len(found)-limit, 0):], nil
}

// Fetch reads one message of a chat.
func (a *Adapter) Fetch(ctx context.Context, in chat.ChatID, id chat.MessageID) (chat.Message, error) {
	channel, ts := splitMessageID(id)
	if channel != string(in) {
		return chat.Message{}, fmt.Errorf("message %s is not in chat %s", id, in)
	}
	me, err := a.identity.get(ctx)
	if err != nil {
		return chat.Message{}, err
	}
	query := rangeQuery(channel, ts, ts)
	query.Set("ts", ts)
	p, err := a.client.page(ctx, opReplies, query) // unlike opHistory, opReplies also finds a message in a thread
	if err != nil {
		return chat.Message{}, err
	}
	i := slices.IndexFunc(p.Messages, func(m *message) bool { return m != nil && m.TS == ts && m.isContent() })
	if i < 0 {
		return chat.Message{}, fmt.Errorf("message %s is gone", id)
	}
	return p.Messages[i].translate(channel, me), nil
}
