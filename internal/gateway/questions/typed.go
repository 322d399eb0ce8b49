package questions

import (
	"errors"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// maxTypedAnswer is the longest message, in bytes, that becomes the tool's result. A longer one joins the turn as a request.
const maxTypedAnswer = 16 << 10

var seeMessage = i18n.Phrase{English: "(see the next message)", Chinese: "（见下一条消息）"}

// Use says what a message has to do with the questions that wait for its sender.
type Use int

// The uses.
const (
	// NoAnswer is an ordinary message.
	NoAnswer Use = iota
	// WholeAnswer is a message whose text has become the answer, so that nothing else is to be done with it.
	WholeAnswer
	// AnswerToJoin is a message that has ended the wait, but holds more than a result can, such as a file. It must join the turn.
	AnswerToJoin
)

// HandleMessage takes a message in a conversation as the answer to a question, if one waits for its sender in that chat.
func HandleMessage(tx *store.Tx, bot *bots.Bot, conversation int64, m chat.Message) (Use, error) {
	if m.Anchor != "" { // the gateway made the message up
		return NoAnswer, nil
	}
	q, found, err := answeredBy(tx, bot, m)
	if err != nil || !found {
		return NoAnswer, err
	}
	q, answerable, err := lock(tx, q)
	if err != nil || !answerable {
		return NoAnswer, err
	}
	switch {
	case m.Text != "" && len(m.Text) <= maxTypedAnswer && len(m.Attachments) == 0:
		q.Typed = m.Text
		return WholeAnswer, recordAnswer(tx, bot, q)
	case q.Conversation == conversation && !q.Unattended:
		q.Typed = seeMessage.In(q.Language)
		return AnswerToJoin, recordAnswer(tx, bot, q)
	}
	return NoAnswer, nil
}

// answeredBy returns the question whose card a message replies to, or else the newest one that it can answer.
func answeredBy(tx *store.Tx, bot *bots.Bot, m chat.Message) (q store.Question, found bool, err error) {
	open, err := tx.QuestionsShownTo(bot.Name, m.Sender.ID)
	if err != nil || len(open) == 0 {
		return q, false, err
	}
	quoted, err := tx.SentMessage(bot.Name, m.Quotes)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return q, false, err
	}
	i := slices.IndexFunc(open, func(q store.Question) bool { return cardKey(q) == quoted.ReplyKey })
	if i < 0 {
		i = slices.IndexFunc(open, func(q store.Question) bool { return isAnswerable(tx, q) && answersWithoutReply(m, q) })
	}
	if i < 0 {
		return q, false, nil
	}
	return open[i], true, nil
}

// answersWithoutReply reports whether a message that is no reply to a question's card is an answer all the same.
// It must have been written where the card is, and not before the question was asked.
func answersWithoutReply(m chat.Message, q store.Question) bool {
	besideCard := m.Chat == q.Card.Chat && m.Thread == q.Card.Thread
	if q.Card.Chat == "" {
		besideCard = m.Direct
	}
	if !besideCard || q.Created.Sub(m.Created) > store.ClockTolerance {
		return false
	}
	isOption := slices.ContainsFunc(q.Options, func(option string) bool { return strings.EqualFold(option, strings.TrimSpace(m.Text)) })
	return isOption || !needsReply(q)
}

// needsReply reports whether a question must not take the person's next message for its answer, because they
// are not expecting it. A question without buttons does take it, since not every client can reply to a card.
func needsReply(q store.Question) bool { return q.Unattended && len(q.Options) > 0 }
