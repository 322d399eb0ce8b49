package telegram

import (
	"strconv"
	"time"
)

// Join adds people to a group, without a service message.
func (c *Chat) Join(users ...string) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.joined = append(c.joined, users...)
}

// announcementID is the id of the service message about a new bot, which no other message of a test reaches.
const announcementID = 1_000_000

// AnnounceBot delivers the service message which says that the group's owner has added the bot.
func (c *Chat) AnnounceBot(b *Bot) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	b.publish("message", object{
		"message_id": announcementID, "date": time.Now().Unix(), "chat": c.toJSON(), "from": person(c.owner),
		"new_chat_members": []object{b.user()},
	})
}

func getChatMember(_ *Bot, chat *Chat, c *call) (any, *apiError) {
	id, _ := strconv.ParseInt(c.params["user_id"], 10, 64)
	if id == UserID(chat.owner) {
		return object{"status": "creator", "user": person(chat.owner), "is_anonymous": false}, nil
	}
	for _, name := range chat.joined {
		if id == UserID(name) {
			return object{"status": "member", "user": person(name)}, nil
		}
	}
	return object{"status": "left", "user": object{"id": id, "is_bot": false, "first_name": "Someone"}}, nil
}
