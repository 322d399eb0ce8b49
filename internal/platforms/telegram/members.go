package telegram

import (
	"context"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
)

// chatMember holds what every kind of the Bot API's ChatMember has in common.
type chatMember struct {
	Status models.ChatMemberType `json:"status"`
	User   models.User           `json:"user"`
	// IsMember is given only for a restricted person.
	IsMember bool `json:"is_member"`
}

func (m chatMember) isInChat() bool {
	switch m.Status {
	case models.ChatMemberTypeOwner, models.ChatMemberTypeAdministrator, models.ChatMemberTypeMember:
		return true
	}
	return m.IsMember
}

// FindMembers implements [chat.MemberFinder].
func (a *Adapter) FindMembers(ctx context.Context, in chat.ChatID, ids ...chat.UserID) (members []chat.Person, err error) {
	at, err := locationOf(chat.Address{Chat: in})
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		user, err := strconv.ParseInt(string(id), 10, 64)
		if err != nil || formatID[chat.UserID](user) != id {
			continue
		}
		var member chatMember
		err = a.client.call(ctx, jsonRequest(getChatMember, bot.GetChatMemberParams{ChatID: at.chat, UserID: user}, &member))
		switch {
		case err != nil && asCallError(err).textContains("user not found", "member not found", "participant_id_invalid", "invalid user_id"):
		case err != nil:
			return members, err
		case member.isInChat():
			members = append(members, personOf(&member.User))
		}
	}
	return members, nil
}

// withMentions returns s with each marked mention as a link to the person, which Telegram shows as a mention.
func (s styledText) withMentions(people []chat.UserID) (out styledText) {
	if len(people) == 0 {
		return s
	}
	for _, r := range s {
		for _, segment := range chat.SplitMentions(r.text, people) {
			st := r.style
			if segment.Mention != "" {
				st.link = "tg://user?id=" + string(segment.Mention)
			}
			out.add(segment.Text, st)
		}
	}
	return out
}
