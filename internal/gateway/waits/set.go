package waits

import (
	"errors"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// Outbox queues a bot's replies.
type Outbox interface {
	Post(tx *store.Tx, conversation int64, reply chat.Reply) error
}

// Set is all the kinds of wait of one bot. The rest of the gateway reaches them only through it.
type Set struct {
	outbox Outbox
	kinds  []Kind
}

// NewSet returns a set that sends its reminders through outbox.
func NewSet(outbox Outbox, kinds ...Kind) Set { return Set{outbox: outbox, kinds: kinds} }

// CloseAll ends all open waits of a locked conversation. Call it in the transaction that ends or stops the turn.
func (s Set) CloseAll(tx *store.Tx, c store.Conversation) error {
	for _, kind := range s.kinds {
		if err := kind.Close(tx, c); err != nil {
			return err
		}
	}
	return nil
}

// PostCards posts the cards that a locked conversation's waits have held back. Call it in the transaction that suspends the turn.
func (s Set) PostCards(tx *store.Tx, c store.Conversation, place Place) error {
	for _, kind := range s.kinds {
		poster, ok := kind.(CardPoster)
		if !ok {
			continue
		}
		if err := poster.PostCard(tx, c, place); err != nil {
			return err
		}
	}
	return nil
}

// Remind tells the sender of a message if it will queue behind a wait. Call it before the message is
// stored. A person who already has a message queued behind the same wait is not told again.
func (s Set) Remind(tx *store.Tx, c store.Conversation, item store.InboxItem, language chat.Language) error {
	m := item.Message
	for _, kind := range s.kinds {
		wait, err := kind.Pending(tx, c)
		if err != nil {
			return err
		}
		if wait == nil {
			continue
		}
		passes, err := canPass(tx, c, item, wait)
		if err != nil {
			return err
		}
		reminded, err := tx.HasWaiting(c.ID, m.Sender.ID, wait.Since)
		if err != nil {
			return err
		}
		text := wait.Reminder(m.Sender.ID, language)
		if passes || reminded || text == "" {
			continue
		}
		reply := chat.Reply{To: m.ReplyAddress(), Language: language, Text: text}
		if err := s.outbox.Post(tx, c.ID, reply); err != nil {
			return err
		}
	}
	return nil
}

// canPass reports whether an item will be answered in a side conversation instead of queueing behind a wait.
func canPass(tx *store.Tx, c store.Conversation, item store.InboxItem, wait *Wait) (bool, error) {
	if wait.HoldsUpEveryone || item.Command != "" || item.Message.Direct || c.Key.User != "" {
		return false, nil
	}
	taken, err := tx.Items(c.ID, store.Taken)
	return len(taken) > 0 && taken[0].Message.Sender.ID != item.Message.Sender.ID, err
}

// HandlePress passes a press to the kind whose button it is. It returns [store.ErrNotFound] if no kind accepts it.
func (s Set) HandlePress(tx *store.Tx, p chat.Press) (toast string, err error) {
	for _, kind := range s.kinds {
		handler, ok := kind.(PressHandler)
		if !ok {
			continue
		}
		toast, err := handler.HandlePress(tx, p)
		if !errors.Is(err, store.ErrNotFound) {
			return toast, err
		}
	}
	return "", store.ErrNotFound
}
