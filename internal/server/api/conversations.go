package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// searchBudget is how long one page of a search may take. After that the page ends early, with a cursor for the rest.
const searchBudget = 3 * time.Second

type conversation struct {
	ID             int64         `json:"id"`
	Bot            chat.BotID    `json:"bot"`
	Chat           chat.ChatID   `json:"chat"`
	ChatName       string        `json:"chat_name,omitempty"`
	Thread         chat.ThreadID `json:"thread,omitempty"`
	Person         chat.UserID   `json:"person,omitempty"`
	Direct         bool          `json:"direct,omitempty"`
	Agent          string        `json:"agent,omitempty"`
	Parent         int64         `json:"parent,omitempty"`
	Sender         chat.Person   `json:"sender,omitzero"`
	Title          string        `json:"title"`
	Match          string        `json:"match,omitempty"`
	MatchEntry     transcript.ID `json:"match_entry,omitempty"`
	Active         time.Time     `json:"active_at"`
	Running        bool          `json:"running"`
	Turn           transcript.ID `json:"turn,omitempty"`
	AwaitsApproval bool          `json:"awaits_approval,omitempty"`
	Waiting        int           `json:"waiting"`
	Branch         int           `json:"branch"`
	LastEntry      transcript.ID `json:"last_entry"`
	Revision       string        `json:"revision,omitempty"`
}

func (a *API) describeConversation(db store.Queries, c store.ListedConversation) (conversation, error) {
	latest, err := db.LatestItem(c.Conversation)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return conversation{}, err
	}
	m := latest.Message
	shown := conversation{
		ID: c.ID, Bot: c.Key.Bot, Chat: c.Key.Chat, ChatName: m.ChatName, Thread: c.Key.Thread, Person: c.Key.User, Direct: m.Direct,
		Sender: m.Sender, Title: excerptOf(latest), Active: c.Active, Running: c.Turn != 0, Turn: c.Turn, Branch: c.Branch, LastEntry: c.LastEntry,
	}
	shown.Agent, err = a.agentOf(db, c.Conversation)
	if err != nil {
		return conversation{}, err
	}
	shown.Parent = c.Parent
	if c.Parent != 0 {
		shown.Person = "" // a task's is made up
	}
	if shown.Running {
		pending, err := db.PendingApprovalsIn(c.Conversation)
		if err != nil {
			return conversation{}, err
		}
		shown.AwaitsApproval = len(pending) > 0
	}
	shown.Waiting, err = db.CountWaiting(c.ID)
	return shown, err
}

func (a *API) readConversation(db store.Queries, id int64) (conversation, error) {
	c, err := db.ListedConversation(id)
	if err != nil {
		return conversation{}, err
	}
	return a.describeConversation(db, c)
}

// agentOf returns the name of a conversation's agent, or "" if its bot is no longer configured.
func (a *API) agentOf(db store.Queries, c store.Conversation) (name string, err error) {
	bot := a.Gateway.Bot(c.Key.Bot)
	if bot == nil {
		return "", nil
	}
	if bot.HasRoutesIn(c.Key.Chat) {
		name, err = db.LatestAgentOf(c.ID)
	}
	return cmp.Or(c.Key.Agent, name, bot.Agent(c.Key.Chat).Name()), err
}

func (a *API) conversation(r *request) (any, error) {
	id := r.conversationID()
	if r.err != nil {
		return nil, r.err
	}
	c, err := r.db.ListedConversation(id)
	if err != nil {
		return nil, err
	}
	shown, err := a.describeConversation(r.db, c)
	if err != nil {
		return nil, err
	}
	shown.Revision, err = revisionOf(r.db, c.Conversation)
	one := []conversation{shown}
	addNames(a, r, one, (*conversation).nameFields)
	return one[0], cmp.Or(err, r.err)
}

