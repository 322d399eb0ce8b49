package inbox

import (
	"context"
	"errors"
	"strings"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var writeFirstNotice = i18n.Phrase{
	English: "Please send me any message first. The menu works from then on.",
	Chinese: "请先给我发一条消息，之后就可以使用菜单了。",
}

// Choose accepts a menu entry's command as if the person had typed it in their direct chat. It ignores an entry that names no command.
func (s *Sink) Choose(ctx context.Context, c chat.MenuChoice) error {
	m := chat.Message{
		ID:      chat.MessageID("menu/" + c.ID),
		Direct:  true,
		Sender:  chat.Person{ID: c.Person},
		Created: c.At,
		Text:    "/" + strings.TrimPrefix(strings.TrimSpace(c.Key), "/"),
		Anchor:  chat.NoAnchor,
	}
	if command, _ := commands.Parse(s.bot(), m); command == nil {
		s.bot().Log.Warn("ignored a menu entry whose key is not a command", zap.String("key", i18n.Shorten(c.Key, 100)))
		s.countEvent(notACommand, nil)
		return nil
	}
	var err error
	m.Chat, err = s.directChatOf(ctx, c.Person)
	if errors.Is(err, store.ErrNotFound) {
		return s.askToWriteFirst(ctx, m)
	}
	if err != nil {
		return err
	}
	return s.Accept(ctx, m)
}

func (s *Sink) directChatOf(ctx context.Context, person chat.UserID) (chat.ChatID, error) {
	q := s.options.Store.Read(ctx)
	to, err := q.DirectChatOf(s.options.Bot, person)
	if errors.Is(err, store.ErrNotFound) {
		return q.OpenedChat(s.options.Bot, person)
	}
	return to.Chat, err
}

// askToWriteFirst answers a choice whose conversation cannot be found, because the person's direct chat is not known.
func (s *Sink) askToWriteFirst(ctx context.Context, m chat.Message) error {
	bot := s.bot()
	hasAccess, err := access.Check(ctx, s.options.Store.Read(ctx), bot, m.Sender.ID, "")
	if err != nil || !hasAccess {
		s.countEvent(notAllowed, err)
		return err
	}
	err = s.options.Store.Write(ctx, func(tx *store.Tx) error {
		if err := recordOnce(tx, bot, string(m.ID), command); err != nil {
			return err
		}
		written, err := tx.LanguageOf(bot.Name, m.Sender.ID)
		if err != nil {
			return err
		}
		language := bot.Language(written)
		to := chat.Address{User: m.Sender.ID, Direct: true}
		return bot.Outbox.Post(tx, 0, chat.Reply{To: to, Language: language, Text: writeFirstNotice.In(language)})
	})
	if errors.Is(err, store.ErrDuplicate) {
		err = nil
	}
	s.countEvent(command, err)
	return err
}
