package feishu

import (
	"slices"
	"sync"
)

// maxEventTypes limits the list of types. Feishu has fewer than this.
const maxEventTypes = 512

// eventTypes lists the types of event that a session acknowledges, whether or not the adapter uses them. The
// SDK's dispatcher has no catch-all, and takes no new handler while it is in use. So an event of a new type is
// refused once, and the session is replaced by one that accepts the redelivery.
type eventTypes struct {
	added chan struct{} // signals that the current session lacks a type

	mu    sync.Mutex
	known []string
}

// newEventTypes starts with the types that a chat app is likely to be subscribed to.
func newEventTypes() *eventTypes {
	return &eventTypes{added: make(chan struct{}, 1), known: append(Events(),
		"", // lets an event without a type through, so that it is counted as malformed
		"im.message.message_read_v1", "im.chat.disbanded_v1", "im.chat.updated_v1",
		"im.chat.member.bot.deleted_v1",
		"im.chat.member.user.added_v1", "im.chat.member.user.deleted_v1", "im.chat.member.user.withdrawn_v1",
		"url.preview.get",
		"contact.user.created_v3", "contact.user.updated_v3", "contact.user.deleted_v3", "contact.scope.updated_v3",
		"contact.department.created_v3", "contact.department.updated_v3", "contact.department.deleted_v3",
		"app_ticket", "p2p_chat_create", "message", "message_read", "add_bot", "remove_bot", // schema 1.0
	)}
}

// list returns the types for a new session. It clears the signal, since that session will have every type added so far.
func (t *eventTypes) list() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.added:
	default:
	}
	return slices.Clone(t.known)
}

func (t *eventTypes) add(eventType string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.known) >= maxEventTypes || slices.Contains(t.known, eventType) {
		return
	}
	t.known = append(t.known, eventType)
	select {
	case t.added <- struct{}{}:
	default:
	}
}
