package turns

import (
	"context"

	"go.uber.org/zap"

	"gatewayd/internal/store"
	"gatewayd/internal/tools"
)

// followRoute gives the turn the agent of its asker's route, if they have one. The asker is the sender of the first item.
// It must run before anything is fetched or stored for the turn, and fails only if ctx has ended.
func (t *turn) followRoute(ctx context.Context, items []store.InboxItem) error {
	if len(items) == 0 {
		return nil
	}
	routed, err := t.bot.RoutedFor(ctx, items[0].Message.Sender.ID, t.conversation.Key.Chat)
	if err != nil {
		if ctx.Err() == nil {
			t.log().Warn("the bot's own agent answers, because the asker's route is unknown", zap.Error(err))
		}
		return ctx.Err()
	}
	t.bot = routed
	t.agent = routed.AgentOf(t.conversation.Key)
	return nil
}

// parentAccess returns the value of [tools.Scope.ParentAccess].
func (t *turn) parentAccess() tools.AccessRules {
	if t.conversation.Key.Agent == "" {
		return nil
	}
	return t.bot.Agent(t.conversation.Key.Chat).Config().ToolAccess
}
