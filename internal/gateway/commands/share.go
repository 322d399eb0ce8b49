package commands

import (
	"fmt"
	"slices"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/mentions"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// These kinds of action post a private answer in its group. Their id is "conversation:turn".
const (
	shareAction = "share"
	// shareAlwaysAction also has the job of that turn answer in the group from now on.
	shareAlwaysAction = "share_always"
)

var (
	onlyYouTitle = i18n.Phrase{English: "Only you have this answer", Chinese: "这个回答只有你能看到"}
	onlyYouText  = i18n.Phrase{
		English: "It answers %s from a group. To be answered in the group next time, begin with `/here`.",
		Chinese: "这是对群里 %s 的回答。下次想直接在群里得到回答，请以 `/here` 开头。",
	}
	onlyYouReportText = i18n.Phrase{
		English: "It reports on work that you started in a group, and uses your own access.",
		Chinese: "这是你在群里发起的后台任务的结果，用到了你个人的访问权限。",
	}
	onlyYouRunText = i18n.Phrase{
		English: "It comes from your schedule %s in a group, and uses your own access.",
		Chinese: "它来自你在群里设置的定时任务 %s，用到了你个人的访问权限。",
	}
	shareAlwaysLabel = i18n.Phrase{English: "Always post there", Chinese: "以后都发到群里"}
	shareLabel       = i18n.Phrase{English: "Post it in the group", Chinese: "发到群里"}
	sharedToast      = i18n.Phrase{English: "Posted in the group.", Chinese: "已发到群里。"}
)

// ShareCard returns the card that follows a private answer and lets the asker post it in the group.
// The request is empty if the answer reports on background tasks.
func ShareCard(c store.Conversation, request string, language chat.Language) *chat.Card {
	text := onlyYouReportText.In(language)
	if request != "" {
		text = onlyYouText.In(language, i18n.Quote(request))
	}
	return &chat.Card{
		Title:   onlyYouTitle.In(language),
		Text:    text,
		Buttons: []chat.Button{{Label: shareLabel.In(language), Action: fmt.Sprintf("%s:%d:%d", shareAction, c.ID, c.Turn)}},
	}
}

// ShareRunCard is [ShareCard] for the run of a job. If the job runs again, its owner can have all later answers posted too.
func ShareRunCard(c store.Conversation, job assistant.Job, language chat.Language) *chat.Card {
	card := ShareCard(c, job.Prompt, language)
	card.Text = onlyYouRunText.In(language, i18n.Quote(job.Prompt))
	if !job.Timetable.Once() {
		action := fmt.Sprintf("%s:%d:%d", shareAlwaysAction, c.ID, c.Turn)
		card.Buttons = append(card.Buttons, chat.Button{Label: shareAlwaysLabel.In(language), Action: action})
	}
	return card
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

// pressShare handles a button of a [ShareCard]. However often it is pressed, the answer is posted once.
func (in *Invocation) pressShare(id string, always bool) (toast string, err error) {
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
	if always {
		if err := in.Tx.LetJobAnswerInChat(request.Job); err != nil {
			return "", err
		}
	}
	_, first, err := in.Tx.RecordRequest(fmt.Sprintf("%s/%s/%s", shareAction, in.Bot.Name, request.Message.ID), nil)
	if err != nil || !first {
		return in.text(sharedToast), err
	}
	reply := chat.Reply{To: request.Message.ReplyAddress(), Language: in.Language, Text: mentions.AsNames(answer)}
	if err := in.Tx.Enqueue(in.Bot.Outbox.Pack(c.ID, reply)); err != nil {
		return "", err
	}
	return in.text(sharedToast), in.Tx.Audit(store.AuditRecord{Bot: in.Bot.Name, Conversation: c.ID, Person: in.sender(), Action: "answer.shared"})
}
