package dingtalk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	topicMessages = "/v1.0/im/bot/messages/get"
	// maxSilence is how long a session may receive nothing, not even a pong, before it counts as lost.
	maxSilence = 20 * time.Second
	// closeAfterNotice is how long a session is kept after DingTalk has announced its end, which should follow in 10 s.
	closeAfterNotice = 15 * time.Second
	// closeWait is how long a session that is being closed is still read, for the messages that are on their way.
	closeWait = time.Second
)

var errCredentials = errors.New(credentialsRefused)

// frame is one WebSocket message from DingTalk.
type frame struct {
	Type    string `json:"type"`
	Headers struct {
		Topic     string `json:"topic"`
		MessageID string `json:"messageId"`
	} `json:"headers"`
	Data string `json:"data"` // JSON
}

// ack is the answer to a frame.
type ack struct {
	Code    int        `json:"code"`
	Message string     `json:"message"`
	Headers ackHeaders `json:"headers"`
	Data    string     `json:"data"`
}

type ackHeaders struct {
	MessageID   string `json:"messageId"`
	ContentType string `json:"contentType"`
}

const emptyAckData = `{"response":null}`

// session is one Stream connection.
type session struct {
	socket   *platforms.Socket
	receiver *receiver
	maxAge   time.Duration
	// noticed is signalled when DingTalk announces the session's end.
	noticed chan struct{}
}

func (a *Adapter) dial(ctx context.Context, r *receiver) (platforms.Session, error) {
	address, err := a.client.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	socket, err := platforms.DialSocket(ctx, address, maxSilence)
	if err != nil {
		return nil, err
	}
	return &session{socket: socket, receiver: r, maxAge: a.options.Config.MaxConnectionAge, noticed: make(chan struct{}, 1)}, nil
}

func redialPause(failures int, err error) time.Duration {
	return max(platforms.RedialPause(failures, errors.Is(err, errCredentials)), classify(err).retryAfter)
}

// socketURL returns an address that can be dialled once, within 90 seconds.
func (c *client) socketURL(ctx context.Context) (string, error) {
	type subscription struct {
		Type  string `json:"type"`
		Topic string `json:"topic"`
	}
	body := jsonBody(struct {
		ClientID      string         `json:"clientId"`
		ClientSecret  string         `json:"clientSecret"`
		UserAgent     string         `json:"ua"`
		Subscriptions []subscription `json:"subscriptions"`
	}{c.config.ClientID, c.config.ClientSecret, "gatewayd", []subscription{{"CALLBACK", topicMessages}}})
	var answer struct{ Endpoint, Ticket string }
	address := c.config.apiURL("/v1.0/gateway/connections/open")
	err := c.do(ctx, request{op: opOpenSocket, method: http.MethodPost, url: address, body: body, read: readInto(&answer)})
	if err != nil {
		if classify(err).ofSignIn().remedy == fixCredentials {
			return "", fmt.Errorf("%w: %w", errCredentials, err)
		}
		return "", err
	}
	endpoint, err := url.Parse(answer.Endpoint)
	if err != nil || endpoint.Host == "" || answer.Ticket == "" {
		return "", errNotDingTalkResponse
	}
	query := endpoint.Query()
	query.Set("ticket", answer.Ticket)
	endpoint.RawQuery = query.Encode()
	return endpoint.String(), nil
}

// Run passes messages to the receiver until the socket ends.
func (s *session) Run(ctx context.Context, successor platforms.Successor) error {
	// The socket outlives ctx by closeWait at most, because DingTalk may not deliver a lost message again.
	open, closeSocket := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	defer wg.Wait()
	defer closeSocket()
	wg.Go(func() { s.socket.KeepAlive(open) })
	wg.Go(func() {
		s.awaitEnd(ctx, open.Done(), successor)
		s.socket.BeginClose()
		outbound.Sleep(open, closeWait)
		closeSocket()
	})
	for {
		data, err := s.socket.Read()
		if err != nil {
			return err
		}
		s.handle(ctx, data)
	}
}

// awaitEnd returns when the session should be closed, or has been. It asks for the successor in good time.
// A session that is only old stays open until its successor is.
func (s *session) awaitEnd(ctx context.Context, closed <-chan struct{}, successor platforms.Successor) {
	var old, expired <-chan time.Time
	var replaced <-chan struct{}
	if s.maxAge > 0 {
		old = time.After(s.maxAge)
	}
	for {
		select {
		case <-old:
			successor.Request()
			replaced = successor.Opened
		case <-s.noticed:
			successor.Request()
			expired = time.After(closeAfterNotice)
		case <-replaced:
			return
		case <-expired:
			return
		case <-closed:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) handle(ctx context.Context, data []byte) {
	var f frame
	if err := json.Unmarshal(data, &f); err != nil {
		s.receiver.sink.Malformed(fmt.Errorf("decode a frame: %w", err))
		return
	}
	switch {
	case f.Type == "CALLBACK" && f.Headers.Topic == topicMessages:
		s.receiver.receive(ctx, []byte(f.Data), func() { s.answer(f, http.StatusOK, emptyAckData) })
	case f.Type != "SYSTEM":
		s.answer(f, http.StatusNotFound, emptyAckData)
	case f.Headers.Topic == "ping":
		s.answer(f, http.StatusOK, f.Data)
	case f.Headers.Topic == "disconnect":
		select {
		case s.noticed <- struct{}{}:
		default: // an earlier notice is still to be read
		}
	}
}

// answer acknowledges a frame. It reports no error: a lost ack at most causes a redelivery.
func (s *session) answer(f frame, code int, data string) {
	headers := ackHeaders{MessageID: f.Headers.MessageID, ContentType: "application/json"}
	_ = s.socket.WriteJSON(ack{Code: code, Message: http.StatusText(code), Headers: headers, Data: data})
}
