package turns

import (
	"context"
	"slices"

	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/turns/enrich"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A claim is a conversation that this process has leased.
type claim struct {
	store.Conversation
	// taken is set if a turn began in the claim's own transaction. It holds the items that the turn took.
	taken []store.InboxItem
	// requests and asker are set together with taken. They are the items' entries, and the stored profile of their sender.
	requests []transcript.Entry
	asker    store.Profile
	// waiting is what the claim's transaction left waiting.
	waiting knownItems
	// share is the memory that was reserved for the turn.
	share *memlimit.Share
	// freeTaskWorker is set if the claim counts against the workers that tasks may have.
	freeTaskWorker func()
}

// knownItems is the result of a query for inbox items, kept so that it need not be run again.
// If known is false, there is no such result. If known is true and items is empty, there were no items.
type knownItems struct {
	items []store.InboxItem
	known bool
}

// free gives back what was reserved for the claim. Calling it again does nothing.
func (c claim) free() {
	c.share.Release()
	if c.freeTaskWorker != nil {
		c.freeTaskWorker()
	}
}

// A claimQueue adapts the store's queue of conversations to the dispatch loop.
type claimQueue struct{ store.ConversationQueue }

func (q claimQueue) Claim(ctx context.Context, limit int) ([]claim, error) {
	conversations, err := q.ConversationQueue.Claim(ctx, limit)
	var claims []claim
	for _, c := range conversations {
		claims = append(claims, claim{Conversation: c})
	}
	return claims, err
}

// claimInTransaction claims a conversation in the transaction that made it due. If its messages need nothing
// from the platform or from moderation, their turn begins there too, so that only one commit lies between an event and the model.
func (r *Runner) claimInTransaction(tx *store.Tx, due store.ClaimableConversation) (c claim, err error) {
	bot := r.options.Bots(due.Key.Bot)
	c, err = takeIfReady(tx, bot, due.Conversation)
	if err != nil {
		return claim{}, err
	}
	if len(c.taken) == 0 {
		c.Conversation, err = tx.Claim(due)
		return c, err
	}
	// Storing a request that needs no moderation adds nothing to the audit log, and follows no private entry.
	requests := make([]transcript.Entry, len(c.taken))
	for i, item := range c.taken {
		requests[i] = transcript.Entry{User: new(bot.UserEntry(item)), Privacy: item.Privacy}
		requests[i].User.Note = bot.RequestNote(item.Message, c.asker, tx.Now())
		requests[i].EditTexts(bot.Secrets.String)
	}
	c.Conversation, c.requests, err = tx.ClaimAndBeginTurn(due, requests)
	return c, err
}

// takeIfReady gives the conversation's next turn its items, if that turn can begin in this transaction.
// It sets the claim's taken, asker and waiting, and the caller sets the rest. bot is nil if it is no longer configured.
func takeIfReady(tx *store.Tx, bot *bots.Bot, c store.Conversation) (claim, error) {
	if bot == nil || c.Turn != 0 || bot.HasRoutesIn(c.Key.Chat) || bot.HasHookIn(c.Key.Chat) {
		return claim{}, nil
	}
	waiting, err := tx.Items(c.ID, store.Waiting)
	if err != nil {
		return claim{}, err
	}
	items := itemsToTake(nil, waiting)
	notReady := claim{waiting: knownItems{items: waiting, known: true}}
	if len(items) == 0 || slices.ContainsFunc(items, enrich.HasWork) || moderatorOf(bot, c) != nil {
		return notReady, nil
	}
	sender := items[0].Message.Sender
	asker, err := tx.Profile(bot.Name, sender.ID)
	if err != nil || bot.People.WouldWait(sender, asker) {
		return notReady, err
	}
	// An error here would fail the caller's transaction, such as the end of the previous turn. So the items
	// are taken before anything else is written, and the turn begins with only those that were still waiting.
	items, err = takeWhileWaiting(tx, items, c.LastEntry+1)
	if err != nil || len(items) == 0 {
		return claim{}, err
	}
	return claim{taken: items, asker: asker, waiting: knownItems{known: len(items) == len(waiting)}}, nil
}

// takeWhileWaiting gives items to a turn in order, and returns those that it took. It stops at the first
// that is no longer waiting: on PostgreSQL a recall can commit after the transaction has listed the item.
func takeWhileWaiting(tx *store.Tx, items []store.InboxItem, turn transcript.ID) ([]store.InboxItem, error) {
	for i, item := range items {
		taken, err := tx.Take(item.ID, turn)
		if err != nil {
			return nil, err
		}
		if !taken {
			return items[:i], nil
		}
	}
	return items, nil
}
