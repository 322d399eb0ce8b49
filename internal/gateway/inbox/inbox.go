// Package inbox decides what becomes of each event, and commits that before the event is acknowledged.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	options    Options
	allowances allowances
	lines      lines
	resumed    chan time.Time            // holds the earliest moment that is not yet backfilled
	unnoted    atomic.Pointer[time.Time] // the end of a gap that the store does not know of
	stop       context.CancelFunc
	stopped    chan struct{}
}

// Start returns a bot's sink. Only Stop ends it.
func Start(ctx context.Context, options Options) *Sink {
	options.Metrics.add(options.Bot)
	s := &Sink{options: options, resumed: make(chan time.Time, 1), stopped: make(chan struct{})}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.backfillAfterOutages(ctx)
	return s
}

// Stop ends any backfill and waits for it.
func (s *Sink) Stop() {
	s.stop()
	<-s.stopped
}

func (s *Sink) bot() *bots.Bot { return s.options.Bots(s.options.Bot) }

// Malformed counts an event that could not be understood.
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

func (s *Sink) accept(ctx context.Context, m chat.Message, prompt bool) error {
	defer s.lines.join(ctx, m)()
	a := &arrival{bot: s.bot(), allowances: &s.allowances, unnoted: &s.unnoted, prompt: prompt}
	a.message = redacted(m, a.bot.Secrets.String)
	err := a.identify(ctx, s.options.Store.Read(ctx))
	if err == nil {
		err = s.options.Store.Write(ctx, a.admit)
	}
	log := a.bot.Log.With(zap.String("message", string(m.ID)), zap.Int64("conversation", a.conversation.ID))
	switch {
	case errors.Is(err, store.ErrDuplicate):
		a.outcome, err = duplicate, nil
	case err != nil:
		a.outcome, err = notStored, fmt.Errorf("store the message: %w", err)
		log.Error("a message was not acknowledged", zap.Error(err))
	case a.outcome == notAllowed:
		log.Warn("refused a sender who is not on the allow-list; to admit them, add this id to allow_users",
			zap.String("sender", string(m.Sender.ID)), zap.String("chat", string(m.Chat)))
	}
	log.Debug("message", zap.String("outcome", string(a.outcome)), zap.String("text", m.Text))
	s.options.Metrics.count(s.options.Bot, a.outcome)
	return err
}

// redacted returns m with all that people wrote in it passed through redact.
func redacted(m chat.Message, redact func(string) string) chat.Message {
	m.Text, m.Attachments = redact(m.Text), slices.Clone(m.Attachments)
	for i := range m.Attachments {
		m.Attachments[i].Name = redact(m.Attachments[i].Name)
	}
	if m.Quoted != nil {
		m.Quoted = new(redacted(*m.Quoted, redact))
	}
	return m
}
