package questions

import (
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
)

// A button's action is "answer:id:choice". The choice is an option's index, or doneChoice.
const (
	answerAction = "answer"
	doneChoice   = "done"
)

// maxShownAnswer is how many characters of the answer a settled card repeats.
const maxShownAnswer = 150

var (
	openTitle      = i18n.Phrase{English: "A question for you", Chinese: "想问你一个问题"}
	answeredTitle  = i18n.Phrase{English: "Answered", Chinese: "已回答"}
	notAnswered    = i18n.Phrase{English: "Not answered", Chinese: "未回答"}
	expired        = i18n.Phrase{English: "Expired: no answer came in time.", Chinese: "已过期：没有及时收到回答。"}
	withdrawn      = i18n.Phrase{English: "Withdrawn: the request ended first.", Chinese: "已撤回：请求已经结束。"}
	yourAnswer     = i18n.Phrase{English: "Answer: %s", Chinese: "回答：%s"}
	doneLabel      = i18n.Phrase{English: "Done", Chinese: "选好了"}
	chooseSeveral  = i18n.Phrase{English: "Choose all that apply, then press Done.", Chinese: "可以多选，选完后点击“选好了”。"}
	typeHere       = i18n.Phrase{English: "You can type your answer.", Chinese: "可以直接输入回答。"}
	typeInGroup    = i18n.Phrase{English: "Only the person who asked can answer. To type an answer, mention me.", Chinese: "只有提问者本人可以回答。输入回答时请 @ 我。"}
	typeAsReply    = i18n.Phrase{English: "To type an answer, reply to this card.", Chinese: "如需输入回答，请回复这张卡片。"}
	answerDeadline = i18n.Phrase{English: "I wait until %s.", Chinese: "我会等到 %s。"}
)

func cardKey(q store.Question) string { return "question/" + q.ID }

// saveAndReplaceCard stores a question whose card has been posted, and brings the card up to date.
func saveAndReplaceCard(tx *store.Tx, bot *bots.Bot, q store.Question) error {
	q.Edits++
	if err := tx.SaveQuestion(q); err != nil {
		return err
	}
	return bot.Outbox.Post(tx, q.Conversation, chat.Reply{
		Key: fmt.Sprintf("%s/%d", cardKey(q), q.Edits), Replaces: cardKey(q), To: q.Card, Language: q.Language, Card: renderCard(q),
	})
}

func renderCard(q store.Question) *chat.Card {
	newCard := func(title i18n.Phrase, tone chat.Tone, status string) *chat.Card {
		text := i18n.Paragraphs(waits.FromTask(q.Task, q.Language), markdown.CloseFence(q.Text), status)
		return &chat.Card{Title: title.In(q.Language), Tone: tone, Text: text}
	}
	switch q.State {
	case store.QuestionAnswered:
		answer := strings.Join(strings.Fields(strings.Join(q.Chosen, "; ")+" "+q.Typed), " ")
		return newCard(answeredTitle, chat.Good, yourAnswer.In(q.Language, markdown.Escape(i18n.Shorten(answer, maxShownAnswer))))
	case store.QuestionExpired:
		return newCard(notAnswered, "", expired.In(q.Language))
	case store.QuestionWithdrawn:
		return newCard(notAnswered, "", withdrawn.In(q.Language))
	}
	card := newCard(openTitle, "", howToAnswer(q))
	card.Buttons = buttons(q)
	return card
}

func howToAnswer(q store.Question) string {
	var sentences []string
	if q.Multiple {
		sentences = append(sentences, chooseSeveral.In(q.Language))
	}
	typing := typeHere
	switch {
	case needsReply(q):
		typing = typeAsReply
	case !q.Card.Direct:
		typing = typeInGroup
	}
	sentences = append(sentences, typing.In(q.Language), answerDeadline.In(q.Language, i18n.FormatTime(q.Expires)))
	return strings.Join(sentences, " ")
}

func buttons(q store.Question) (all []chat.Button) {
	action := func(choice any) string { return fmt.Sprintf("%s:%s:%v", answerAction, q.ID, choice) }
	for i, option := range q.Options {
		if slices.Contains(q.Chosen, option) {
			option = "✓ " + option
		}
		all = append(all, chat.Button{Label: option, Action: action(i)})
	}
	if q.Multiple {
		all = append(all, chat.Button{Label: doneLabel.In(q.Language), Tone: chat.Good, Action: action(doneChoice)})
	}
	return all
}
