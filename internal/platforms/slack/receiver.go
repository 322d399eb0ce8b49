package slack

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	// acceptTimeout is a little over the three seconds that Slack waits for an ack. A commit
	// that is too late for the ack still saves the person from waiting for the redelivery.
	acceptTimeout = 4 * time.Second
	// maxInFlight limits the envelopes that wait for the gateway.
	maxInFlight = 4096
)

var errOverloaded = errors.New("too many events are waiting")

// receiver hands envelopes to the gateway. Those of one channel go in order, and the rest concurrently.
type receiver struct {
	sink    chat.Sink
	client  *client
	log     *zap.Logger
	metrics *platforms.BotMetrics
	// accepted holds, by message id, the type of the event that delivered each recent mention.
	accepted *platforms.Cache[string, string]
	gate     platforms.Gate
	workers  sync.WaitGroup

	mu    sync.Mutex
	tails map[string]chan struct{} // by Slack channel; closed once its latest envelope is handled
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
		accepted: platforms.NewCache[string, string](time.Hour), tails: map[string]chan struct{}{},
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
	previous, release := r.enqueue(h.channel)
	if release == nil {
		return
	}
	// A session that breaks now must not abort a commit.
	commitCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), acceptTimeout)
	r.workers.Go(func() {
		defer cancel()
		if previous != nil {
			<-previous
		}
		err := h.commit(commitCtx)
		if err == nil {
			from.acknowledge(e)
		} else {
			r.logUnacknowledged(err)
		}
		release()
		if err == nil && h.after != nil {
			h.after(ctx)
		}
	})
}

func (r *receiver) logUnacknowledged(cause error) {
	r.log.Warn("an event was not acknowledged", zap.Error(cause))
}

// enqueue adds an envelope to a channel's queue. The caller waits for previous, unless it is nil, and calls
// release when done. If release is nil, the envelope was not queued and Slack must deliver it again.
func (r *receiver) enqueue(channel string) (previous <-chan struct{}, release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.gate.InFlight() >= maxInFlight {
		r.logUnacknowledged(errOverloaded)
		return nil, nil
	}
	if !r.gate.Enter() {
		return nil, nil
	}
	done := make(chan struct{})
	if channel != "" {
		previous = r.tails[channel]
		r.tails[channel] = done
	}
	return previous, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		close(done)
		if r.tails[channel] == done {
			delete(r.tails, channel)
		}
		r.gate.Leave()
	}
}
