package api

import (
	"cmp"
	"context"
	"errors"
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

// nameItems fills in the names of those who wrote and approved in some turns.
func (r *request) nameItems(bot chat.BotID, turns []turn) {
	for _, t := range turns {
		for at, item := range t.Items {
			t.Items[at].SenderName = r.personName(bot, chat.UserID(item.Sender))
			t.Items[at].ApprovedByName = r.personName(bot, chat.UserID(item.ApprovedBy))
		}
	}
}

// A place is the chat of a row that has only the id of a conversation. A direct chat has the name of its person.
type place struct {
	Chat     chat.ChatID `json:"chat,omitempty"`
	ChatName string      `json:"chat_name,omitempty"`
	Direct   bool        `json:"direct,omitempty"`
}

// placesOf returns the places of those of the rows' conversations that still exist, by conversation. An error is recorded in r.err.
func placesOf[Row any](a *API, r *request, rows []Row, conversationOf func(Row) int64) map[int64]place {
	places := map[int64]place{}
	var conversations []conversation
	for _, row := range rows {
		id := conversationOf(row)
		if _, seen := places[id]; seen {
			continue
		}
		places[id] = place{}
		c, err := a.readConversation(r.db, id)
		if err == nil {
			conversations = append(conversations, c)
		} else if !errors.Is(err, store.ErrNotFound) {
			r.err = err
			return nil
		}
	}
	addNames(a, r, conversations, (*conversation).nameFields)
	for _, c := range conversations {
		places[c.ID] = place{Chat: c.Chat, ChatName: c.ChatName, Direct: c.Direct}
		if c.Direct && !c.Sender.ID.IsOperator() {
			places[c.ID] = place{Chat: c.Chat, ChatName: c.Sender.Name, Direct: true}
		}
	}
	return places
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
	Bot    chat.BotID `json:"bot,omitempty"`
	ID     string     `json:"id"`
	Name   string     `json:"name,omitempty"`
	Direct bool       `json:"direct,omitempty"`
}

func (a *API) names(r *request) (any, error) {
	kind := r.choice("kind", string(store.PersonName), string(store.GroupName), "chat", "tool")
	text := strings.TrimSpace(r.query("q"))
	bots := r.botFilter()
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	if kind == "tool" {
		tools, err := r.db.FindTools(bots, text, limit)
		return listOf(tools, func(tool string) foundName { return foundName{ID: tool, Name: tool} }), err
	}
	missing := a.learnAllNames(r, bots)
	page := list[foundName]{NamesPending: missing}
	var err error
	if kind == "chat" {
		page.Items, err = a.findChats(r, bots, text, limit)
	} else {
		page.Items, err = r.findNames(bots, store.NameKind(kind), text, limit)
	}
	return page, cmp.Or(err, r.err)
}

func (r *request) findNames(bots chat.BotFilter, kind store.NameKind, text string, limit int) ([]foundName, error) {
	found, err := r.db.FindNames(bots, kind, text, limit)
	return listOf(found, func(n store.Name) foundName { return foundName{Bot: n.Bot, ID: n.ID, Name: n.Text} }).Items, err
}

// findChats finds groups, and then direct chats by their id or by the name of their person.
func (a *API) findChats(r *request, bots chat.BotFilter, text string, limit int) ([]foundName, error) {
	chats, err := r.findNames(bots, store.GroupName, text, limit)
	if err != nil {
		return nil, err
	}
	people, err := r.findNames(bots, store.PersonName, text, maxPage) // not all of them have a direct chat
	if err != nil {
		return nil, err
	}
	for _, person := range people {
		if len(chats) == limit {
			return chats, nil
		}
		direct, err := r.db.DirectChatOf(person.Bot, chat.UserID(person.ID))
		if errors.Is(err, store.ErrNotFound) || person.Bot == chat.Web { // an operator has many chats
			continue
		}
		if err != nil {
			return nil, err
		}
		chats = append(chats, foundName{Bot: person.Bot, ID: string(direct.Chat), Name: person.Name, Direct: true})
	}
	if len(chats) > 0 || text == "" {
		return chats, nil
	}
	return a.directChatWithID(r, chat.ChatID(text))
}

// directChatWithID returns the direct chat with an id, if one of the request's bots has had a message there.
func (a *API) directChatWithID(r *request, id chat.ChatID) ([]foundName, error) {
	for _, bot := range a.botsOf(r) {
		// The period reaches into the future, because a platform's clock may be ahead of the store's.
		items, err := r.db.ItemsIn(bot.Name, id, time.Time{}, r.db.Now().Add(time.Hour), 1)
		if err != nil {
			return nil, err
		}
		if len(items) > 0 && items[0].Message.Direct {
			name := r.personName(bot.Name, items[0].Message.Sender.ID)
			return []foundName{{Bot: bot.Name, ID: string(id), Name: name, Direct: true}}, nil
		}
	}
	return []foundName{}, nil
}
