// Package questions lets a turn ask the person whose turn it is a question, and wait for the answer.
//
// A question is a stored row with a random id and a deadline. The tool stores it, and its card is posted in the
// commit that suspends the turn, below the turn's text so far. A press or a typed answer changes the row and wakes the turn.
package questions

import (
	"context"
	"crypto/rand"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/ask"
)

// Service implements [ask.Asker] for all bots.
type Service struct {
	Store *store.Store
	Bots  bots.Directory
}

// Ask implements [ask.Asker].
func (s Service) Ask(ctx context.Context, call tools.Call, question ask.Question) (answer ask.Answer, err error) {
	scope := call.Scope
	bot := s.Bots(chat.BotID(scope.Bot))
	if bot == nil || !scope.CanAsk() {
		return ask.Answer{}, ask.ErrNobodyToAsk
	}
	err = s.Store.WriteForTool(ctx, scope.Conversation, scope.Epoch, func(tx *store.Tx) error {
		q, err := askOrCheck(tx, bot, call, question)
		answer = answerOf(q)
		return err
	})
	return answer, err
}

// askOrCheck returns the question of a call. It stores one if the call has none, or has only a damaged one.
func askOrCheck(tx *store.Tx, bot *bots.Bot, call tools.Call, question ask.Question) (store.Question, error) {
	q, err := tx.QuestionIn(call.Scope.Conversation)
	switch {
	case err != nil:
		return q, err
	case q.CallKey != call.Key || q.Damaged:
		if err := discard(tx, bot, q); err != nil {
			return q, err
		}
		return create(tx, bot, call, question)
	case q.Open() && !tx.Now().Before(q.Expires):
		return settle(tx, bot, q, store.QuestionExpired)
	}
	return q, nil
}

func create(tx *store.Tx, bot *bots.Bot, call tools.Call, question ask.Question) (store.Question, error) {
	scope := call.Scope
	taken, err := tx.Items(scope.Conversation, store.Taken)
	if err != nil {
		return store.Question{}, err
	}
	if len(taken) == 0 || !bot.CanAnswerCards(taken[0].Message.Sender) {
		return store.Question{}, ask.ErrNobodyToAsk
	}
	q := store.Question{
		Conversation: scope.Conversation,
		ID:           strings.ToLower(rand.Text()[:16]),
		CallKey:      call.Key,
		Bot:          bot.Name,
		Asker:        chat.UserID(scope.User),
		State:        store.QuestionUnshown,
		Created:      tx.Now(),
		Expires:      tx.Now().Add(bot.Agent(chat.ChatID(scope.Chat)).Config().ApprovalTimeout),
		Text:         question.Text,
		Options:      question.Options,
		Multiple:     question.Multiple,
		Unattended:   scope.Unattended,
		Language:     scope.Language,
	}
	return q, tx.SaveQuestion(q)
}

func answerOf(q store.Question) ask.Answer {
	switch {
	case q.Open():
		return ask.Answer{PendingUntil: q.Expires}
	case q.State == store.QuestionAnswered:
		return ask.Answer{Chosen: q.Chosen, Typed: q.Typed}
	}
	return ask.Answer{}
}

// settle gives an open question a final state, and updates its card if that has been posted.
func settle(tx *store.Tx, bot *bots.Bot, q store.Question, state store.QuestionState) (store.Question, error) {
	shown := q.State == store.QuestionShown
	q.State = state
	if !shown {
		return q, tx.SaveQuestion(q)
	}
	return q, saveAndReplaceCard(tx, bot, q)
}

// discard deletes a conversation's question, if it has one, and withdraws it first if it is open.
// The transcript holds the call and its result, so a damaged question loses nothing but an answer that the turn had not read.
func discard(tx *store.Tx, bot *bots.Bot, q store.Question) error {
	if q.Conversation == 0 {
		return nil
	}
	if q.Open() && !q.Damaged {
		if _, err := settle(tx, bot, q, store.QuestionWithdrawn); err != nil {
			return err
		}
	}
	return tx.DeleteQuestion(q.Conversation)
}

// lock locks a question's conversation, and returns the question as it is then. It reports whether the question can still be answered.
func lock(tx *store.Tx, listed store.Question) (q store.Question, answerable bool, err error) {
	if _, err := tx.LockConversation(listed.Conversation); err != nil {
		return q, false, err
	}
	q, err = tx.QuestionIn(listed.Conversation)
	return q, err == nil && q.ID == listed.ID && isAnswerable(tx, q), err
}

func isAnswerable(tx *store.Tx, q store.Question) bool {
	return q.State == store.QuestionShown && !q.Damaged && tx.Now().Before(q.Expires)
}

// recordAnswer settles a locked question with the answer that it holds, and wakes its turn.
func recordAnswer(tx *store.Tx, bot *bots.Bot, q store.Question) error {
	if _, err := settle(tx, bot, q, store.QuestionAnswered); err != nil {
		return err
	}
	return tx.Wake(q.Conversation)
}
