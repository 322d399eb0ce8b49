// Package damage reports the stored rows that cannot be read: to the person concerned, in the log and in a metric.
//
// The store returns such a row marked as Damaged. The package that would have
// acted on it sets it aside, and calls [Report] in the same transaction.
package damage

import (
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// Outbox queues a bot's replies.
type Outbox interface {
	Post(tx *store.Tx, conversation int64, reply chat.Reply) error
}

// Record records and logs a damaged row, unless that has been done before, and reports whether it did.
func Record(tx *store.Tx, log *zap.Logger, d store.Damage) (first bool, err error) {
	first, err = tx.RecordDamage(d)
	tx.Finally(func(committed bool) {
		if committed && first {
			log.Error("a damaged row was set aside; run gatewayd doctor",
				zap.String("kind", string(d.Kind)), zap.String("row", d.Key), zap.Int64("conversation", d.Conversation))
		}
	})
	return first, err
}

// Report is [Record], and posts the notice the first time.
func Report(tx *store.Tx, log *zap.Logger, outbox Outbox, d store.Damage, notice chat.Reply) error {
	first, err := Record(tx, log, d)
	if err != nil || !first {
		return err
	}
	return outbox.Post(tx, d.Conversation, notice)
}
