// Package outbox gets replies from a commit to a chat: in order, once, and
// through any failure that passes. It is the only place that retries a send.
package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/store"
)

// lanesAtOnce bounds the chats to which one bot is sending at any moment.
const lanesAtOnce = 128

// Sender is the sending half of a [chat.Adapter].
type Sender interface {
	Split(chat.Reply) []chat.Part
	Send(context.Context, chat.Part) (chat.MessageID, error)
}

// Options configure a [Outbox].
type Options struct {
	Bot    chat.BotID
	Sender Sender
	Store  *store.Store
	// Redact removes secrets from what is sent.
	Redact      func(string) string
	Log         *zap.Logger
	Metrics     *Metrics
	PoolMetrics *executor.Metrics
}

// Outbox delivers one bot's replies.
type Outbox struct {
	options                       Options
	loop                          *dispatch.Loop[store.Outgoing]
	unsubscribe, stopIntercepting func()
	lastPanic                     atomic.Pointer[time.Time]
}

// Start begins to deliver, starting with whatever an earlier process left.
func Start(ctx context.Context, options Options) *Outbox {
	c := &Outbox{options: options}
	options.Metrics.add(options.Bot)
	c.loop = dispatch.Start(ctx, dispatch.Options[store.Outgoing]{
		Queue: options.Store.Replies(options.Bot),
		Pool:  executor.Options{Name: "outbox:" + string(options.Bot), Workers: lanesAtOnce, Metrics: options.PoolMetrics},
		Work:  c.deliver,
		Failed: func(o store.Outgoing, err error) {
			if !errors.Is(err, store.ErrLeaseLost) {
				c.log(o).Error("delivery was cut off and will be tried again", zap.Error(err))
			}
		},
		Log: options.Log,
	})
	c.unsubscribe = options.Store.Subscribe(func(n store.Notice) {
		if n.Outbox == options.Bot {
			c.loop.Wake()
		}
	})
	c.stopIntercepting = options.Store.Intercept(func(tx *store.Tx, n store.Notice) (bool, error) {
		if n.Outbox != options.Bot || n.Lane == "" {
			return false, nil
		}
		return c.loop.Offer(tx, func() (store.Outgoing, error) { return tx.ClaimReply(n.Outbox, n.Lane) })
	})
	c.loop.Wake()
	return c
}

// Pack cuts a reply into parts, ready for [store.Tx.Enqueue]. A reply with no key is given one.
func (c *Outbox) Pack(conversation int64, r chat.Reply) store.Outgoing {
	if r.Key == "" {
		r.Key = rand.Text()
	}
	if r.Text = c.options.Redact(r.Text); r.Card != nil {
		r.Card = new(*r.Card)
		r.Card.Text = c.options.Redact(r.Card.Text)
	}
	return store.Outgoing{
		Bot: c.options.Bot, Lane: lane(r.To), Key: r.Key, Conversation: conversation,
		Language: r.Language, Parts: c.options.Sender.Split(r),
	}
}

// Post is Pack and Enqueue, for a reply short enough to cut up inside a transaction.
func (c *Outbox) Post(tx *store.Tx, conversation int64, r chat.Reply) error {
	return tx.Enqueue(c.Pack(conversation, r))
}

func lane(to chat.Address) string {
	if to.Chat == "" {
		return "user " + string(to.User)
	}
	return string(to.Chat) + " " + string(to.Thread)
}

// Stop sends what is in the outbox now, for as long as ctx allows, and then ends
// the courier. What is left goes out at the next start.
func (c *Outbox) Stop(ctx context.Context) {
	defer c.unsubscribe()
	defer c.stopIntercepting()
	c.flush(ctx)
	if err := c.loop.Stop(ctx); err != nil {
		c.options.Log.Warn("sends were cut short and will be repeated at the next start")
	}
}

func (c *Outbox) flush(ctx context.Context) {
	began := c.options.Store.Now()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for {
		left, err := c.options.Store.Read(ctx).CountUnsent(c.options.Bot, began)
		if err != nil || left == 0 {
			return
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			c.options.Log.Warn("replies are still unsent and will go out at the next start", zap.Int("replies", left))
			return
		}
	}
}

func (c *Outbox) log(o store.Outgoing) *zap.Logger {
	return c.options.Log.With(zap.Int64("conversation", o.Conversation), zap.Int64("reply", o.ID))
}
