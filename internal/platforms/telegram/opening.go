package telegram

import (
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
)

// openingIn reports whether a message is that of the Start button, or says that the bot has been added to a group.
func openingIn(in *models.Message, me models.User) (_ chat.Opening, found bool) {
	direct := in.Chat.Type == models.ChatTypePrivate
	first, _, _ := strings.Cut(in.Text, " ") // a deep link adds a parameter
	started := direct && first == "/start"
	added := in.GroupChatCreated || slices.ContainsFunc(in.NewChatMembers, func(u models.User) bool { return u.ID == me.ID })
	return chat.Opening{
		ID: string(messageID(in.Chat.ID, in.ID)), Chat: formatID[chat.ChatID](in.Chat.ID), Direct: direct, Person: senderOf(in).ID,
	}, started || added
}
