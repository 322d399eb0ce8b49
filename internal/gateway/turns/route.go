package turns

import (
	"cmp"
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

const (
	// reasonNoRoute is why a message is refused if its sender's department cannot be looked up.
	reasonNoRoute = "no_route"
	// maxRouteWait is how long a person's message waits for that look-up to work.
	maxRouteWait = 7 * time.Second

	minRoutePause = time.Second
	maxRoutePause = 30 * time.Second
)

var routeUnknown = i18n.Phrase{
	English: "I cannot look up your department just now, and it decides which assistant answers you. " +
		"Please send this again later, and tell the operator if it lasts.",
	Chinese: "暂时查不到你所在的部门，所以无法确定该由哪个助手回答。请稍后重发；如果一直如此，请联系管理员。",
}

// followRoute gives the turn the agent of its asker's route, if they have one. The asker is the sender of the first item.
// It must run before anything is fetched or stored for the turn.
//
// If the route is unknown, it releases the conversation and reports false. No other agent may
// stand in, because its moderation, its budgets and its model's provider would be the wrong ones.
func (t *turn) followRoute(ctx context.Context, items []store.InboxItem) (known bool, err error) {
	if len(items) == 0 || items[0].Damaged || items[0].Message.Sender.IsBot {
		return true, nil
	}
	routed, err := t.bot.RoutedFor(ctx, items[0].Message.Sender.ID, t.conversation.Key.Chat)
	switch {
	case err == nil:
		t.bot = routed
		t.agent = routed.AgentOf(t.conversation.Key)
		return true, nil
	case ctx.Err() != nil:
		return false, ctx.Err()
	case !t.runnable(): // the turn is only finished, which any agent may do
		return true, nil
	}
	return false, t.waitForRoute(items[0], err)
}

// waitForRoute has the conversation tried again, at growing intervals. A message that its sender can
// send again is refused after maxRouteWait. An open turn, a job's run, a task and a report go on waiting.
func (t *turn) waitForRoute(item store.InboxItem, cause error) error {
	now := t.store.Now()
	waited := now.Sub(item.Received)
	canBeSentAgain := t.conversation.Turn == 0 && item.Job == 0 && item.Delegation == 0 && !t.isTask()
	if canBeSentAgain && waited >= maxRouteWait {
		t.log().Warn("refused a message, because its sender's route is unknown", zap.Error(cause))
		return t.refuseUnrouted(item)
	}
	t.log().Warn("a turn waits, because its asker's route is unknown", zap.Error(cause))
	pause := min(max(waited, minRoutePause), maxRoutePause)
	return t.commit(func(tx *store.Tx) error { return tx.Release(t.conversation.ID, now.Add(pause)) })
}

func (t *turn) refuseUnrouted(item store.InboxItem) error {
	language := t.bot.Language(cmp.Or(item.Language, t.conversation.Language))
	reply := t.bot.Outbox.Pack(t.conversation.ID, chat.Reply{To: item.Message.ReplyAddress(), Language: language, Text: routeUnknown.In(language)})
	return t.commit(func(tx *store.Tx) error {
		wasWaiting, err := tx.Settle(item.ID, store.Refused, reasonNoRoute)
		if err != nil {
			return err
		}
		if wasWaiting {
			if err := tx.Enqueue(reply); err != nil {
				return err
			}
		}
		return t.release(tx)
	})
}
