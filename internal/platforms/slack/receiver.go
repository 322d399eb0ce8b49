package slack

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// acceptTimeout is a little over the three seconds that Slack waits for an ack. A commit
// that is too late for the ack still saves the person from waiting for the redelivery.
const acceptTimeout = 4 * time.Second

// receiver hands envelopes to the gateway. Those of one channel go in order, and the rest concurrently.
type receiver struct {
	sink    chat.Sink
	client  *client
	log     *zap.Logger
	metrics *platforms.BotMetrics
	// accepted holds, by message id, the type of the event that delivered each recent mention.
	accepted *platforms.Cache[string, string]
	queue    platforms.EventQueue
}

// handler is the work that one envelope needs.
type handler struct {
	channel string // handlers with the same channel run in order; empty for no order
	// commit hands the event to the gateway. The envelope is acknowledged if it returns nil.
	commit func(context.Context) error
	after  func(context.Context) // optional; follows the ack
}

func newReceiver(sink chat.Sink, c *client, log *zap.Logger, metrics *platforms.BotMetrics) *receiver {
	return &receiver{
		sink: sink, client: c, log: log, metrics: metrics,
		accepted: platforms.NewCache[string, string](time.Hour),
	}
}

// receive starts to handle an envelope. It does not wait for the gateway.
func (r *receiver) receive(ctx context.Context, e envelope, from *session) {
	r.metrics.LastEvent.SetToCurrentTime()
	h, err := r.handlerFor(e, from.bot)
	if err != nil {
		r.sink.Malformed(err)
	}
	if h.commit == nil {
		from.acknowledge(e)
		return
	}
	deadline := time.Now().Add(acceptTimeout)
	err = r.queue.Go(h.channel, func() (after func()) {
		// A session that breaks now must not abort a commit.
		commitCtx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		if err := h.commit(commitCtx); err != nil {
			r.logUnacknowledged(err)
			return nil
		}
		from.acknowledge(e)
		if h.after == nil {
			return nil
		}
		return func() { h.after(ctx) }
	})
	if errors.Is(err, platforms.ErrOverloaded) {
		r.logUnacknowledged(err)
	}
}

func (r *receiver) logUnacknowledged(cause error) {
	r.log.Warn("an event was not acknowledged", zap.Error(cause))
}
