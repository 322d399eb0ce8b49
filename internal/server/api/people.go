package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

type approval struct {
	place
	ID            string      `json:"id"`
	Bot           chat.BotID  `json:"bot"`
	Conversation  int64       `json:"conversation"`
	Requester     chat.UserID `json:"requester"`
	RequesterName string      `json:"requester_name,omitempty"`
	Tool          string      `json:"tool"`
	Arguments     string      `json:"arguments"`
	DenyOnly      bool        `json:"deny_only"`
	Created       time.Time   `json:"created_at"`
	Expires       time.Time   `json:"expires_at"`
}

func (a *API) pendingApprovals(r *request) (all []store.Approval, err error) {
	for _, bot := range a.botsOf(r) {
		pending, err := r.db.PendingApprovals(bot.Name)
		if err != nil {
			return nil, err
		}
		all = append(all, pending...)
	}
	slices.SortStableFunc(all, func(a, b store.Approval) int { return a.Created.Compare(b.Created) })
	return all, nil
}

func (a *API) approvals(r *request) (any, error) {
	pending, err := a.pendingApprovals(r)
	if err != nil {
		return nil, err
	}
	places := placesOf(a, r, pending, func(p store.Approval) int64 { return p.Conversation })
	page := listOf(pending, func(p store.Approval) approval {
		return approval{
			ID: p.ID, Bot: p.Bot, Conversation: p.Conversation, Requester: p.Requester, RequesterName: r.personName(p.Bot, p.Requester),
			Tool: p.Tool, Arguments: approvals.FormatArguments(p.Arguments), Created: p.Created, Expires: p.Expires,
			DenyOnly: p.ByAsker && p.Requester != r.principal().ID, place: places[p.Conversation],
		}
	})
	return page, r.err
}

func (a *API) decideApproval(r *request) (any, error) {
	var body struct {
		Approve *bool `json:"approve"`
	}
	r.readBody(&body)
	r.expect(body.Approve != nil, "approve is required")
	if r.err != nil {
		return nil, r.err
	}
	pending, err := r.db.Approval(chi.URLParam(r.Request, "id"))
	if err != nil {
		return nil, err
	}
	r.requireBot(pending.Bot)
	if r.err != nil {
		return nil, r.err
	}
	return nil, a.Gateway.DecideApproval(r.Context(), pending.ID, *body.Approve, r.principal().Person)
}

type accessRecord struct {
	Bot           chat.BotID        `json:"bot"`
	Person        chat.UserID       `json:"person"`
	Name          string            `json:"name,omitempty"`
	State         store.AccessState `json:"standing"`
	DecidedBy     chat.UserID       `json:"decided_by,omitempty"`
	DecidedByName string            `json:"decided_by_name,omitempty"`
	Refused       time.Time         `json:"refused_at,omitzero"`
}

func (a *API) accessRecords(r *request) (any, error) {
	state := r.choice("standing", string(store.Stranger), string(store.Admitted), string(store.Declined))
	text := strings.TrimSpace(r.query("q"))
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	var all []store.AccessRecord
	for _, bot := range a.botsOf(r) {
		some, err := r.db.FindAccessRecords(bot.Name, store.AccessState(state), text, limit)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	page := listOf(all, func(p store.AccessRecord) accessRecord {
		return accessRecord{
			Bot: p.Bot, Person: p.Person, Name: cmp.Or(r.personName(p.Bot, p.Person), p.Name), State: p.State,
			DecidedBy: p.DecidedBy, DecidedByName: r.personName(p.Bot, p.DecidedBy), Refused: p.RefusalSentAt,
		}
	})
	return page, r.err
}

// personRef names a person as one bot knows them.
type personRef struct {
	Bot    string `json:"bot"`
	Person string `json:"person"`
}

func (a *API) resolvePerson(r *request, who personRef) (*bots.Bot, chat.UserID) {
	name := r.required("bot", who.Bot)
	person := r.required("person", who.Person)
	r.requireBot(chat.BotID(name))
	bot := a.Gateway.Bot(chat.BotID(name))
	if bot == nil {
		r.refuse(http.StatusNotFound, "no bot named %q is configured", name)
	}
	return bot, chat.UserID(person)
}

func (a *API) decideAccess(r *request) (any, error) {
	var body struct {
		personRef
		Admit *bool `json:"admit"`
	}
	r.readBody(&body)
	bot, person := a.resolvePerson(r, body.personRef)
	r.expect(body.Admit != nil, "admit is required")
	if r.err != nil {
		return nil, r.err
	}
	return nil, a.Gateway.DecideAccess(r.Context(), bot.Name, person, *body.Admit, r.principal().ID)
}
