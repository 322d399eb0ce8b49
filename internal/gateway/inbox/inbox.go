// Package inbox decides what becomes of each event from a platform, and commits that before the event is acknowledged.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// Options configure a [Sink].
type Options struct {
	Bot     chat.BotID
	Bots    bots.Directory
	Store   *store.Store
	Metrics *Metrics
}

// Sink takes one bot's events. It implements [chat.Sink].
type Sink struct {
	options Options
	limiter rateLimiter
	order   senderOrder

	// resumed holds the earliest end of an outage that is not yet backfilled.
	resumed chan time.Time
	// rechecks holds the number of conversations for a recheck that has not begun.
	rechecks chan int
	// unsavedGapEnd is the end of the latest outage, until the store has it.
	unsavedGapEnd atomic.Pointer[time.Time]
	// backfilledUntil is the time up to which history was last read. Only the backfill's goroutine uses it.
	backfilledUntil time.Time
	stopBackfill    context.CancelFunc
	backfillDone    chan struct{}
}

// Start returns a bot's sink. Only Stop and Close end it; ctx does not.
func Start(ctx context.Context, options Options) *Sink {
	options.Metrics.addBot(options.Bot)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &Sink{
		options:      options,
		resumed:      make(chan time.Time, 1),
		rechecks:     make(chan int, 1),
		stopBackfill: cancel,
		backfillDone: make(chan struct{}),
	}
	go s.backfillAfterOutages(ctx)
	return s
}

// Stop ends any backfill and waits for it.
func (s *Sink) Stop() {
	s.stopBackfill()
	<-s.backfillDone
}

// bot returns the sink's bot as it is configured now.
func (s *Sink) bot() *bots.Bot { return s.options.Bots(s.options.Bot) }

// Malformed counts and logs an event that the adapter could not understand.
func (s *Sink) Malformed(cause error) {
	s.options.Metrics.count(s.options.Bot, malformed)
	s.bot().Log.Warn("dropped a malformed event", zap.Error(cause))
}

// Accept commits a message together with what becomes of it.
func (s *Sink) Accept(ctx context.Context, m chat.Message) error {
	return s.accept(ctx, m, false)
}

// AcceptPrompt is Accept for an operator's prompt, which gets a turn of its own and is never read as a command.
func (s *Sink) AcceptPrompt(ctx context.Context, m chat.Message) error {
	return s.accept(ctx, m, true)
}

func (s *Sink) accept(ctx context.Context, m chat.Message, isPrompt bool) error {
	done := s.order.wait(ctx, m)
	defer done()

	a := newArrival(s.bot(), &s.limiter, m, isPrompt)
	span := a.startSpan(ctx)
	defer span.End()
	ctx = span.Within(ctx)
	if fetcher := a.bot.Prefetcher; fetcher != nil {
		decide := fetcher.Expect(m, a.bot.MaxAttachmentBytes())
		defer func() { decide(a.outcome == accepted) }()
	}
	err := a.checkAccess(ctx, s.options.Store.Read(ctx))
	if err == nil {
		err = s.options.Store.Write(ctx, func(tx *store.Tx) error {
			if err := s.saveGapEnd(tx); err != nil {
				return err
			}
			return a.save(tx)
		})
	}

	log := a.bot.Log.WithLazy(zap.String("message", string(m.ID)), zap.Int64("conversation", a.conversation.ID))
	switch {
	case errors.Is(err, store.ErrDuplicate):
		a.outcome = duplicate
		err = nil
	case err != nil:
		a.outcome = notStored
		span.Fail(string(notStored))
		err = fmt.Errorf("store the message: %w", err)
		log.Error("a message was not acknowledged", zap.Error(err))
	case a.outcome == notAllowed:
		log.Warn("refused a sender who is not on the allow-list; to admit them, add this id to allow_users",
			zap.String("sender", string(m.Sender.ID)), zap.String("chat", string(m.Chat)))
	}
	log.Debug("message", zap.String("outcome", string(a.outcome)), zap.String("text", m.Text))
	s.options.Metrics.count(s.options.Bot, a.outcome)
	span.SetOutcome(string(a.outcome))
	return err
}
