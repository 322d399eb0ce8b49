package turns

import (
	"context"

	"gatewayd/internal/tools"
)

// loadRights finds out whether the asker's tools may change what belongs to everyone.
func (t *turn) loadRights(ctx context.Context) (err error) {
	t.hasAdminTools, err = t.bot.HasAdminTools(t.store.Read(ctx), t.Request().Sender.ID)
	return err
}

// parentAccess returns the value of [tools.Scope.ParentAccess].
func (t *turn) parentAccess() tools.AccessRules {
	if t.conversation.Key.Agent == "" {
		return nil
	}
	return t.bot.Agent(t.conversation.Key.Chat).Config().ToolAccess
}
