package outbox

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

const (
	// giveUpAfter is how long a reply is tried before it is kept as undeliverable.
	giveUpAfter = 24 * time.Hour
	// keyLifetime is how long a platform remembers an idempotency key. A part that may have been applied
	// longer ago is sent again all the same, and counted: a rare repeat is better than a lost answer.
	keyLifetime = time.Hour
	// quickAttempts is how many attempts at a part use quickBackoff, which takes some minutes. The rest use slowBackoff.
	quickAttempts = 40
	// purgeTimeout bounds the deletion of one file, which a shutdown waits for.
	purgeTimeout = 10 * time.Second
)

var (
	quickBackoff = outbound.Backoff{First: 250 * time.Millisecond, Max: 8 * time.Second}
	slowBackoff  = outbound.Backoff{First: time.Minute, Max: time.Minute}
)

var (
	replyFiltered = i18n.Phrase{
		English: "Some of my reply was blocked by this platform's content rules, for instance those on phone numbers and email addresses.",
		Chinese: "我的部分回复被平台的内容规则拦截了（例如涉及手机号或邮箱地址）。",
	}
	replyUndelivered = i18n.Phrase{
		English: "I wrote a reply but could not deliver it here. The operator can see why.",
		Chinese: "我写好了回复，但没能发送到这里。管理员可以查看原因。",
	}
)

// deliver sends a claimed reply's parts in order, until none is left or one must wait.
func (o *Outbox) deliver(ctx context.Context, reply store.OutboxReply, _ *dispatch.Changes) error {
	if reply.Damaged {
		return o.setAsideDamaged(ctx, reply)
	}
	ctx, remove := o.active.add(ctx, reply.Lease)
	defer remove()
	for {
		if err := o.dropStoppedParts(ctx, &reply); err != nil || len(reply.Parts) == 0 {
			return err
		}
		part, err := o.preparePart(ctx, reply)
		if err != nil {
			return err
		}
		began := o.options.Store.Now()
		if part.Uncertain && began.Sub(reply.UnsureSince) > keyLifetime {
			o.options.Metrics.count(reply.Bot, mayRepeat)
		}
		message, failure := o.sendInSpan(ctx, reply, part)
		if failure != nil && failure.Reason == chat.Ambiguous && reply.UnsureSince.IsZero() {
			reply.UnsureSince = began
		}
		switch {
		case failure == nil:
			err = o.recordSent(ctx, &reply, message)
			if err == nil && showsSomething(part) && o.shouldMakeRoom(reply) {
				return o.release(ctx, reply, 0)
			}
		case ctx.Err() != nil:
			return o.release(ctx, reply, 0)
		case busyFor(failure) > 0:
			o.options.Metrics.count(reply.Bot, deferred)
			return o.release(ctx, reply, busyFor(failure))
		case failure.Reason == chat.Rejected && len(failure.Replacements) > 0:
			err = o.replacePart(ctx, &reply, failure)
		case failure.Reason == chat.Filtered:
			err = o.skipFilteredPart(ctx, &reply, failure)
		case o.worthRetrying(reply, failure):
			return o.postpone(ctx, reply, failure)
		default:
			return o.giveUp(ctx, reply, failure)
		}
		if err != nil {
			return err
		}
	}
}

// shouldMakeRoom reports whether a reply should give up its place before its next message, because the pool is full.
// Long replies then take turns with all others, and a control reply never waits for one to end.
func (o *Outbox) shouldMakeRoom(reply store.OutboxReply) bool {
	return o.active.count() >= maxLanes && !reply.Stopped && slices.ContainsFunc(reply.Parts, showsSomething)
}

// busyFor returns for how long a failure says that the part's chat is busy, or zero if that is not its cause.
func busyFor(failure *chat.SendError) time.Duration {
	if busy, ok := errors.AsType[*chat.BusyError](failure); ok {
		return min(busy.RetryAfter, store.MaxReplyPause)
	}
	return 0
}

