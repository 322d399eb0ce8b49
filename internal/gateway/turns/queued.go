package turns

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

const (
	// A person is told that their message is queued once it has waited for longWait. A running turn checks once in queueCheckInterval.
	longWait           = 10 * time.Second
	queueCheckInterval = 5 * time.Second
)

var queuedBehindTurn = i18n.Phrase{
	English: "I am still working on an earlier request here, and will get to yours after it.",
	Chinese: "我还在处理这里之前的一个请求，完成后就处理你的。",
}

// tellQueued tells the people whose messages have long been waiting for this turn to end. A failure is made good at the next check.
func (t *turn) tellQueued(ctx context.Context) {
	if !t.takenMu.TryLock() { // see interruptIfAsked
		return
	}
	taken := slices.Clone(t.taken)
	t.takenMu.Unlock()
	waiting, err := t.store.Read(ctx).Items(taken[0].Conversation, store.Waiting)
	if err != nil || len(itemsToTell(taken, waiting, t.store.Now())) == 0 {
		return
	}
	err = t.transact(ctx, func(tx *store.Tx) error {
		waiting, err := tx.Items(taken[0].Conversation, store.Waiting)
		if err != nil {
			return err
		}
		for _, item := range itemsToTell(taken, waiting, tx.Now()) {
			if err := t.postQueuedNotice(tx, item); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.bot.Log.Debug("a person was not told that their message is queued", zap.Error(err))
	}
}

// itemsToTell returns, for each person who has not been told yet, their first message that has waited long.
// It leaves out the person whose turn it is, who can see it running, unless it is the run of a job.
func itemsToTell(taken, waiting []store.InboxItem, now time.Time) (items []store.InboxItem) {
	told := map[chat.UserID]bool{taken[0].Message.Sender.ID: taken[0].Job == 0}
	for _, item := range waiting {
		if item.ToldQueued {
			told[item.Message.Sender.ID] = true
		}
	}
	for _, item := range waiting {
		m := item.Message
		fromPerson := !m.Sender.IsBot && m.Anchor == "" && !item.Damaged
		if fromPerson && !told[m.Sender.ID] && now.Sub(item.Received) >= longWait {
			told[m.Sender.ID] = true
			items = append(items, item)
		}
	}
	return items
}

func (t *turn) postQueuedNotice(tx *store.Tx, item store.InboxItem) error {
	item.ToldQueued = true
	if err := tx.UpdateItem(item); err != nil {
		return err
	}
	language := t.bot.Language(item.Language)
	reply := chat.Reply{To: item.Message.ReplyAddress(), Language: language, Text: queuedBehindTurn.In(language)}
	return t.bot.Outbox.Post(tx, item.Conversation, reply)
}
