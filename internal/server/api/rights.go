package api

import (
	"net/http"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/server/guard"
)

// The guard has checked a route's right before its handler runs. The functions here keep
// a handler to the bots for which its client holds that right.

type session struct {
	Person      chat.UserID        `json:"person"`
	Name        string             `json:"name,omitempty"`
	Assignments []guard.Assignment `json:"roles"`
	Rights      []guard.Right      `json:"rights"`
	Version     string             `json:"version"`
}

func (a *API) session(r *request) (any, error) {
	p := r.principal()
	return session{Person: p.ID, Name: p.Name, Assignments: p.Assignments, Rights: p.Rights(), Version: a.Version}, nil
}

func (r *request) principal() guard.Principal { return guard.PrincipalOf(r.Request) }

// requireBot refuses the request unless the bot is among the client's.
func (r *request) requireBot(bot chat.BotID) {
	if p := r.principal(); !p.Bots.Matches(bot) {
		r.refuse(http.StatusForbidden, "%s may do this only for the bots %v", p.ID, p.Bots)
	}
}

// botFilter returns the bots of which a list is wanted: the one in the parameter bot, or else all of the client's.
func (r *request) botFilter() chat.BotFilter {
	bot := chat.BotID(r.query("bot"))
	if bot == "" {
		return r.principal().Bots
	}
	r.requireBot(bot)
	return chat.BotFilter{bot}
}

// botsOf returns those of the configured bots that are the client's.
func (a *API) botsOf(r *request) []*bots.Bot {
	own := r.principal().Bots
	return slices.DeleteFunc(a.Gateway.Bots(), func(bot *bots.Bot) bool { return !own.Matches(bot.Name) })
}

// conversationID returns the id in the path, and refuses the request if that conversation is another bot's.
func (r *request) conversationID() int64 {
	id := r.id()
	if r.err != nil || len(r.principal().Bots) == 0 {
		return id
	}
	c, err := r.db.Conversation(id)
	r.err = err
	r.requireBot(c.Key.Bot)
	return id
}
