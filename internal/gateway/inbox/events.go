package inbox

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/store"
)

// Recall cancels a message that is still waiting, or was only overheard. One that has not
// arrived yet, since events come in any order, is remembered so that it arrives as a duplicate.
func (s *Sink) Recall(ctx context.Context, id chat.MessageID) error {
	err := s.options.Store.Write(ctx, func(tx *store.Tx) error {
		err := tx.Accept(store.InboxItem{
			Bot: s.options.Bot, State: store.Cancelled, Reason: string(recalled), Message: chat.Message{ID: id, Created: tx.Now()},
		})
		if !errors.Is(err, store.ErrDuplicate) {
			return err
		}
		item, err := tx.Item(s.options.Bot, id)
		if err != nil {
			return err
		}
		if item.State == store.Ignored {
			return tx.CancelOverheard(item, string(recalled))
		}
		_, err = tx.Settle(item.ID, store.Cancelled, string(recalled))
		return err
	})
	return s.counted(recalled, err)
}

// React records a reaction to one of the bot's own messages. One to an aside
// starts no turn: its conversation may be someone else's direct chat.
func (s *Sink) React(ctx context.Context, r chat.Reaction) error {
	sent, err := s.options.Store.Read(ctx).SentMessage(s.options.Bot, r.Message)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return s.counted(feedback, err)
	}
	err = s.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.RecordFeedback(sent.ID, r) })
	if err == nil && !r.Removed && s.bot().Config.AnswerReactions && sent.Conversation != 0 && !sent.Aside {
		err = s.answerReaction(ctx, sent, r)
	}
	return s.counted(feedback, err)
}

// answerReaction turns a reaction into a message, which is admitted like any other.
func (s *Sink) answerReaction(ctx context.Context, sent store.Sent, r chat.Reaction) error {
	q := s.options.Store.Read(ctx)
	conversation, err := q.Conversation(sent.Conversation)
	if err != nil {
		return ignoreNotFound(err)
	}
	latest, err := q.LatestItem(conversation)
	if err != nil {
		return ignoreNotFound(err)
	}
	return s.Accept(ctx, chat.Message{
		ID:   chat.MessageID(fmt.Sprintf("reaction/%s/%s/%s", r.Message, r.Person, r.Emoji)),
		Chat: conversation.Key.Chat, Thread: conversation.Key.Thread, Direct: latest.Message.Direct, Anchor: r.Message,
		Sender: chat.Person{ID: r.Person}, Created: r.At, Mentioned: true, Quotes: r.Message,
		Text: fmt.Sprintf("(reacted with :%s:)", r.Emoji),
	})
}

// Press acts on a click at once, whatever its conversation is doing.
func (s *Sink) Press(ctx context.Context, p chat.Press) (toast string, err error) {
	if bot := s.bot(); bot.IsApprover(p.Person.ID) {
		p.Person = bot.Named(ctx, p.Person) // a card may show who it was
	}
	err = s.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		toast, err = commands.Press(tx, s.bot(), p)
		return err
	})
	return toast, s.counted(pressed, err)
}

// counted counts an event that was stored, unless err says otherwise.
func (s *Sink) counted(o outcome, err error) error {
	if err != nil {
		o = notStored
	}
	s.options.Metrics.count(s.options.Bot, o)
	return err
}

func ignoreNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
