package feishu

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	// acceptTimeout leaves time for the ack within the three seconds that Feishu waits.
	acceptTimeout = 2500 * time.Millisecond
	// identityPatience is the part of that which may be spent waiting for the bot's own id.
	identityPatience = time.Second
	// ackLinger is the time allowed for an ack to be written once its event is dealt with.
	// The SDK does not say when it has been; one that is lost costs only a duplicate.
	ackLinger = 250 * time.Millisecond
)

var (
	errStopping  = errors.New("the bot is stopping")
	errUnknownID = errors.New(notKnown)
)

// receiver takes events from any transport to the gateway.
type receiver struct {
	sink      chat.Sink
	identity  *identity
	directory *directory
	recalled  *platforms.Cache[chat.MessageID, struct{}]
	log       *zap.Logger
	metrics   *platforms.BotMetrics

	gate     platforms.Gate
	lastDone atomic.Pointer[time.Time] // when an event was last dealt with
}

// receive deals with one event, given as plain JSON. Acknowledge it if the
// error is nil; otherwise it must be delivered again.
func (r *receiver) receive(ctx context.Context, payload []byte) (answer, error) {
	if !r.gate.Enter() {
		return answer{}, errStopping
	}
	defer r.release()
	r.metrics.LastEvent.SetToCurrentTime()

	// A connection that breaks now must not abort a commit.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), acceptTimeout)
	defer cancel()
	reply, err := r.route(ctx, payload)
	if err != nil {
		r.log.Warn("an event was not acknowledged; Feishu will deliver it again", zap.Error(err))
		return answer{}, fmt.Errorf("not accepted: %w", err)
	}
	return reply, nil
}

func (r *receiver) route(ctx context.Context, payload []byte) (answer, error) {
	e, err := decodeEnvelope(payload)
	if err != nil {
		r.sink.Malformed(err)
		return answer{}, nil
	}
	switch e.Header.Type {
	case callbackPress:
		return r.receivePress(ctx, e.Event), nil
	case eventMessage:
		err = r.receiveMessage(ctx, e)
	case eventRecall:
		err = r.receiveRecall(ctx, e.Event)
	case eventReactionAdded, eventReactionRemoved:
		err = r.receiveReaction(ctx, e.Event, e.Header.Type == eventReactionRemoved)
	default:
		r.log.Debug("ignored an event", zap.String("type", e.Header.Type))
	}
	return answer{}, err
}

func (r *receiver) receiveMessage(ctx context.Context, e envelope) error {
	event, err := decodeMessageEvent(e.Event)
	if err != nil {
		r.sink.Malformed(err)
		return nil
	}
	if event.Message.Type == typeSystem {
		return nil
	}
	self := r.identity.get()
	if self == "" && event.mayConcernSelf() {
		if self = r.identity.await(identityPatience); self == "" && !event.Message.direct() {
			return errUnknownID
		}
	}
	if event.Sender.ID.OpenID == self {
		return nil
	}
	r.directory.settleTopic(ctx, &event.Message)
	m, err := event.translate(self)
	if err != nil {
		r.sink.Malformed(err)
		return nil
	}
	return r.sink.Accept(ctx, m)
}

// refusedBySDK records an event that the SDK could not parse or route.
func (r *receiver) refusedBySDK(cause string) {
	r.sink.Malformed(fmt.Errorf("refused by the Feishu SDK: %.200s", cause))
}

func (r *receiver) release() {
	r.lastDone.Store(new(time.Now()))
	r.gate.Leave()
}

// drain refuses further events, and waits for those in hand to be acknowledged or ctx to end.
func (r *receiver) drain(ctx context.Context) {
	r.gate.Drain(ctx)
	if last := r.lastDone.Load(); last != nil {
		outbound.Sleep(ctx, time.Until(last.Add(ackLinger)))
	}
}