func (a *API) conversations(r *request) (any, error) {
	r.refuseOtherPeriods()
	browsing := store.ConversationFilter{Bots: r.botFilter(), Chat: chat.ChatID(r.query("chat")), Search: strings.TrimSpace(r.query("q")), Before: r.conversationCursor()}
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	if browsing.Search != "" {
		if err := a.auditSearch(r, browsing.Bots); err != nil {
			return nil, err
		}
	}
	page := list[conversation]{Items: []conversation{}}
	if browsing.Search != "" {
		page.NamesPending = a.learnAllNames(r, browsing.Bots)
	}
	began := time.Now()
	var last store.ListedConversation
	for c, err := range r.db.ListConversations(browsing) {
		if err != nil {
			return nil, err
		}
		match, entry, err := findMatch(r.db, c, browsing.Search)
		if err != nil {
			return nil, err
		}
		listed := browsing.Search == "" || c.MatchesID || c.MatchesName || match != ""
		full := listed && len(page.Items) == limit
		outOfTime := last.ID != 0 && time.Since(began) > searchBudget
		if full || outOfTime {
			page.Next = fmt.Sprintf("%d-%d", last.Active.UnixMilli(), last.ID)
			break
		}
		last = c
		if listed {
			shown, err := a.describeConversation(r.db, c)
			if err != nil {
				return nil, err
			}
			shown.Match = match
			shown.MatchEntry = entry
			page.Items = append(page.Items, shown)
		}
	}
	addNames(a, r, page.Items, (*conversation).nameFields)
	return page, r.err
}

// conversationCursor returns the cursor of a list of conversations.
func (r *request) conversationCursor() (c store.ListedConversation) {
	if text := r.query("cursor"); text != "" {
		var active int64
		_, err := fmt.Sscanf(text, "%d-%d", &active, &c.ID)
		r.expect(err == nil && c.ID > 0, badCursor)
		c.Active = time.UnixMilli(active)
	}
	return c
}

// findMatch returns an excerpt around the latest occurrence of text in what a person or the model wrote, and its entry. The excerpt is "" if there is none.
func findMatch(db store.Queries, c store.ListedConversation, text string) (string, transcript.ID, error) {
	if !c.MayMatchText {
		return "", 0, nil
	}
	wanted := regexp.MustCompile("(?i)" + regexp.QuoteMeta(text))
	for e, err := range db.SearchEntries(c, text) {
		if err != nil {
			return "", 0, err
		}
		written := e.Said()
		if at := wanted.FindStringIndex(written); at != nil {
			return excerptAround(written, at[0]), e.ID, nil
		}
	}
	return "", 0, nil
}

func excerptAround(text string, at int) string {
	const lead = 40 // bytes
	if at <= lead {
		return excerpt(text)
	}
	return "…" + excerpt(text[at-lead:])
}

func (a *API) stop(r *request) (any, error) {
	id := r.conversationID()
	turn := r.count("turn", 0, math.MaxInt32)
	if r.err != nil {
		return nil, r.err
	}
	stopped, err := a.Gateway.StopTurn(r.Context(), id, transcript.ID(turn), r.principal().ID)
	return struct {
		Stopped bool `json:"stopped"`
	}{stopped}, err
}

func (a *API) fork(r *request) (any, error) { return a.moveHead(r, a.Gateway.Fork) }

func (a *API) truncate(r *request) (any, error) { return a.moveHead(r, a.Gateway.Truncate) }

// moveHead serves fork and truncate, which both continue a conversation from an earlier entry.
func (a *API) moveHead(r *request, move func(context.Context, gateway.Jump, chat.UserID) error) (any, error) {
	var body struct {
		After     *transcript.ID `json:"after"`
		LastEntry transcript.ID  `json:"last_entry"`
	}
	id := r.conversationID()
	r.readBody(&body)
	r.expect(body.After != nil, "after is required")
	if r.err != nil {
		return nil, r.err
	}
	if err := move(r.Context(), gateway.Jump{Conversation: id, After: *body.After, LastSeen: body.LastEntry}, r.principal().ID); err != nil {
		return nil, err
	}
	return a.conversation(r)
}
