package commands

import (
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// hereCommand asks for the answer in the group, even if it uses the asker's own access.
	hereCommand = "here"
	// shareAction is the kind of the action that posts a private answer in its group. Its id is "conversation:turn".
	shareAction = "share"
)

var (
	onlyYouTitle = i18n.Phrase{English: "Only you have this answer", Chinese: "这个回答只有你能看到"}
	onlyYouText  = i18n.Phrase{
		English: "It answers %s from a group. To be answered in the group next time, begin with `/here`.",
		Chinese: "这是对群里 %s 的回答。下次想直接在群里得到回答，请以 `/here` 开头。",
	}
	shareLabel  = i18n.Phrase{English: "Post it in the group", Chinese: "发到群里"}
	sharedToast = i18n.Phrase{English: "Posted in the group.", Chinese: "已发到群里。"}
)

// runHere passes its question on with the command still before it. The transcript thus records the choice, and a job's prompt can make it too.
func runHere(in *Invocation) error {
	if in.argument() == "" {
		return in.replyUsage()
	}
	in.Item.Message.Text = "/" + hereCommand + " " + in.argument()
	return in.forward(in.Item.Mode)
}

// AsksForAnswerHere reports whether a request begins with /here.
func AsksForAnswerHere(text string) bool {
	name, _ := splitCommand(text)
	return name == hereCommand
}

// ShareCard returns the card that follows a private answer and lets the asker post it in the group.
func ShareCard(c store.Conversation, request string, language chat.Language) *chat.Card {
	return &chat.Card{
		Title:   onlyYouTitle.In(language),
		Text:    onlyYouText.In(language, i18n.Quote(request)),
		Buttons: []chat.Button{{Label: shareLabel.In(language), Action: fmt.Sprintf("%s:%d:%d", shareAction, c.ID, c.Turn)}},
	}
}

// privateAnswer returns a turn's final answer, if that went to the asker alone.
func privateAnswer(turn transcript.Turn) string {
	for _, e := range slices.Backward(turn) {
		if e.Assistant == nil {
			continue
		}
		if e.Privacy != transcript.Private || len(e.Assistant.Calls) > 0 {
			break
		}
		return transcript.WithoutControlWords(e.Assistant.Text)
	}
	return ""
}

// pressShare handles the button of a [ShareCard]. However often it is pressed, the answer is posted once.
func (in *Invocation) pressShare(id string) (toast string, err error) {
	var conversationID int64
	var turnID transcript.ID
	if _, err := fmt.Sscanf(id, "%d:%d", &conversationID, &turnID); err != nil {
		return "", errNoSuchButton
	}
	c, err := in.Tx.LockConversation(conversationID)
	if err != nil {
		return "", err
	}
	request, err := in.Tx.LastItemOfTurn(c, turnID)
	if err != nil {
		return "", err
	}
	if c.Key.Bot != in.Bot.Name || request.Message.Sender.ID != in.sender() {
		return "", errNoSuchButton
	}
	turn, err := in.Tx.TurnEntries(c.ID, turnID)
	if err != nil {
		return "", err
	}
	answer := privateAnswer(turn)
	if answer == "" {
		return "", errNoSuchButton
	}
	_, first, err := in.Tx.RecordRequest(fmt.Sprintf("%s/%s/%s", shareAction, in.Bot.Name, request.Message.ID), nil)
	if err != nil || !first {
		return in.text(sharedToast), err
	}
	reply := chat.Reply{To: request.Message.ReplyAddress(), Language: in.Language, Text: answer}
	if err := in.Tx.Enqueue(in.Bot.Outbox.Pack(c.ID, reply)); err != nil {
		return "", err
	}
	return in.text(sharedToast), in.Tx.Audit(store.AuditRecord{Bot: in.Bot.Name, Conversation: c.ID, Person: in.sender(), Action: "answer.shared"})
}
