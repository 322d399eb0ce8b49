package api

import (
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

type ratingCount struct {
	Agent         string    `json:"agent"`
	PromptVersion string    `json:"prompt_version"`
	PromptAdded   time.Time `json:"prompt_added_at,omitzero"`
	Good          int       `json:"good"`
	Bad           int       `json:"bad"`
}

type ratingCounts struct {
	list[ratingCount]
	periodDates
}

func (r *request) ratingFilter() store.RatingFilter {
	return store.RatingFilter{Bots: r.botFilter(), Period: r.period(), Agent: r.query("agent"), PromptVersion: r.query("prompt_version")}
}

// feedback counts ratings. It is open to viewers, so it holds nothing that anyone wrote, and names nobody.
func (a *API) feedback(r *request) (any, error) {
	r.takesOnly("days", "month", "from", "to", "bot", "agent", "prompt_version")
	filter := r.ratingFilter()
	if r.err != nil {
		return nil, r.err
	}
	counts, err := r.db.CountRatings(filter)
	items := listOf(counts, func(c store.RatingCount) ratingCount {
		return ratingCount{Agent: c.Agent, PromptVersion: c.PromptVersion, PromptAdded: c.PromptAdded, Good: c.Good, Bad: c.Bad}
	})
	return ratingCounts{list: items, periodDates: datesOf(filter.Period)}, err
}

type ratedTurn struct {
	Bot           chat.BotID    `json:"bot"`
	Conversation  int64         `json:"conversation"`
	Turn          transcript.ID `json:"turn"`
	Agent         string        `json:"agent"`
	PromptVersion string        `json:"prompt_version"`
	// Deleted means that retention or an erasure has removed the turn, which then has no Request or Answer.
	Deleted bool     `json:"deleted,omitempty"`
	Request string   `json:"request,omitempty"`
	Answer  string   `json:"answer,omitempty"`
	Ratings []rating `json:"ratings"`
}

type rating struct {
	Person chat.UserID `json:"person"`
	Name   string      `json:"name,omitempty"`
	Rating chat.Rating `json:"rating"`
	Reason string      `json:"reason,omitempty"`
	At     time.Time   `json:"at"`
}

func (a *API) poorlyRatedTurns(r *request) (any, error) {
	r.takesOnly("days", "month", "from", "to", "bot", "agent", "prompt_version", "limit", "cursor")
	filter := r.ratingFilter()
	before := r.idCursor()
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	rows, err := r.db.PoorlyRatedTurns(filter, before, limit+1)
	if err != nil {
		return nil, err
	}
	page := pageOf(rows, limit, func(row store.Rating) int64 { return row.ID }, func(row store.Rating) ratedTurn {
		return ratedTurn{Bot: row.Bot, Conversation: row.Conversation, Turn: row.Turn, Agent: row.Agent, PromptVersion: row.PromptVersion}
	})
	if len(page.Items) > 0 {
		a.learnAllNames(r, filter.Bots) // someone who rated may never have written
	}
	for i, t := range page.Items {
		if err := a.auditRead(r, store.AuditRecord{Bot: t.Bot, Action: "feedback.read"}); err != nil {
			return nil, err
		}
		if err := r.describeRatedTurn(&page.Items[i]); err != nil {
			return nil, err
		}
	}
	return page, r.err
}

// describeRatedTurn fills in what a turn said, and everyone's rating of it.
func (r *request) describeRatedTurn(t *ratedTurn) error {
	entries, err := r.db.TurnEntries(t.Conversation, t.Turn)
	if err != nil {
		return err
	}
	t.Deleted = len(entries) == 0
	for _, e := range entries {
		switch {
		case e.User != nil && t.Request == "":
			t.Request = excerpt(e.User.Text)
		case e.Assistant != nil:
			t.Answer = excerpt(markdown.PlainText(e.Assistant.Text))
		}
	}
	ratings, err := r.db.RatingsOfTurn(t.Conversation, t.Turn)
	t.Ratings = listOf(ratings, func(given store.Rating) rating {
		return rating{Person: given.Person, Name: r.personName(t.Bot, given.Person), Rating: given.Value, Reason: given.Reason, At: given.At}
	}).Items
	return err
}

type prompt struct {
	Version string    `json:"version"`
	Text    string    `json:"text"`
	Added   time.Time `json:"added_at"`
}

// prompt returns one version of a system prompt, if one of the client's bots has had an agent with it.
func (a *API) prompt(r *request) (any, error) {
	version := r.identifier("version", chi.URLParam(r.Request, "version"))
	if r.err != nil {
		return nil, r.err
	}
	p, err := r.db.Prompt(version)
	if err != nil {
		return nil, err
	}
	if client := r.principal(); len(client.Bots) > 0 && !slices.ContainsFunc(p.Bots, client.Bots.Matches) {
		return nil, rest.Refuse(http.StatusForbidden, "%s may read only the prompts of the bots %v", client.ID, client.Bots)
	}
	return prompt{Version: p.Version, Text: p.Text, Added: p.Added}, nil
}
