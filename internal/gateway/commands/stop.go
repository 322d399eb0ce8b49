package commands

import (
	"cmp"
	"fmt"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// stopAction is the kind of a Stop button's action, whose id is "conversation:turn".
const stopAction = "stop"

var (
	stopLabel        = i18n.Phrase{English: "Stop", Chinese: "停止"}
	stopToast        = i18n.Phrase{English: "Stopped.", Chinese: "已停止。"}
	stopped          = i18n.Phrase{English: "Stopped: %s.", Chinese: "已停止：%s。"}
	atTool           = i18n.Phrase{English: "%s, at the tool %s", Chinese: "%s，正在使用工具 %s"}
	atApproval       = i18n.Phrase{English: "%s, waiting for approval of %s", Chinese: "%s，等待批准工具 %s"}
	cancelledWaiting = i18n.Phrase{
		English: "Waiting messages of yours that I cancelled: %d.",
		Chinese: "已取消你排队中的 %d 条消息。",
	}
	privateRequest = i18n.Phrase{English: "a private request", Chinese: "一个私密请求"}
	nothingRunning = i18n.Phrase{English: "Nothing is running.", Chinese: "当前没有正在运行的任务。"}
	notYourTurn    = i18n.Phrase{
		English: "That request is someone else's. Only they or an admin can stop it.",
		Chinese: "这是别人的请求，只有本人或管理员可以停止。",
	}
)

// StopButton returns the button that stops a conversation's open turn. It cannot stop a later turn.
func StopButton(c store.Conversation, language chat.Language) chat.Button {
	return chat.Button{
		Label:  stopLabel.In(language),
		Tone:   chat.Bad,
		Action: fmt.Sprintf("%s:%d:%d", stopAction, c.ID, c.Turn),
	}
}

// StopTurn stops the open turn of a locked conversation, and says so where the turn's reply would have gone.
// It checks nobody's right to do so.
func StopTurn(tx *store.Tx, bot *bots.Bot, c store.Conversation) error {
	taken, err := tx.Items(c.ID, store.Taken)
	if err != nil {
		return err
	}
	if len(taken) == 0 { // the conversation is damaged, and its next claim repairs it
		return tx.StopTurn(c.ID)
	}
	in := NewInvocation(tx, bot, c, taken[len(taken)-1])
	turn, err := in.openTurn()
	if err != nil {
		return err
	}
	if err := tx.StopTurn(c.ID); err != nil {
		return err
	}
	description, err := in.describe(turn)
	if err != nil {
		return err
	}
	aboutReplies, err := in.dropUnsent()
	if err != nil {
		return err
	}
	return in.replyLines(in.text(stopped, description), aboutReplies)
}

// runStop ends the open turn, cancels the sender's waiting messages, which would only start another, and drops their unsent answers.
func runStop(in *Invocation) error {
	aboutTurn, err := in.stopTurnIfAllowed()
	if err != nil {
		return err
	}
	waiting, err := in.itemsToCancel()
	if err != nil {
		return err
	}
	for _, item := range waiting {
		if _, err := in.Tx.Settle(item.ID, store.Cancelled, "stopped"); err != nil {
			return err
		}
	}
	aboutReplies, err := in.dropUnsent()
	if err != nil {
		return err
	}
	aboutTasks, err := in.aboutBackgroundTasks()
	if err != nil {
		return err
	}
	if len(waiting) > 0 {
		return in.replyLines(aboutTurn, aboutReplies, in.text(cancelledWaiting, len(waiting)), aboutTasks)
	}
	return in.replyLines(cmp.Or(i18n.Lines(aboutTurn, aboutReplies, aboutTasks), in.text(nothingRunning)))
}

// stopTurnIfAllowed returns a sentence on what it stopped or why it may not. The sentence is empty if there is no turn to stop.
func (in *Invocation) stopTurnIfAllowed() (string, error) {
	turn, err := in.turnToStop()
	if err != nil || turn == nil {
		return "", err
	}
	if !in.mayStop(turn) {
		return in.text(notYourTurn), nil
	}
	if err := in.Tx.StopTurn(in.Conversation.ID); err != nil {
		return "", err
	}
	description, err := in.describe(turn)
	return in.text(stopped, description), err
}

// hasWorkToStop reports whether this /stop would end a turn, cancel a waiting message or drop a reply.
func (in *Invocation) hasWorkToStop() (bool, error) {
	waiting, err := in.itemsToCancel()
	if err != nil {
		return false, err
	}
	unsent, err := in.repliesToDrop()
	if err != nil {
		return false, err
	}
	if len(waiting) > 0 || len(unsent) > 0 {
		return true, nil
	}
	turn, err := in.turnToStop()
	if err != nil || turn == nil {
		return false, err
	}
	return in.mayStop(turn), nil
}

// itemsToCancel returns the waiting inbox items that this /stop cancels: those of its sender that would start a turn.
// The runs of their jobs and the reports of their tasks are not among them.
func (in *Invocation) itemsToCancel() ([]store.InboxItem, error) {
	waiting, err := in.Tx.Items(in.Conversation.ID, store.Waiting)
	if err != nil {
		return nil, err
	}
	var items []store.InboxItem
	for _, item := range waiting {
		cmd := Lookup(item.Command)
		startsTurn := cmd == nil || cmd.BeginsTurn
		own := item.Message.Sender.ID == in.sender() && item.Job == 0 && item.Delegation == 0
		if own && startsTurn && in.writtenAfter(item) {
			items = append(items, item)
		}
	}
	return items, nil
}

// turnToStop returns the open turn that this /stop refers to, or nil.
func (in *Invocation) turnToStop() (transcript.Turn, error) {
	if in.Conversation.Turn == 0 || in.Conversation.Stopping {
		return nil, nil
	}
	taken, err := in.Tx.Items(in.Conversation.ID, store.Taken)
	if err != nil {
		return nil, err
	}
	if len(taken) == 0 { // the conversation is damaged, and its next claim repairs it
		return nil, in.Tx.Wake(in.Conversation.ID)
	}
	if !in.writtenAfter(taken[0]) {
		return nil, nil
	}
	return in.openTurn()
}

// writtenAfter reports whether the command was written after a message.
// A /stop that is delivered late must not stop a request that was written after it.
// If the two have the same time, their order is unknown, and the request is stopped.
func (in *Invocation) writtenAfter(item store.InboxItem) bool {
	clockWasSetBack := item.Received.Sub(in.Tx.Now()) > store.ClockTolerance
	return clockWasSetBack || item.Damaged || !item.Message.Created.After(in.Item.Message.Created)
}

func (in *Invocation) mayStop(turn transcript.Turn) bool {
	return turn[0].Damaged || turn[0].User.Sender == string(in.sender()) || in.Bot.IsAdmin(in.sender())
}

func (in *Invocation) openTurn() (transcript.Turn, error) {
	entries, err := in.Tx.RecentEntries(in.Conversation)
	if err != nil {
		return nil, err
	}
	return transcript.OpenTurn(entries), nil
}

// describe says what an open turn was asked, and which tool it is running or waits to have approved, if any.
func (in *Invocation) describe(turn transcript.Turn) (string, error) {
	if turn[0].User.Compress {
		return "/compress", nil
	}
	request := nameRequest(*turn[0].User, in.Language)
	if turn[0].Privacy == transcript.Private { // the goal of a task, or a report
		request = in.text(privateRequest)
	}
	step, ok := turn.CurrentStep()
	if !ok {
		return request, nil
	}
	if step.Started {
		return in.text(atTool, request, i18n.Quote(step.Name)), nil
	}
	pending, err := in.Tx.PendingApprovalsIn(in.Conversation)
	if err != nil {
		return "", err
	}
	if len(pending) > 0 {
		return in.text(atApproval, request, i18n.Quote(step.Name)), nil
	}
	return request, nil
}

// pressStop handles a [StopButton].
func (in *Invocation) pressStop(id string) (toast string, err error) {
	var conversationID int64
	var turnID transcript.ID
	if _, err := fmt.Sscanf(id, "%d:%d", &conversationID, &turnID); err != nil {
		return "", errNoSuchButton
	}
	c, err := in.Tx.LockConversation(conversationID)
	if err != nil {
		return "", err
	}
	if c.Key.Bot != in.Bot.Name || c.Key.Chat != in.Item.Message.Chat {
		return "", errNoSuchButton
	}
	in.Conversation = c
	in.Language = in.Bot.Language(c.Language)
	if c.Turn == 0 || c.Turn != turnID || c.Stopping {
		return in.text(nothingRunning), nil
	}
	turn, err := in.openTurn()
	if err != nil {
		return "", err
	}
	if !in.mayStop(turn) {
		return in.text(notYourTurn), nil
	}
	if err := StopTurn(in.Tx, in.Bot, c); err != nil {
		return "", err
	}
	return in.text(stopToast), nil
}
