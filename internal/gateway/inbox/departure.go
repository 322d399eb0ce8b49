package inbox

import (
	"context"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/store"
)

// Departed ends the access, connections and schedules of a person who has left the organisation.
func (s *Sink) Departed(ctx context.Context, person chat.UserID) error {
	return s.options.Store.Write(ctx, func(tx *store.Tx) error { return access.Depart(tx, s.bot(), person) })
}
