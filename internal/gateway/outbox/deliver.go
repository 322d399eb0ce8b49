package outbox

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

const (
	// giveUpAfter is how long a reply is tried before it is kept as undeliverable.
	giveUpAfter = 24 * time.Hour
	// keyLifetime is how long a platform remembers a key. A part that is still in doubt after
	// that is sent all the same, and counted: a rare repeat is better than a lost answer.
	keyLifetime = time.Hour
	// maxPanics is how many attempts a part gets if the adapter panics on it.
	maxPanics = 3
	// panicProblemFor is how long a panic of the adapter is reported as a problem.
	panicProblemFor = time.Minute
	// recordTimeout bounds the commit after an attempt, which goes ahead even in a shutdown.
	recordTimeout = 3 * time.Second
	// apologyKey begins the key of a note about a failed reply. Such a note gets no note of its own.
	apologyKey = "undelivered/"
)

// deliver sends a reply's parts until none is left or one must wait.
func (c *Outbox) deliver(ctx context.Context, o store.Outgoing, _ <-chan struct{}) error {
	for len(o.Parts) > 0 {
		part, err := c.complete(ctx, o)
		if err != nil {
			return err
		}
		began := c.options.Store.Now()
		if part.Uncertain && began.Sub(o.UnsureSince) > keyLifetime {
			c.options.Metrics.count(o.Bot, mayRepeat)
		}
		message, err := c.send(ctx, o, part)
		failure := classify(err)
		if failure != nil && failure.Reason == chat.Ambiguous && o.UnsureSince.IsZero() {
			o.UnsureSince = began
		}
		switch {
		case failure == nil:
			err = c.advance(ctx, &o, message)
		case ctx.Err() != nil:
			return c.record(ctx, func(tx *store.Tx) error { return tx.Postpone(o, 0) })
		case failure.Reason == chat.Rejected && len(failure.Instead) > 0:
			err = c.rework(ctx, &o, failure)
		case failure.Reason == chat.Filtered:
			err = c.dropFiltered(ctx, &o, failure)
		case failure.Reason == chat.Rejected || failure.Reason == chat.QuotaSpent || c.options.Store.Now().Sub(o.Created) > giveUpAfter:
			return c.abandon(ctx, o, failure)
		default:
			return c.postpone(ctx, o, failure)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send makes one attempt at a part. If the adapter panics, in Send or in its own pool,
// the part may have been applied. It is tried again, and rejected after maxPanics attempts.
func (c *Outbox) send(ctx context.Context, o store.Outgoing, part chat.Part) (message chat.MessageID, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &executor.PanicError{Value: value, Stack: debug.Stack()}
		}
		panicked, ok := errors.AsType[*executor.PanicError](err)
		if !ok {
			return
		}
		c.lastPanic.Store(new(time.Now()))
		c.log(o).Error("the adapter panicked while sending", zap.Error(panicked), zap.ByteString("stack", panicked.Stack))
		failure := &chat.SendError{Reason: chat.Ambiguous, Err: panicked}
		if o.Attempts+1 >= maxPanics {
			failure.Reason = chat.Rejected
		}
		err = failure
	}()
	return c.options.Sender.Send(ctx, part)
}

// Problems names a recent panic of the adapter, which the adapter cannot report itself.
func (c *Outbox) Problems() []string {
	if last := c.lastPanic.Load(); last != nil && time.Since(*last) < panicProblemFor {
		return []string{"the adapter panicked while sending a reply; the log has the stack"}
	}
	return nil
}

// complete returns the first part, with what it refers to in the store filled in.
func (c *Outbox) complete(ctx context.Context, o store.Outgoing) (p chat.Part, err error) {
	p = o.Parts[0]
	p.Uncertain = !o.UnsureSince.IsZero()
	if p.Replaces != "" {
		p.Edits, err = c.options.Store.Read(ctx).LastMessageOf(c.options.Bot, p.Replaces)
	}
	if p.File != nil && err == nil {
		p.File = new(*p.File)
		p.File.Data, err = c.options.Store.Read(ctx).Blob(p.File.Blob)
		if errors.Is(err, store.ErrNotFound) { // it was erased; the platform will refuse an empty file
			err = nil
		}
	}
	return p, err
}

func classify(err error) *chat.SendError {
	failure, ok := errors.AsType[*chat.SendError](err)
	if !ok && err != nil {
		return &chat.SendError{Reason: chat.Ambiguous, Err: err}
	}
	return failure
}

func (c *Outbox) record(ctx context.Context, fn func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	return c.options.Store.Write(ctx, fn)
}

// advance records that the first part is in the chat, as message.
func (c *Outbox) advance(ctx context.Context, o *store.Outgoing, message chat.MessageID) error {
	c.options.Metrics.count(o.Bot, sent)
	part := o.Parts[0]
	*o = withParts(*o, o.Parts[1:])
	return c.record(ctx, func(tx *store.Tx) error {
		err := tx.Advance(*o)
		if err == nil && message != "" {
			err = tx.RecordSent(*o, message, part)
		}
		if err == nil && part.File != nil {
			err = tx.DeleteBlob(part.File.Blob)
		}
		return err
	})
}

// rework puts the adapter's other form in the first part's place.
func (c *Outbox) rework(ctx context.Context, o *store.Outgoing, failure *chat.SendError) error {
	c.options.Metrics.count(o.Bot, reworked)
	c.log(*o).Info("the platform refused a part; sending it in another form", zap.Error(failure))
	*o = withParts(*o, slices.Concat(failure.Instead, o.Parts[1:]))
	return c.record(ctx, func(tx *store.Tx) error { return tx.Advance(*o) })
}

func (c *Outbox) postpone(ctx context.Context, o store.Outgoing, failure *chat.SendError) error {
	c.options.Metrics.count(o.Bot, postponed)
	o.Attempts, o.Error = o.Attempts+1, failure.Error()
	pause := max(backoff(o.Attempts), min(failure.RetryAfter, time.Hour))
	if o.Attempts&(o.Attempts-1) == 0 { // ever more rarely: an outage must not flood the log
		c.log(o).Warn("a reply must wait", zap.Int("attempts", o.Attempts), zap.Duration("pause", pause), zap.Error(failure))
	}
	return c.record(ctx, func(tx *store.Tx) error { return tx.Postpone(o, pause) })
}

// backoff doubles from a quarter of a second to eight, and after some minutes of that slows to a minute.
func backoff(attempts int) time.Duration {
	pause := 250 * time.Millisecond << min(attempts-1, 5)
	if attempts > 40 {
		pause = time.Minute
	}
	return pause/2 + rand.N(pause/2)
}

func (c *Outbox) abandon(ctx context.Context, o store.Outgoing, failure *chat.SendError) error {
	c.options.Metrics.count(o.Bot, undeliverable)
	c.log(o).Error("a reply cannot be delivered and is kept", zap.Error(failure))
	o.Error = failure.Error()
	return c.record(ctx, func(tx *store.Tx) error {
		if err := errors.Join(tx.KeepUndelivered(o), tx.Advance(withParts(o, nil))); err != nil {
			return err
		}
		if failure.Reason != chat.Rejected { // an apology would fare no better
			return nil
		}
		return c.apologise(tx, o, i18n.ReplyUndelivered)
	})
}

// dropFiltered keeps the first part as undeliverable and goes on with the rest.
func (c *Outbox) dropFiltered(ctx context.Context, o *store.Outgoing, failure *chat.SendError) error {
	c.options.Metrics.count(o.Bot, undeliverable)
	c.log(*o).Warn("the platform's content rules blocked a part, which is kept", zap.Error(failure))
	blocked := withParts(*o, o.Parts[:1])
	blocked.Error, *o = failure.Error(), withParts(*o, o.Parts[1:])
	return c.record(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.KeepUndelivered(blocked), tx.Advance(*o), c.apologise(tx, blocked, i18n.ReplyFiltered))
	})
}

// apologise tells the chat about a reply that it will not see. The note's key
// comes from the reply's, so the platform shows one however many parts fail.
func (c *Outbox) apologise(tx *store.Tx, o store.Outgoing, phrase i18n.Phrase) error {
	if strings.HasPrefix(o.Key, apologyKey) {
		return nil
	}
	return c.Post(tx, o.Conversation, chat.Reply{Key: apologyKey + o.Key, To: o.Parts[0].To, Language: o.Language, Text: phrase.In(o.Language)})
}

// withParts returns o with other parts, of which none has been tried.
func withParts(o store.Outgoing, parts []chat.Part) store.Outgoing {
	o.Parts, o.Attempts, o.UnsureSince = parts, 0, time.Time{}
	return o
}
