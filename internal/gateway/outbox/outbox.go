// Package outbox delivers committed replies to their chats: in order, once, and
// through any temporary failure. It is the only place that retries a send.
package outbox

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
	"gatewayd/internal/tracing"
)

const (
	// maxLanes bounds the lanes in which one bot is sending at any moment.
	maxLanes = 128
	// flushPollInterval is how often Stop looks whether the outbox is empty.
	flushPollInterval = 10 * time.Millisecond
)

// Sender is the sending half of a [chat.Adapter].
type Sender interface {
	Split(chat.Reply) []chat.Part
	Send(context.Context, chat.Part) (chat.MessageID, error)
}

// Options configure an [Outbox].
type Options struct {
	Bot    chat.BotID
	Sender Sender
	Store  *store.Store
	// Redact removes secrets from what is sent.
	Redact      func(string) string
	Log         *zap.Logger
	Tracer      *tracing.Tracer
	Metrics     *Metrics
	PoolMetrics *executor.Metrics
}

// Outbox delivers one bot's replies.
type Outbox struct {
	options          Options
	loop             *dispatch.Loop[store.OutboxReply]
	unsubscribe      func()
	stopIntercepting func()
	active           activeReplies
	// lastPanic is when the adapter last panicked while sending, or nil.
	lastPanic atomic.Pointer[time.Time]
}

// Start begins to deliver replies, first those that an earlier process left. Only Stop ends it; ctx does not.
func Start(ctx context.Context, options Options) *Outbox {
	o := &Outbox{options: options}
	options.Metrics.addBot(options.Bot)
	o.loop = dispatch.Start(ctx, dispatch.Options[store.OutboxReply]{
		Queue:  replyQueue{options.Store.Replies(options.Bot), options.Sender},
		Pool:   executor.Options{Name: "outbox:" + string(options.Bot), Workers: maxLanes, Metrics: options.PoolMetrics},
		Work:   o.deliver,
		Failed: o.logFailure,
		Log:    options.Log,
	})
	o.unsubscribe = options.Store.Subscribe(func(n store.Notice) {
		if n.UrgentReply != 0 {
			o.active.raise(n.UrgentReply)
		}
		if n.Outbox == options.Bot {
			o.loop.Wake()
		}
	})
	o.stopIntercepting = options.Store.Intercept(o.claimInTransaction)
	o.loop.Wake()
	return o
}

// claimInTransaction claims a reply in the transaction that made it due, which saves a commit.
func (o *Outbox) claimInTransaction(tx *store.Tx, n store.Notice) (claimed bool, err error) {
	if n.Outbox != o.options.Bot || n.Lane == "" || !canSend(o.options.Sender) {
		return false, nil
	}
	return o.loop.Offer(tx, func() (store.OutboxReply, error) { return tx.ClaimReply(n.Outbox, n.Lane) })
}

// laneOf names the lane of the replies to an address. The name is stored with each reply.
func laneOf(to chat.Address) string {
	if to.Chat == "" {
		return "user " + string(to.User)
	}
	return string(to.Chat) + " " + string(to.Thread)
}

// Stop sends the replies that are in the outbox now, for as long as ctx allows, and then
// ends delivery. Replies that are left go out at the next start.
func (o *Outbox) Stop(ctx context.Context) {
	defer o.unsubscribe()
	defer o.stopIntercepting()
	o.flush(ctx)
	if err := o.loop.Stop(ctx); err != nil {
		o.options.Log.Warn("sends were cut short and will be repeated at the next start")
	}
}

// flush waits until the replies enqueued so far have left the outbox, or until ctx ends.
// A process that cannot send leaves them to another replica, or to the next start.
func (o *Outbox) flush(ctx context.Context) {
	began := o.options.Store.Now()
	for canSend(o.options.Sender) {
		left, err := o.options.Store.Read(ctx).CountUnsent(o.options.Bot, began)
		if err != nil || left == 0 {
			return
		}
		if !outbound.Sleep(ctx, flushPollInterval) {
			o.options.Log.Warn("replies are still unsent and will go out at the next start", zap.Int("replies", left))
			return
		}
	}
}

func (o *Outbox) logFailure(reply store.OutboxReply, err error) {
	if !errors.Is(err, store.ErrLeaseLost) {
		o.log(reply).Error("delivery was cut off and will be tried again", zap.Error(err))
	}
}

func (o *Outbox) log(reply store.OutboxReply) *zap.Logger {
	return o.options.Log.With(zap.Int64("conversation", reply.Conversation), zap.Int64("reply", reply.ID))
}