// release gives a reply back to the store, to be claimed again after a pause. It counts no attempt.
func (o *Outbox) release(ctx context.Context, reply store.OutboxReply, pause time.Duration) error {
	return o.commit(ctx, func(tx *store.Tx) error { return tx.PostponeReply(reply, pause) })
}

func (o *Outbox) worthRetrying(reply store.OutboxReply, failure *chat.SendError) bool {
	if failure.Reason == chat.Rejected || failure.Reason == chat.QuotaSpent {
		return false
	}
	return o.options.Store.Now().Sub(reply.Created) <= giveUpAfter
}

// commit stores the result of an attempt, even if ctx has ended. It keeps trying while the lease holds, so that a part is not sent twice.
func (o *Outbox) commit(ctx context.Context, fn func(*store.Tx) error) error {
	return o.options.Store.Persist(ctx, func(ctx context.Context) error { return o.options.Store.Write(ctx, fn) })
}

// recordSent removes the first part from the reply, and records the message that shows it, if there is one.
func (o *Outbox) recordSent(ctx context.Context, reply *store.OutboxReply, message chat.MessageID) error {
	o.options.Metrics.count(reply.Bot, sent)
	part := reply.Parts[0]
	*reply = withParts(*reply, reply.Parts[1:])
	var blobs []string
	if part.File != nil {
		blobs = append(blobs, part.File.Blob)
	}
	return o.advance(ctx, reply, blobs, func(tx *store.Tx) error {
		if message == "" {
			return nil
		}
		return tx.RecordSent(*reply, message, part)
	})
}

// advance commits the parts that remain of a reply, together with the writes of also, and learns whether the reply
// has been stopped or made urgent meanwhile. It then deletes the blobs that the reply no longer needs.
func (o *Outbox) advance(ctx context.Context, reply *store.OutboxReply, blobs []string, also func(*store.Tx) error) error {
	err := o.commit(ctx, func(tx *store.Tx) (err error) {
		if err := tx.AdvanceReply(*reply); err != nil {
			return err
		}
		for _, blob := range blobs {
			if err := tx.ReleaseBlob(blob); err != nil {
				return err
			}
		}
		if len(reply.Parts) > 0 {
			reply.Urgent, reply.Stopped, err = tx.ReplyFlags(reply.ID)
			if err != nil {
				return err
			}
		}
		return also(tx)
	})
	if err == nil {
		o.purge(ctx, blobs)
	}
	return err
}

// purge deletes released blobs, even if the reply's lease has ended. The hourly sweep deletes any that it leaves.
func (o *Outbox) purge(ctx context.Context, blobs []string) {
	for _, blob := range blobs {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), purgeTimeout)
		err := o.options.Store.PurgeBlob(ctx, blob)
		cancel()
		if err != nil {
			o.options.Log.Warn("cannot delete a file that is no longer needed; trying again within an hour", zap.Error(err))
		}
	}
}

// replacePart puts the parts that the adapter suggests in the place of a rejected first part.
func (o *Outbox) replacePart(ctx context.Context, reply *store.OutboxReply, failure *chat.SendError) error {
	o.options.Metrics.count(reply.Bot, reworked)
	o.log(*reply).Info("the platform refused a part; sending it in another form", zap.Error(failure))
	if reply.Parts[0].Droppable {
		MarkDroppable(failure.Replacements, false)
	}
	if reply.Parts[0].Required {
		markRequired(failure.Replacements)
	}
	replacements := withMentions(failure.Replacements, reply.Parts[0].Mentions)
	replacements = withThumbs(replacements, reply.Parts[0].Thumbs)
	*reply = withParts(*reply, slices.Concat(replacements, reply.Parts[1:]))
	return o.advance(ctx, reply, nil, func(*store.Tx) error { return nil })
}

