package turns

import (
	"context"
	"slices"

	"gatewayd/internal/gateway/turns/enrich"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A claim is a leased conversation.
type claim struct {
	store.Conversation
	taken []store.InboxItem // by a turn that began with the claim
}

// A queue hands out claims.
type queue struct{ store.ConversationQueue }

func (q queue) Claim(ctx context.Context, limit int) (claims []claim, err error) {
	conversations, err := q.ConversationQueue.Claim(ctx, limit)
	for _, c := range conversations {
		claims = append(claims, claim{Conversation: c})
	}
	return claims, err
}

// claimAtOnce claims a conversation in the transaction that made it due. If its
// messages need nothing from the platform, their turn begins there too, so that
// one commit lies between an event and the model.
func (r *Runner) claimAtOnce(tx *store.Tx, id int64) (c claim, err error) {
	c.Conversation, err = tx.ClaimConversation(id)
	bot := r.options.Bots(c.Key.Bot)
	if err != nil || bot == nil || c.Turn != 0 {
		return c, err
	}
	waiting, err := tx.Items(id, store.Waiting)
	items := joining(nil, waiting)
	if err != nil || len(items) == 0 || slices.ContainsFunc(items, enrich.HasWork) {
		return c, err
	}
	// An error here would fail the caller's transaction, such as the end of the previous turn. So the items
	// are taken before anything else is written, and the turn begins with only those that were still waiting.
	items, err = takeWhileWaiting(tx, items, c.LastEntry+1)
	if err != nil || len(items) == 0 {
		return c, err
	}
	if err := tx.BeginTurn(id); err != nil {
		return c, err
	}
	entries := make([]transcript.Entry, len(items))
	for i, item := range items {
		entries[i].User = new(bot.Request(item))
	}
	if entries, err = newTurn(r, bot, c.Conversation).record(tx, entries); err != nil {
		return c, err
	}
	c.Turn, c.LastEntry, c.Spent, c.taken = entries[0].Turn, entries[len(entries)-1].ID, 0, items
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
