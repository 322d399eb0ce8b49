package api

import (
	"context"

	"gatewayd/internal/gateway/erasure"
)

type erasurePreview struct {
	Name string `json:"name,omitempty"`
	erasure.Counts
}

// previewErasure reads all of a person's conversations, so it has the time of an erasure.
func (a *API) previewErasure(r *request) (any, error) {
	bot, person := a.resolvePerson(r, personRef{Bot: r.query("bot"), Person: r.query("person")})
	if r.err != nil {
		return nil, r.err
	}
	name := r.personName(bot.Name, person)
	if r.err != nil {
		return nil, r.err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), erasureTimeout)
	defer cancel()
	counts, err := a.Gateway.PreviewErasure(ctx, bot.Name, person)
	return erasurePreview{Name: name, Counts: counts}, err
}

// erase continues even if the client disconnects, so that an erasure is not left half done.
func (a *API) erase(r *request) (any, error) {
	var body personRef
	r.readBody(&body)
	bot, person := a.resolvePerson(r, body)
	if r.err != nil {
		return nil, r.err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), erasureTimeout)
	defer cancel()
	return a.Gateway.Erase(ctx, bot.Name, person, r.principal().ID)
}
