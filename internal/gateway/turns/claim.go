package turns

import (
	"context"
	"slices"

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
	// asker is set together with taken. It is the stored profile of the items' sender.
	asker store.Profile
	// share is the memory that was reserved for the turn.
	share *memlimit.Share
	// freeTaskWorker is set if the claim counts against the workers that tasks may have.
	freeTaskWorker func()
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
func (r *Runner) claimInTransaction(tx *store.Tx, id int64) (claim, error) {
	conversation, err := tx.ClaimConversation(id)
	if err != nil {
		return claim{}, err
	}
	c := claim{Conversation: conversation}
	bot := r.options.Bots(c.Key.Bot)
	if bot == nil || c.Turn != 0 || c.Damaged || bot.HasRoutesIn(c.Key.Chat) {
		return c, nil
	}
	waiting, err := tx.Items(id, store.Waiting)
	if err != nil {
		return claim{}, err
	}
	items := itemsToTake(nil, waiting)
	if len(items) == 0 || slices.ContainsFunc(items, enrich.HasWork) || bot.HasHookIn(c.Key.Chat) {
		return c, nil
	}
	t := newTurn(r, bot, conversation)
	if t.moderator() != nil {
		return c, nil
	}
	sender := items[0].Message.Sender
	asker, err := tx.Profile(bot.Name, sender.ID)
	if err != nil {
		return claim{}, err
	}
	if bot.People.WouldWait(sender, asker) {
		return c, nil
	}

	// An error here would fail the caller's transaction, such as the end of the previous turn. So the items
	// are taken before anything else is written, and the turn begins with only those that were still waiting.
	turnID := c.LastEntry + 1
	items, err = takeWhileWaiting(tx, items, turnID)
	if err != nil || len(items) == 0 {
		return c, err
	}
	if err := tx.BeginTurn(id); err != nil {
		return claim{}, err
	}
	entries := make([]transcript.Entry, len(items))
	for i, item := range items {
		entries[i].User = new(bot.UserEntry(item))
		entries[i].User.Note = bot.RequestNote(item.Message, asker, tx.Now())
		entries[i].Privacy = item.Privacy
	}
	entries, err = t.storeEntries(tx, entries)
	if err != nil {
		return claim{}, err
	}
	c.Turn = turnID
	c.LastEntry = entries[len(entries)-1].ID
	c.PromptBytes += transcript.Bytes(entries)
	c.Spent = 0
	c.taken = items
	c.asker = asker
	return c, nil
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
