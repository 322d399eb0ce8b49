package commands

import (
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// StopButton is the button that stops a conversation's open turn, and no later one.
func StopButton(c store.Conversation, language chat.Language) chat.Button {
	return chat.Button{Label: i18n.StopLabel.In(language), Tone: chat.Bad, Action: fmt.Sprintf("stop:%d:%d", c.ID, c.Turn)}
}

// stop ends the open turn and cancels the caller's waiting messages, which would only start another.
func stop(c *Call) error {
	stopped, err := c.stopTurn()
	if err != nil {
		return err
	}
	waiting, err := c.Tx.Items(c.Conversation.ID, store.Waiting)
	if err != nil {
		return err
	}
	cancelled := 0
	for _, item := range waiting {
		if c.cancels(item) {
			if _, err := c.Tx.Settle(item.ID, store.Cancelled, "stopped"); err != nil {
				return err
			}
			cancelled++
		}
	}
	switch {
	case cancelled > 0:
		return c.answer(stopped, c.word(i18n.CancelledWaiting, cancelled))
	case stopped == "":
		return c.say(i18n.NothingRunning)
	}
	return c.answer(stopped)
}

// cancels reports whether the caller's /stop cancels a waiting inbox item.
func (c *Call) cancels(item store.InboxItem) bool {
	if item.Message.Sender.ID != c.sender() || item.Job != 0 || !c.follows(item) {
		return false
	}
	cmd := Named(item.Command)
	return cmd == nil || cmd.BeginsTurn
}

// hasWorkToStop reports whether the caller's /stop would end a turn or cancel a waiting message.
func hasWorkToStop(c *Call) (bool, error) {
	waiting, err := c.Tx.Items(c.Conversation.ID, store.Waiting)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(waiting, c.cancels) {
		return true, nil
	}
	turn, err := c.turnToStop()
	if err != nil || turn == nil {
		return false, err
	}
	return c.mayStop(turn), nil
}

// turnToStop returns the open turn that the caller's /stop refers to, or nil.
func (c *Call) turnToStop() (transcript.Turn, error) {
	if c.Conversation.Turn == 0 || c.Conversation.Stopping {
		return nil, nil
	}
	taken, err := c.Tx.Items(c.Conversation.ID, store.Taken)
	if err != nil || !c.follows(taken[0]) {
		return nil, err
	}
	return c.openTurn()
}

// stopTurn says what it stopped or why it may not, and nothing if no turn is open.
func (c *Call) stopTurn() (string, error) {
	turn, err := c.turnToStop()
	if err != nil || turn == nil {
		return "", err
	}
	if !c.mayStop(turn) {
		return c.word(i18n.NotYourTurn), nil
	}
	return c.word(i18n.Stopped, c.describe(turn)), c.Tx.Stop(c.Conversation.ID)
}

// follows reports whether the command was written after a message. One that is delivered late cannot mean a later request.
func (c *Call) follows(item store.InboxItem) bool {
	return !item.Message.Created.After(c.Item.Message.Created)
}

func (c *Call) mayStop(turn transcript.Turn) bool {
	return turn[0].User.Sender == string(c.sender()) || c.Bot.IsAdmin(c.sender())
}

func (c *Call) openTurn() (transcript.Turn, error) {
	entries, err := c.Tx.Recent(c.Conversation)
	return transcript.OpenTurn(entries), err
}

// describe says what an open turn was asked and what it is doing.
func (c *Call) describe(turn transcript.Turn) string {
	request := turn[0].User
	if request.Compress {
		return "/compress"
	}
	if step, ok := turn.Current(); ok {
		return c.word(i18n.AtTool, i18n.Quote(request.Text), i18n.Quote(step.Name))
	}
	return i18n.Quote(request.Text)
}

func pressStop(c *Call, p chat.Press, id string) (toast string, err error) {
	var conversation int64
	var turnID transcript.ID
	if _, err := fmt.Sscanf(id, "%d:%d", &conversation, &turnID); err != nil {
		return "", errNoSuchButton
	}
	if c.Conversation, err = c.Tx.LockConversation(conversation); err != nil {
		return "", err
	}
	if key := c.Conversation.Key; key.Bot != c.Bot.Name || key.Chat != p.Chat {
		return "", errNoSuchButton
	}
	if c.Language = c.Bot.Language(c.Conversation.Language); c.Conversation.Turn != turnID || turnID == 0 || c.Conversation.Stopping {
		return c.word(i18n.NothingRunning), nil
	}
	turn, err := c.openTurn()
	if err != nil {
		return "", err
	}
	if !c.mayStop(turn) {
		return c.word(i18n.NotYourTurn), nil
	}
	return c.word(i18n.StopToast), StopTurn(c.Tx, c.Bot, c.Conversation)
}

// StopTurn stops the open turn of a locked conversation, and says so where the turn's reply would have gone.
// The caller has checked the right to do so.
func StopTurn(tx *store.Tx, bot *bots.Bot, conversation store.Conversation) error {
	taken, err := tx.Items(conversation.ID, store.Taken)
	if err != nil {
		return err
	}
	c := NewCall(tx, bot, conversation, taken[len(taken)-1])
	turn, err := c.openTurn()
	if err != nil {
		return err
	}
	if err := tx.Stop(conversation.ID); err != nil {
		return err
	}
	return c.say(i18n.Stopped, c.describe(turn))
}
