package inbox

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/ratings"
	"gatewayd/internal/store"
)

// Recall cancels a message that is still waiting, or that was stored only as a group's context.
func (s *Sink) Recall(ctx context.Context, id chat.MessageID) error {
	err := s.options.Store.Write(ctx, func(tx *store.Tx) error { return recall(tx, s.options.Bot, id) })
	s.countEvent(recalled, err)
	return err
}

func recall(tx *store.Tx, bot chat.BotID, id chat.MessageID) error {
	// Events come in any order. If the message has not arrived yet, this item makes it a duplicate when it does.
	err := tx.Accept(store.InboxItem{
		Bot:     bot,
		State:   store.Cancelled,
		Reason:  string(recalled),
		Message: chat.Message{ID: id, Created: tx.Now()},
	})
	if !errors.Is(err, store.ErrDuplicate) {
		return err
	}
	item, err := tx.Item(bot, id)
	if err != nil {
		return err
	}
	if item.State == store.Ignored {
		return tx.CancelOverheard(item, string(recalled))
	}
	_, err = tx.Settle(item.ID, store.Cancelled, string(recalled))
	return err
}

// React records a reaction to one of the bot's own messages, and ignores any other.
func (s *Sink) React(ctx context.Context, r chat.Reaction) error {
	sent, err := s.options.Store.Read(ctx).SentMessage(s.options.Bot, r.Message)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err == nil {
		err = s.recordReaction(ctx, sent, r)
	}
	s.countEvent(feedback, err)
	return err
}

// recordReaction stores a reaction as feedback and, with answer_reactions, also accepts it as a message.
func (s *Sink) recordReaction(ctx context.Context, sent store.Sent, r chat.Reaction) error {
	err := s.options.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.RecordFeedback(sent.ID, r); err != nil {
			return err
		}
		return ratings.RecordReaction(tx, s.options.Bot, sent, r)
	})
	if err != nil {
		return err
	}
	// An aside, such as an approver's copy of a card, is shown outside its
	// conversation. A reaction to it must not start a turn in someone else's direct chat.
	if r.Removed || !s.bot().Config.AnswerReactions || sent.Conversation == 0 || sent.ToPerson {
		return nil
	}
	m, err := reactionMessage(s.options.Store.Read(ctx), sent.Conversation, r)
	if errors.Is(err, store.ErrNotFound) { // the conversation has been erased or has expired
		return nil
	}
	if err != nil {
		return err
	}
	return s.Accept(ctx, m)
}

// reactionMessage makes up the message that stands for a reaction in a conversation.
func reactionMessage(q store.Queries, conversationID int64, r chat.Reaction) (chat.Message, error) {
	conversation, err := q.Conversation(conversationID)
	if err != nil {
		return chat.Message{}, err
	}
	latest, err := q.LatestItem(conversation)
	if err != nil {
		return chat.Message{}, err
	}
	return chat.Message{
		ID:        chat.MessageID(fmt.Sprintf("reaction/%s/%s/%s", r.Message, r.Person, r.Emoji)),
		Chat:      conversation.Key.Chat,
		Thread:    conversation.Key.Thread,
		Direct:    latest.Message.Direct,
		Sender:    chat.Person{ID: r.Person},
		Created:   r.At,
		Text:      fmt.Sprintf("(reacted with :%s:)", r.Emoji),
		Mentioned: true,
		Quotes:    r.Message,
		Anchor:    r.Message,
	}, nil
}

// Press acts on a press of a button at once, whatever its conversation is doing.
func (s *Sink) Press(ctx context.Context, p chat.Press) (toast string, err error) {
	bot := s.bot()
	decides := bot.IsApprover(p.Person.ID) || bot.IsAdmin(p.Person.ID)
	if decides { // a card and the console may show who decided
		p.Person = bot.WithName(ctx, p.Person)
	}
	err = s.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		if decides && p.Person.Name != "" && !p.Person.ID.IsOperator() {
			if err := tx.SaveApproverName(bot.Name, p.Person); err != nil {
				return err
			}
		}
		toast, err = commands.Press(tx, s.bot(), p)
		return err
	})
	s.countEvent(pressed, err)
	return toast, err
}

// countEvent counts an event under its outcome, or as not stored if err is set.
func (s *Sink) countEvent(o outcome, err error) {
	if err != nil {
		o = notStored
	}
	s.options.Metrics.count(s.options.Bot, o)
}
