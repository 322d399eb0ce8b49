package waits

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var cardInDirectChat = i18n.Phrase{
	English: "I need your answer on a card that I have sent to your direct chat with me.",
	Chinese: "我已在私聊中给你发了一张卡片，需要你回复。",
}

var fromTask = i18n.Phrase{English: "From task %s", Chinese: "来自任务 %s"}

// FromTask returns the line with which a card names a [Place]'s Task, or "" if there is none.
func FromTask(task string, language chat.Language) string {
	if task == "" {
		return ""
	}
	return fromTask.In(language, task)
}

// Place says where a turn shows a card to the person who asked.
type Place struct {
	// Request is where the person asked.
	Request chat.Address
	Asker   chat.UserID
	// Private means that the card may show what others in a group must not see.
	Private bool
	// Task is the Markdown that names the turn, if it is a task. A card must show it, since the person has not just asked for this.
	Task string
	// Stop is the button that stops the turn. It works only in the chat of Request.
	Stop chat.Button
}

// Address returns where the card goes.
func (p Place) Address() chat.Address {
	if p.isDiverted() {
		return chat.Address{User: p.Asker, Direct: true}
	}
	return p.Request
}

func (p Place) isDiverted() bool { return p.Private && !p.Request.Direct }

// PointToCard tells the person where the card is, if it does not go to the chat in which they asked.
func (p Place) PointToCard(tx *store.Tx, outbox Outbox, conversation int64, language chat.Language) error {
	if !p.isDiverted() {
		return nil
	}
	return outbox.Post(tx, conversation, chat.Reply{To: p.Request, Language: language, Text: cardInDirectChat.In(language)})
}
