package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

// closeAfterWarning is how long a session is kept after Slack warns that it will end.
const closeAfterWarning = 30 * time.Second

// envelope is one WebSocket message from Slack.
type envelope struct {
	Type    string           `json:"type"`
	ID      string           `json:"envelope_id"`
	Reason  disconnectReason `json:"reason"`
	Payload json.RawMessage  `json:"payload"`
}

// session is one Socket Mode WebSocket, from Slack's hello until it closes.
type session struct {
	socket   *platforms.Socket
	bot      botIDs
	receiver *receiver
}

// dialSession opens a session, and returns once Slack has sent its hello.
func dialSession(ctx context.Context, address string, me botIDs, r *receiver, silence time.Duration) (platforms.Session, error) {
	socket, err := platforms.DialSocket(ctx, address, silence)
	if err != nil {
		return nil, err
	}
	stopClosing := context.AfterFunc(ctx, socket.Close)
	defer stopClosing()
	s := &session{socket: socket, bot: me, receiver: r}
	if err := s.awaitHello(); err != nil {
		socket.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) awaitHello() error {
	data, err := s.socket.Read()
	if err != nil {
		return fmt.Errorf("wait for Slack's hello: %w", err)
	}
	var e envelope
	if json.Unmarshal(data, &e) == nil && e.Type == "hello" {
		return nil
	}
	if e.Type == "disconnect" {
		return e.Reason
	}
	return errNotSlackResponse
}

// Run passes envelopes to the receiver until the session or ctx ends. It requests its successor when Slack announces a routine end.
func (s *session) Run(ctx context.Context, successor platforms.Successor) error {
	alive, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { s.socket.KeepAlive(alive) })
	for {
		data, err := s.socket.Read()
		if err != nil {
			return err
		}
		var e envelope
		switch err := json.Unmarshal(data, &e); {
		case err != nil:
			s.receiver.sink.Malformed(fmt.Errorf("decode a frame: %w", err))
		case e.Type == "disconnect" && !e.Reason.routine():
			return e.Reason
		case e.Type == "disconnect":
			successor.Request()
			wg.Go(func() {
				outbound.Sleep(alive, closeAfterWarning)
				cancel()
			})
		case e.ID != "":
			s.receiver.receive(ctx, e, s)
		}
	}
}

// acknowledge tells Slack that e was handled. It reports no error: a lost ack only causes a redelivery.
func (s *session) acknowledge(e envelope) {
	_ = s.socket.WriteJSON(struct {
		ID string `json:"envelope_id"`
	}{e.ID})
}
