package questions

import (
	"slices"
	"strconv"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
)

var (
	queuedBehindQuestion = i18n.Phrase{
		English: "I will get to this once my question is answered, by %s at the latest.",
		Chinese: "我的问题还在等待回答（最迟到 %s），之后我会处理这条消息。",
	}
	notAsker    = i18n.Phrase{English: "Only the person who asked can answer that.", Chinese: "只有提问者本人才能回答。"}
	closed      = i18n.Phrase{English: "That question was answered already, or has expired.", Chinese: "这个问题已经回答过或已过期。"}
	chooseFirst = i18n.Phrase{English: "Choose at least one first.", Chinese: "请至少选择一项。"}
	chosenCount = i18n.Phrase{English: "%d chosen. Press Done when you have finished.", Chinese: "已选 %d 项，选完后请点击“选好了”。"}
)

// WaitKind is the wait of a bot's turns for an answer. It implements [waits.Kind], [waits.CardPoster] and [waits.PressHandler].
type WaitKind struct{ Bot *bots.Bot }

// Pending returns the wait for a conversation's open question, or nil.
func (k WaitKind) Pending(tx *store.Tx, c store.Conversation) (*waits.Wait, error) {
	q, err := tx.QuestionIn(c.ID)
	if err != nil || !isAnswerable(tx, q) {
		return nil, err
	}
	reminder := func(_ chat.UserID, language chat.Language) string {
		return queuedBehindQuestion.In(language, i18n.FormatTime(q.Expires))
	}
	return &waits.Wait{Since: q.Created, Reminder: reminder}, nil
}

// Close withdraws a conversation's open question, and deletes its row.
func (k WaitKind) Close(tx *store.Tx, c store.Conversation) error {
	q, err := tx.QuestionIn(c.ID)
	if err != nil {
		return err
	}
	return discard(tx, k.Bot, q)
}

// PostCard posts the card of a conversation's question, unless it has done so before.
func (k WaitKind) PostCard(tx *store.Tx, c store.Conversation, place waits.Place) error {
	q, err := tx.QuestionIn(c.ID)
	if err != nil || q.State != store.QuestionUnshown || q.Damaged {
		return err
	}
	q.State = store.QuestionShown
	q.Card = place.Address()
	q.Task = place.Task
	if err := tx.SaveQuestion(q); err != nil {
		return err
	}
	if err := place.PointToCard(tx, k.Bot.Outbox, c.ID, q.Language); err != nil {
		return err
	}
	return k.Bot.Outbox.Post(tx, c.ID, chat.Reply{Key: cardKey(q), To: q.Card, Language: q.Language, Card: renderCard(q)})
}

// HandlePress acts on a press of one of a question's buttons.
func (k WaitKind) HandlePress(tx *store.Tx, p chat.Press) (toast string, err error) {
	fields := strings.Split(p.Action, ":")
	if len(fields) != 3 || fields[0] != answerAction {
		return "", store.ErrNotFound
	}
	q, err := tx.Question(fields[1])
	switch {
	case err != nil:
		return "", err
	case q.Bot != k.Bot.Name:
		return "", store.ErrNotFound
	case q.Asker != p.Person.ID:
		return notAsker.In(q.Language), nil
	case q.Damaged: // the turn asks again when it next runs
		if err := tx.Wake(q.Conversation); err != nil {
			return "", err
		}
	}
	current, answerable, err := lock(tx, q)
	if err != nil || !answerable {
		return closed.In(q.Language), err
	}
	return k.choose(tx, current, fields[2])
}

// choose applies a button's choice to a locked question.
func (k WaitKind) choose(tx *store.Tx, q store.Question, choice string) (toast string, err error) {
	if choice == doneChoice {
		if len(q.Chosen) == 0 {
			return chooseFirst.In(q.Language), nil
		}
		return answeredTitle.In(q.Language), recordAnswer(tx, k.Bot, q)
	}
	i, err := strconv.Atoi(choice)
	if err != nil || i < 0 || i >= len(q.Options) {
		return "", store.ErrNotFound
	}
	if at := slices.Index(q.Chosen, q.Options[i]); at >= 0 {
		q.Chosen = slices.Delete(q.Chosen, at, at+1)
	} else {
		q.Chosen = append(q.Chosen, q.Options[i])
	}
	if q.Multiple {
		return chosenCount.In(q.Language, len(q.Chosen)), saveAndReplaceCard(tx, k.Bot, q)
	}
	return answeredTitle.In(q.Language), recordAnswer(tx, k.Bot, q)
}
