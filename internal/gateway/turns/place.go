package turns

import (
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/gateway/waits"
)

// Place implements [waits.Turn]. It decides where all of the turn's approvals and questions go.
func (t *turn) Place() waits.Place {
	place := waits.Place{
		Request: t.Request().ReplyAddress(), Asker: t.Request().Sender.ID, Private: t.isPrivate(),
		Stop: commands.StopButton(t.conversation, t.Language()),
	}
	if t.task != nil {
		place.Task = tasks.Name(t.task.Task)
	}
	return place
}