// skipFilteredPart keeps the first part as undeliverable, removes it from the reply, and tells the chat.
// If the part is required, the rest of the reply goes with it.
func (o *Outbox) skipFilteredPart(ctx context.Context, reply *store.OutboxReply, failure *chat.SendError) error {
	o.options.Metrics.count(reply.Bot, undeliverable)
	o.log(*reply).Warn("the platform's content rules blocked a part, which is kept", zap.Error(failure))
	skipped := 1
	if reply.Parts[0].Required {
		skipped = len(reply.Parts)
	}
	blocked := withParts(*reply, reply.Parts[:skipped])
	blocked.Error = failure.Error()
	*reply = withParts(*reply, reply.Parts[skipped:])
	return o.commit(ctx, func(tx *store.Tx) error {
		if err := keepUndelivered(tx, blocked); err != nil {
			return err
		}
		if err := tx.AdvanceReply(*reply); err != nil {
			return err
		}
		return o.postNotice(tx, blocked, replyFiltered)
	})
}

// postpone releases the reply for another attempt after a pause.
func (o *Outbox) postpone(ctx context.Context, reply store.OutboxReply, failure *chat.SendError) error {
	o.options.Metrics.count(reply.Bot, postponed)
	reply.Attempts++
	reply.Error = failure.Error()
	backoff := quickBackoff
	if reply.Attempts > quickAttempts {
		backoff = slowBackoff
	}
	pause := max(backoff.After(reply.Attempts), min(failure.RetryAfter, store.MaxReplyPause))
	// Only attempts 1, 2, 4, 8 and so on are logged, so that an outage does not flood the log.
	if isPowerOfTwo(reply.Attempts) {
		o.log(reply).Warn("a reply must wait", zap.Int("attempts", reply.Attempts), zap.Duration("pause", pause), zap.Error(failure))
	}
	return o.release(ctx, reply, pause)
}

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }

// giveUp keeps the rest of the reply as undeliverable, so that its lane can move on.
func (o *Outbox) giveUp(ctx context.Context, reply store.OutboxReply, failure *chat.SendError) error {
	o.options.Metrics.count(reply.Bot, undeliverable)
	o.log(reply).Error("a reply cannot be delivered and is kept", zap.Error(failure))
	reply.Error = failure.Error()
	return o.commit(ctx, func(tx *store.Tx) error {
		if err := keepUndelivered(tx, reply); err != nil {
			return err
		}
		if err := tx.AdvanceReply(withParts(reply, nil)); err != nil {
			return err
		}
		if failure.Reason != chat.Rejected { // the fault is not in the reply, so a notice would fail too
			return nil
		}
		if errors.Is(failure, errFileMissing) {
			return o.reportDamagedUpload(tx, reply)
		}
		return o.postNotice(tx, reply, replyUndelivered)
	})
}

// keepUndelivered keeps a reply for the operator to send again. It drops a notice about
// a failed reply, which would be wrong once that reply has been sent again.
func keepUndelivered(tx *store.Tx, reply store.OutboxReply) error {
	if strings.HasPrefix(reply.Key, store.NoticeKeyPrefix) {
		return nil
	}
	return tx.KeepUndelivered(reply)
}

// postNotice tells the chat about a reply that it will not see. The notice's key comes from the
// reply's, so the platform shows one notice however many parts fail. A notice that fails gets no notice.
func (o *Outbox) postNotice(tx *store.Tx, reply store.OutboxReply, notice i18n.Phrase) error {
	if strings.HasPrefix(reply.Key, store.NoticeKeyPrefix) {
		return nil
	}
	return o.Post(tx, reply.Conversation, chat.Reply{
		Key:      store.NoticeKeyPrefix + reply.Key,
		To:       reply.Parts[0].To,
		Language: reply.Language,
		Text:     notice.In(reply.Language),
	})
}

// withParts returns the reply with other parts, none of which has been tried.
func withParts(reply store.OutboxReply, parts []chat.Part) store.OutboxReply {
	reply.Parts = parts
	reply.Attempts = 0
	reply.UnsureSince = time.Time{}
	return reply
}
