package api

import (
	"maps"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// Meter is the present activity of this replica's models.
type Meter struct {
	TokensPerSecond float64 `json:"tokens_per_second"`
	ActiveStreams   int     `json:"active_streams"`
}

type overview struct {
	Version          string    `json:"version"`
	Started          time.Time `json:"started"`
	Ready            bool      `json:"ready"`
	Problems         []string  `json:"problems"`
	Bots             []bot     `json:"bots"`
	Meter            Meter     `json:"meter"`
	OpenTurns        int       `json:"open_turns"`
	PendingApprovals int       `json:"pending_approvals"`
}

type bot struct {
	Name        chat.BotID `json:"name"`
	Platform    string     `json:"platform"`
	Agent       string     `json:"agent"`
	Problems    []string   `json:"problems"`
	NoApprover  bool       `json:"no_approver,omitempty"`
	Inbox       queue      `json:"inbox"`
	Outbox      queue      `json:"outbox"`
	Undelivered queue      `json:"undelivered"`
}

type queue struct {
	Count     int   `json:"count"`
	OldestAge int64 `json:"oldest_age_ms"`
}

type agent struct {
	Name  string `json:"name"`
	Model string `json:"model"`
	Moa   bool   `json:"moa"`
}

func (a *API) overview(r *request) (_ any, err error) {
	own := r.principal().Bots
	o := overview{Version: a.Version, Started: a.Started, Problems: append([]string{}, a.Gateway.ProblemsOf(r.Context(), own)...), Meter: a.Meter()}
	o.Ready = len(o.Problems) == 0
	o.Problems = append(o.Problems, a.Gateway.WarningsOf(r.Context(), own)...)
	o.Bots, err = a.describeBots(r)
	if err != nil {
		return nil, err
	}
	o.OpenTurns, err = r.db.CountOpenTurns(own)
	if err != nil {
		return nil, err
	}
	pending, err := a.pendingApprovals(r)
	o.PendingApprovals = len(pending)
	return o, err
}

func (a *API) bots(r *request) (any, error) {
	bots, err := a.describeBots(r)
	return list[bot]{Items: bots}, err
}

func (a *API) describeBots(r *request) (bots []bot, err error) {
	db := r.db
	var backlogs [3][]store.Backlog
	for i, read := range []func() ([]store.Backlog, error){db.WaitingBacklogs, db.Unsent, db.Undelivered} {
		backlogs[i], err = read()
		if err != nil {
			return nil, err
		}
	}
	for _, b := range a.botsOf(r) {
		var queues [3]queue
		for i, all := range backlogs {
			if at := slices.IndexFunc(all, func(share store.Backlog) bool { return share.Bot == b.Name }); at >= 0 {
				queues[i] = queue{Count: all[at].Count, OldestAge: max(0, db.Now().Sub(all[at].Oldest).Milliseconds())}
			}
		}
		bots = append(bots, bot{
			Name: b.Name, Platform: b.Platform, Agent: b.Config.Agent, Problems: append([]string{}, b.Adapter.Problems()...),
			Inbox: queues[0], Outbox: queues[1], Undelivered: queues[2], NoApprover: !b.OperatorOwned && len(b.Approvers()) == 0,
		})
	}
	return bots, nil
}

func (a *API) agents(*request) (any, error) {
	agents := a.Gateway.Bot(chat.Web).Agents
	return listOf(slices.Sorted(maps.Keys(agents)), func(name string) agent {
		settings := agents[name].Config()
		return agent{Name: name, Model: settings.Model, Moa: len(settings.Advisors) > 0}
	}), nil
}
