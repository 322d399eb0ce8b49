package commands

import (
	"errors"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var droppedUnsent = i18n.Phrase{
	English: "Stopped sending my answer. What you have not received yet is dropped.",
	Chinese: "已停止发送回答，尚未发出的部分不再发送。",
}

// repliesToDrop returns the unsent replies that this /stop drops: those that answer an
// earlier message of its sender or, if the sender is an admin, of anybody.
func (in *Invocation) repliesToDrop() ([]store.OutboxReply, error) {
	unsent, err := in.Bot.Outbox.Droppable(in.Tx, in.Conversation.ID, in.Item.Message.ReplyAddress())
	if err != nil {
		return nil, err
	}
	var replies []store.OutboxReply
	for _, reply := range unsent {
		request, err := in.Tx.Item(in.Bot.Name, reply.Parts[0].To.ReplyTo)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		allowed := request.Message.Sender.ID == in.sender() || in.Bot.IsAdmin(in.sender())
		if allowed && in.writtenAfter(request) {
			replies = append(replies, reply)
		}
	}
	return replies, nil
}

// dropUnsent drops what is unsent of the replies that this /stop refers to. It returns a sentence that says so, or "" if there are none.
func (in *Invocation) dropUnsent() (string, error) {
	replies, err := in.repliesToDrop()
	if err != nil || len(replies) == 0 {
		return "", err
	}
	for _, reply := range replies {
		if err := in.Tx.StopReply(reply); err != nil {
			return "", err
		}
	}
	return in.text(droppedUnsent), nil
}
