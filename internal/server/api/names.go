package api

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"gatewayd/internal/chat"
)

// A page waits only briefly for names, and looks up a few at a time. The adapters
// cache names, so a later request finds those at once and looks up the rest.
const (
	nameLookupTimeout = time.Second
	maxNameLookups    = 4
)

// nameFields points to a row's sender and chat name, which some platforms' events leave empty.
type nameFields struct {
	bot      chat.BotID
	chat     chat.ChatID
	direct   bool
	sender   *chat.Person
	chatName *string
}

// addNames fills in the names that the rows' platforms give in time.
func addNames[Row any](ctx context.Context, a *API, rows []Row, fieldsOf func(*Row) nameFields) {
	ctx, cancel := context.WithTimeout(ctx, nameLookupTimeout)
	defer cancel()
	var lookups errgroup.Group
	lookups.SetLimit(maxNameLookups)
	for i := range rows {
		l := fieldsOf(&rows[i])
		bot := a.Gateway.Bot(l.bot)
		if bot == nil || l.sender.ID == "" || l.sender.ID.IsOperator() || ctx.Err() != nil {
			continue
		}
		lookups.Go(func() error {
			if expander, ok := bot.Adapter.(chat.Expander); ok && !l.direct {
				m, _ := expander.Expand(ctx, chat.Message{Chat: l.chat, ChatName: *l.chatName, Sender: *l.sender}) // on failure the row shows ids
				*l.sender = m.Sender
				*l.chatName = m.ChatName
			} else {
				*l.sender = bot.WithName(ctx, *l.sender)
			}
			return nil
		})
	}
	_ = lookups.Wait() // no lookup returns an error
}

func (c *conversation) nameFields() nameFields {
	return nameFields{c.Bot, c.Chat, c.Direct, &c.Sender, &c.ChatName}
}

func (u *unanswered) nameFields() nameFields {
	return nameFields{u.Bot, u.Chat, u.Direct, &u.Sender, &u.ChatName}
}
