package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

type approval struct {
	ID           string      `json:"id"`
	Bot          chat.BotID  `json:"bot"`
	Conversation int64       `json:"conversation"`
	Requester    chat.UserID `json:"requester"`
	Tool         string      `json:"tool"`
	Arguments    string      `json:"arguments"`
	Created      time.Time   `json:"created_at"`
	Expires      time.Time   `json:"expires_at"`
}

func (a *API) pendingApprovals(db store.Queries) (all []store.Approval, err error) {
	for _, bot := range a.Gateway.Bots() {
		pending, err := db.PendingApprovals(bot.Name)
		if err != nil {
			return nil, err
		}
		all = append(all, pending...)
	}
	slices.SortStableFunc(all, func(a, b store.Approval) int { return a.Created.Compare(b.Created) })
	return all, nil
}

func (a *API) approvals(r *request) (any, error) {
	pending, err := a.pendingApprovals(r.db)
	return listOf(pending, func(p store.Approval) approval {
		return approval{
			ID: p.ID, Bot: p.Bot, Conversation: p.Conversation, Requester: p.Requester,
			Tool: p.Tool, Arguments: approvals.FormatArguments(p.Arguments), Created: p.Created, Expires: p.Expires,
		}
	}), err
}

func (a *API) decideApproval(r *request) (any, error) {
	var body struct {
		Approve *bool `json:"approve"`
	}
	r.body(&body)
	if r.expect(body.Approve != nil, "approve is required"); r.fault != nil {
		return nil, r.fault
	}
	return nil, a.Gateway.Decide(r.Context(), chi.URLParam(r.Request, "id"), *body.Approve)
}

type admission struct {
	Bot       chat.BotID        `json:"bot"`
	Person    chat.UserID       `json:"person"`
	Name      string            `json:"name,omitempty"`
	Standing  store.AccessState `json:"standing"`
	DecidedBy chat.UserID       `json:"decided_by,omitempty"`
	Refused   time.Time         `json:"refused_at,omitzero"`
}

func (a *API) admissions(r *request) (any, error) {
	standing, limit := r.choice("standing", string(store.Stranger), string(store.Admitted), string(store.Declined)), r.limit()
	if r.fault != nil {
		return nil, r.fault
	}
	var all []store.AccessRecord
	for _, bot := range a.Gateway.Bots() {
		some, err := r.db.AccessRecords(bot.Name, store.AccessState(standing), limit)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return listOf(all, func(p store.AccessRecord) admission {
		return admission{Bot: p.Bot, Person: p.Person, Name: p.Name, Standing: p.State, DecidedBy: p.DecidedBy, Refused: p.Told}
	}), nil
}

// someone names a person as one bot knows them.
type someone struct {
	Bot    string `json:"bot"`
	Person string `json:"person"`
}

func (a *API) identify(r *request, who someone) (*bots.Bot, chat.UserID) {
	name, person := r.required("bot", who.Bot), r.required("person", who.Person)
	bot := a.Gateway.Bot(chat.BotID(name))
	if bot == nil {
		r.refuse(http.StatusNotFound, "no bot named %q is configured", name)
	}
	return bot, chat.UserID(person)
}

func (a *API) decideAdmission(r *request) (any, error) {
	var body struct {
		someone
		Admit *bool `json:"admit"`
	}
	r.body(&body)
	bot, person := a.identify(r, body.someone)
	if r.expect(body.Admit != nil, "admit is required"); r.fault != nil {
		return nil, r.fault
	}
	return nil, a.Gateway.DecideAccess(r.Context(), bot.Name, person, *body.Admit)
}

// erase goes on if the client leaves, since half an erasure is of use to nobody.
func (a *API) erase(r *request) (any, error) {
	var body someone
	r.body(&body)
	bot, person := a.identify(r, body)
	if r.fault != nil {
		return nil, r.fault
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), erasureTimeout)
	defer cancel()
	return a.Gateway.Erase(ctx, bot.Name, person)
}
