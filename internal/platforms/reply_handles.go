package platforms

import (
	"time"

	"gatewayd/internal/chat"
)

// ReplyHandles remembers the reply handles of recent messages. A reply handle is a token that comes
// with a message, and lets the bot answer that message for a while.
//
// A handle is only a hint. It is kept in memory, because it is a secret or belongs to one socket, so a reply
// that is sent later, after a restart or by another replica finds none. That reply must go by its [chat.Address].
type ReplyHandles struct {
	handles *Cache[chat.MessageID, replyHandle]
}

type replyHandle struct {
	token   string
	chat    chat.ChatID
	expires time.Time
}

// maxHandleAge is the longest that any platform accepts a reply handle.
const maxHandleAge = 24 * time.Hour

// NewReplyHandles returns an empty set of handles. It is safe for concurrent use.
func NewReplyHandles() *ReplyHandles {
	return &ReplyHandles{handles: NewCache[chat.MessageID, replyHandle](maxHandleAge)}
}

// Remember keeps a message's handle until it expires. Call it before [chat.Sink.Accept], since the reply may leave at once.
func (h *ReplyHandles) Remember(m chat.Message, token string, expires time.Time) {
	h.handles.Put(m.ID, replyHandle{token: token, chat: m.Chat, expires: expires})
}

// Find returns the handle of the message that an address replies to, or "" if there is none.
// A handle is never given for another chat than its message's.
func (h *ReplyHandles) Find(to chat.Address) string {
	handle, _ := h.handles.Get(to.ReplyTo)
	if handle.chat != to.Chat || !time.Now().Before(handle.expires) {
		return ""
	}
	return handle.token
}

// Forget drops the handle of an address, once the platform has refused it.
func (h *ReplyHandles) Forget(to chat.Address) { h.handles.Put(to.ReplyTo, replyHandle{}) }
