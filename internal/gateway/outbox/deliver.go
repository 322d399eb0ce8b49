package outbox

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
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
	// noticeKeyPrefix begins the key of a notice about a failed reply.
	noticeKeyPrefix = "undelivered/"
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
func (o *Outbox) deliver(ctx context.Context, reply store.OutboxReply, _ <-chan struct{}) error {
	if reply.Damaged {
		return o.setAsideDamaged(ctx, reply)
	}
	for len(reply.Parts) > 0 {
		part, err := o.preparePart(ctx, reply)
		if err != nil {
			return err
		}
		began := o.options.Store.Now()
		if part.Uncertain && began.Sub(reply.UnsureSince) > keyLifetime {
			o.options.Metrics.count(reply.Bot, mayRepeat)
		}
		message, failure := o.send(ctx, reply, part)
		if failure != nil && failure.Reason == chat.Ambiguous && reply.UnsureSince.IsZero() {
			reply.UnsureSince = began
		}
		switch {
		case failure == nil:
			err = o.recordSent(ctx, &reply, message)
		case ctx.Err() != nil:
			return o.commit(ctx, func(tx *store.Tx) error { return tx.PostponeReply(reply, 0) })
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
	return nil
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
	return o.commit(ctx, func(tx *store.Tx) error {
		if err := tx.AdvanceReply(*reply); err != nil {
			return err
		}
		if message != "" {
			if err := tx.RecordSent(*reply, message, part); err != nil {
				return err
			}
		}
		if part.File != nil {
			return tx.DeleteBlob(part.File.Blob)
		}
		return nil
	})
}

// replacePart puts the parts that the adapter suggests in the place of a rejected first part.
func (o *Outbox) replacePart(ctx context.Context, reply *store.OutboxReply, failure *chat.SendError) error {
	o.options.Metrics.count(reply.Bot, reworked)
	o.log(*reply).Info("the platform refused a part; sending it in another form", zap.Error(failure))
	*reply = withParts(*reply, slices.Concat(failure.Replacements, reply.Parts[1:]))
	return o.commit(ctx, func(tx *store.Tx) error { return tx.AdvanceReply(*reply) })
}

// skipFilteredPart keeps the first part as undeliverable, removes it from the reply, and tells the chat.
func (o *Outbox) skipFilteredPart(ctx context.Context, reply *store.OutboxReply, failure *chat.SendError) error {
	o.options.Metrics.count(reply.Bot, undeliverable)
	o.log(*reply).Warn("the platform's content rules blocked a part, which is kept", zap.Error(failure))
	blocked := withParts(*reply, reply.Parts[:1])
	blocked.Error = failure.Error()
	*reply = withParts(*reply, reply.Parts[1:])
	return o.commit(ctx, func(tx *store.Tx) error {
		if err := tx.KeepUndelivered(blocked); err != nil {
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
	return o.commit(ctx, func(tx *store.Tx) error { return tx.PostponeReply(reply, pause) })
}

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }

// giveUp keeps the rest of the reply as undeliverable, so that its lane can move on.
func (o *Outbox) giveUp(ctx context.Context, reply store.OutboxReply, failure *chat.SendError) error {
	o.options.Metrics.count(reply.Bot, undeliverable)
	o.log(reply).Error("a reply cannot be delivered and is kept", zap.Error(failure))
	reply.Error = failure.Error()
	return o.commit(ctx, func(tx *store.Tx) error {
		if err := tx.KeepUndelivered(reply); err != nil {
			return err
		}
		if err := tx.AdvanceReply(withParts(reply, nil)); err != nil {
			return err
		}
		if failure.Reason != chat.Rejected { // the fault is not in the reply, so a notice would fail too
			return nil
		}
		return o.postNotice(tx, reply, replyUndelivered)
	})
}

// postNotice tells the chat about a reply that it will not see. The notice's key comes from the
// reply's, so the platform shows one notice however many parts fail. A notice that fails gets no notice.
func (o *Outbox) postNotice(tx *store.Tx, reply store.OutboxReply, notice i18n.Phrase) error {
	if strings.HasPrefix(reply.Key, noticeKeyPrefix) {
		return nil
	}
	return o.Post(tx, reply.Conversation, chat.Reply{
		Key:      noticeKeyPrefix + reply.Key,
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
