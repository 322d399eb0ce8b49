package inbox

import (
	"context"
	"errors"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// Opened welcomes a person who opens the bot for the first time, or a group to
// which it has been added. It does nothing for someone who may not talk to the bot.
func (s *Sink) Opened(ctx context.Context, o chat.Opening) error {
	err := s.welcome(ctx, s.bot(), o)
	if errors.Is(err, store.ErrDuplicate) {
		err = nil
	}
	s.countEvent(opened, err)
	return err
}

func (s *Sink) welcome(ctx context.Context, bot *bots.Bot, o chat.Opening) error {
	q := s.options.Store.Read(ctx)
	if o.Direct { // platforms report every visit, so a later one must cost no write
		if _, err := q.OpenedChat(bot.Name, o.Person); !errors.Is(err, store.ErrNotFound) {
			return err
		}
	} else if bot.Config.Welcome == "" {
		return nil
	}
	hasAccess, err := access.Check(ctx, q, bot, o.Person, o.Chat)
	if err != nil || !hasAccess {
		return err
	}
	return s.options.Store.Write(ctx, func(tx *store.Tx) error {
		isNew, err := recordOpening(tx, bot, o)
		text := bot.Config.Welcome
		if err != nil || !isNew || text == "" {
			return err
		}
		to := chat.Address{Chat: o.Chat, Direct: o.Direct}
		return bot.Outbox.Post(tx, 0, chat.Reply{To: to, Language: bot.Language(i18n.Detect(text)), Text: text})
	})
}

// recordOpening reports whether the chat is new to the bot. That of a person who has already written in it is not.
func recordOpening(tx *store.Tx, bot *bots.Bot, o chat.Opening) (isNew bool, err error) {
	if !o.Direct {
		return true, recordOnce(tx, bot, "added/"+o.ID, opened)
	}
	first, err := tx.RecordOpenedChat(bot.Name, o.Person, o.Chat)
	if err != nil || !first {
		return false, err
	}
	_, err = tx.DirectChatOf(bot.Name, o.Person)
	if errors.Is(err, store.ErrNotFound) {
		return true, nil
	}
	return false, err
}

// recordOnce stores a settled inbox item for an event that is no message. For a redelivery it returns [store.ErrDuplicate].
func recordOnce(tx *store.Tx, bot *bots.Bot, id string, reason outcome) error {
	m := chat.Message{ID: chat.MessageID(id), Created: tx.Now()}
	return tx.Accept(store.InboxItem{Bot: bot.Name, State: store.Done, Reason: string(reason), Message: m})
}
