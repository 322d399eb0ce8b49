package api

import (
	"fmt"
	"slices"

	"gatewayd/internal/store"
)

// addDeliveries marks the turns whose replies have not reached the chat.
func addDeliveries(db store.Queries, c store.Conversation, turns []turn) error {
	deliveries, err := db.DeliveriesOf(c)
	for i, t := range turns {
		switch {
		case slices.Contains(deliveries.Undelivered, t.ID):
			turns[i].Delivery = "undelivered"
		case slices.Contains(deliveries.Sending, t.ID):
			turns[i].Delivery = "sending"
		}
	}
	return err
}

// revisionOf returns a text that changes whenever a conversation's transcript would be shown differently.
// An erasure adds no entry, but raises the epoch.
func revisionOf(db store.Queries, c store.Conversation) (string, error) {
	deliveries, err := db.DeliveriesOf(c)
	return fmt.Sprintf("%d-%d-%d-%d", c.LastEntry, c.Epoch, len(deliveries.Sending), len(deliveries.Undelivered)), err
}

func (a *API) dismiss(r *request) (any, error) {
	id := r.id()
	if r.err != nil {
		return nil, r.err
	}
	return nil, a.Gateway.Dismiss(r.Context(), r.principal().Bots, id, r.principal().ID)
}
