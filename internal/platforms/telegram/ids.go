package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
)

func formatID[ID ~string](n int64) ID { return ID(strconv.FormatInt(n, 10)) }

// messageID joins a chat's id and a message's number, because Telegram numbers each chat's messages from one.
func messageID(in int64, number int) chat.MessageID {
	return chat.MessageID(fmt.Sprintf("%d:%d", in, number))
}

// location is an address in Telegram's ids.
type location struct {
	chat    int64 // negative for a group
	thread  int
	replyTo int
}

// locationOf converts an address. As is usual on Telegram, a reply quotes the person's message only in a group.
func locationOf(to chat.Address) (l location, err error) {
	// A direct chat has the same id as its person.
	l.chat, err = strconv.ParseInt(cmp.Or(string(to.Chat), string(to.User)), 10, 64)
	if err != nil {
		return l, fmt.Errorf("not a Telegram chat: %w", err)
	}
	l.thread, err = strconv.Atoi(cmp.Or(string(to.Thread), "0"))
	if err != nil {
		return l, fmt.Errorf("not a Telegram topic: %w", err)
	}
	if !to.Direct {
		l.replyTo = l.numberOf(to.ReplyTo)
	}
	return l, nil
}

// numberOf returns a message's number in this chat, or 0 if the message is from another chat.
func (l location) numberOf(id chat.MessageID) int {
	in, number, _ := strings.Cut(string(id), ":")
	if n, err := strconv.Atoi(number); err == nil && in == formatID[string](l.chat) {
		return n
	}
	return 0
}

// replyParameters returns the quote to send, if any. The send succeeds even if the quoted message was deleted.
func (l location) replyParameters() *models.ReplyParameters {
	if l.replyTo == 0 {
		return nil
	}
	return &models.ReplyParameters{MessageID: l.replyTo, AllowSendingWithoutReply: true}
}
