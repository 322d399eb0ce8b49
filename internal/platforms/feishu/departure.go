package feishu

import (
	"context"
	"encoding/json"
	"errors"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

// EventDeparture tells of a person who has left the company. An app can subscribe to it only
// with [ScopeDeparture], which shows it the directory, so it is not among [Events].
const EventDeparture = "contact.user.deleted_v3"

// ScopeDeparture is the tenant scope that [EventDeparture] needs.
const ScopeDeparture = api.ScopeContacts

func (r *receiver) receiveDeparture(ctx context.Context, body json.RawMessage) error {
	var e struct {
		Person userIDs `json:"object"`
	}
	if json.Unmarshal(body, &e) != nil || e.Person.OpenID == "" {
		r.sink.Malformed(errors.New("a departure names no person"))
		return nil
	}
	return r.sink.Departed(ctx, chat.UserID(e.Person.OpenID))
}
