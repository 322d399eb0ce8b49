package api

import (
	"cmp"
	"context"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// nameLookupTimeout is how long a request waits for the platforms to give names. A later request finds those that were late.
const nameLookupTimeout = time.Second

// personName returns a person's stored name, or "". An error of the store is recorded in r.err.
func (r *request) personName(bot chat.BotID, person chat.UserID) string {
	if person.IsOperator() { // the names of operators are in the web chat's directory
		bot = chat.Web
	}
	return r.storedName(bot, string(person))
}

// groupName is personName for a group.
func (r *request) groupName(bot chat.BotID, group chat.ChatID) string {
	return r.storedName(bot, string(group))
}

func (r *request) storedName(bot chat.BotID, id string) string {
	if id == "" || r.err != nil {
		return ""
	}
	name, err := r.db.Name(bot, id)
	r.err = err
	return name.Text
}

// nameFields points to the sender and the chat's name of a row that comes from a message.
type nameFields struct {
	bot      chat.BotID
	chat     chat.ChatID
	direct   bool
	sender   *chat.Person
	chatName *string
}

// addNames fills in the names of rows that come from messages. It first has those looked up that are not stored.
func addNames[Row any](a *API, r *request, rows []Row, fieldsOf func(*Row) nameFields) {
	messages := map[chat.BotID][]chat.Message{}
	for i := range rows {
		f := fieldsOf(&rows[i])
		messages[f.bot] = append(messages[f.bot], chat.Message{Chat: f.chat, ChatName: *f.chatName, Direct: f.direct, Sender: *f.sender})
	}
	ctx, cancel := context.WithTimeout(r.Context(), nameLookupTimeout)
	defer cancel()
	for name, ofBot := range messages {
		if bot := a.Gateway.Bot(name); bot != nil {
			bot.People.LearnNames(ctx, ofBot)
		}
	}
	for i := range rows {
		f := fieldsOf(&rows[i])
		f.sender.Name = cmp.Or(r.personName(f.bot, f.sender.ID), f.sender.Name)
		if !f.direct {
			*f.chatName = cmp.Or(r.groupName(f.bot, f.chat), *f.chatName)
		}
	}
}

func (c *conversation) nameFields() nameFields {
	return nameFields{c.Bot, c.Chat, c.Direct, &c.Sender, &c.ChatName}
}

func (u *unanswered) nameFields() nameFields {
	return nameFields{u.Bot, u.Chat, u.Direct, &u.Sender, &u.ChatName}
}

// learnAllNames has the names of everyone who wrote to some bots stored, so that they can be searched. It reports whether some are still missing.
func (a *API) learnAllNames(r *request, filter chat.BotFilter) (missing bool) {
	ctx, cancel := context.WithTimeout(r.Context(), nameLookupTimeout)
	defer cancel()
	for _, bot := range a.Gateway.Bots() {
		if filter.Matches(bot.Name) && bot.Name != chat.Web {
			finished := bot.People.LearnAllNames(ctx)
			missing = missing || !finished
		}
	}
	return missing
}

type foundName struct {
	Bot  chat.BotID `json:"bot"`
	ID   string     `json:"id"`
	Name string     `json:"name,omitempty"`
}

func (a *API) names(r *request) (any, error) {
	kind := r.choice("kind", string(store.PersonName), string(store.GroupName))
	text := strings.TrimSpace(r.query("q"))
	bots := r.botFilter()
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	missing := a.learnAllNames(r, bots)
	found, err := r.db.FindNames(bots, store.NameKind(kind), text, limit)
	page := listOf(found, func(n store.Name) foundName { return foundName{Bot: n.Bot, ID: n.ID, Name: n.Text} })
	page.NamesPending = missing
	return page, err
}
