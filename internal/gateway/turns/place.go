package turns

import (
	"gatewayd/internal/gateway/waits"
)

// Place implements [waits.Turn]. It decides where all of the turn's approvals and questions go.
func (t *turn) Place() waits.Place {
	return waits.Place{Request: t.Request().ReplyAddress(), Asker: t.Request().Sender.ID, Private: t.isPrivate()}
}
