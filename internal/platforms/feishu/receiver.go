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
	// identityTimeout is how much of acceptTimeout may be spent waiting for the bot's own id.
	identityTimeout = time.Second
	// ackWriteTime is the time allowed for the SDK to write an ack after its event is handled. The SDK does
	// not say when it has written one. A lost ack costs only a duplicate event.
	ackWriteTime = 250 * time.Millisecond
)

var (
	errStopping  = errors.New("the bot is stopping")
	errUnknownID = errors.New(ownIDUnknown)
)

// receiver decodes events, from the socket or the webhook, and hands them to the gateway.
type receiver struct {
	sink      chat.Sink
	identity  *identity
	directory *directory
	recalled  *platforms.Cache[chat.MessageID, struct{}]
	log       *zap.Logger
	metrics   *platforms.BotMetrics

	gate     platforms.Gate
	lastDone atomic.Pointer[time.Time] // when an event was last handled
}

// receive handles one event, given as plain JSON. The caller must acknowledge the event
// if the error is nil. Otherwise Feishu must deliver it again.
func (r *receiver) receive(ctx context.Context, payload []byte) (ackBody, error) {
	if !r.gate.Enter() {
		return ackBody{}, errStopping
	}
	defer r.finishEvent()
	r.metrics.LastEvent.SetToCurrentTime()

	// A socket that breaks now must not abort a commit.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), acceptTimeout)
	defer cancel()
	ack, err := r.route(ctx, payload)
	if err != nil {
		r.log.Warn("an event was not acknowledged; Feishu will deliver it again", zap.Error(err))
		return ackBody{}, fmt.Errorf("not accepted: %w", err)
	}
	return ack, nil
}

func (r *receiver) route(ctx context.Context, payload []byte) (ackBody, error) {
	e, err := decodeEnvelope(payload)
	if err != nil {
		r.sink.Malformed(err)
		return ackBody{}, nil
	}
	switch e.Header.Type {
	case callbackPress:
		return r.receivePress(ctx, e.Event), nil
	case eventMessage:
		err = r.receiveMessage(ctx, e)
	case eventChatEntered, eventBotAdded:
		err = r.receiveOpening(ctx, e)
	case eventMenu:
		err = r.receiveMenuChoice(ctx, e)
	case eventComment:
		err = r.receiveComment(ctx, e.Event)
	case EventDeparture:
		err = r.receiveDeparture(ctx, e.Event)
	case eventRecall:
		err = r.receiveRecall(ctx, e.Event)
	case eventReactionAdded, eventReactionRemoved:
		err = r.receiveReaction(ctx, e.Event, e.Header.Type == eventReactionRemoved)
	default:
		r.log.Debug("ignored an event", zap.String("type", e.Header.Type))
	}
	return ackBody{}, err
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
		self = r.identity.await(identityTimeout)
		if self == "" && !event.Message.direct() {
			return errUnknownID
		}
	}
	if event.Sender.ID.OpenID == self {
		return nil
	}
	r.directory.fillThreadID(ctx, &event.Message)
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

func (r *receiver) finishEvent() {
	r.lastDone.Store(new(time.Now()))
	r.gate.Leave()
}

// drain refuses further events, and waits until those in flight are acknowledged or ctx ends.
func (r *receiver) drain(ctx context.Context) {
	r.gate.Drain(ctx)
	if last := r.lastDone.Load(); last != nil {
		outbound.Sleep(ctx, time.Until(last.Add(ackWriteTime)))
	}
}
