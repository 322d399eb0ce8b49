package telegram

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Bot is an account made with BotFather.
type Bot struct {
	ID       int64
	Username string
	Token    string

	server    *Server
	revoked   bool
	privacy   bool
	webhook   string
	allowed   []string // the kinds of update to queue; if empty, all but reactions
	queue     []update
	lastID    int
	confirmed int
	poll      *poll
	toasts    map[string]*string // by callback query; nil until answered
	writes    []write
}

// update is an event that is not yet confirmed.
type update struct {
	id   int
	body object
}

// poll is a getUpdates call in progress.
type poll struct{ ended *apiError }

// NewBot creates a bot whose privacy mode is off, so it receives every message in its groups.
func (s *Server) NewBot(username string) *Bot {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := &Bot{ID: 7_000_000_000 + s.nextID(), Username: username, server: s, lastID: 500_000, toasts: map[string]*string{}}
	b.Token = fmt.Sprintf("%d:AA%s", b.ID, rand.Text())
	s.bots = append(s.bots, b)
	return b
}

// UserID is the id of the person with this name, which is also their username.
func UserID(name string) int64 { return 1 + int64(crc32.ChecksumIEEE([]byte(name))) }

func person(name string) object {
	return object{"id": UserID(name), "is_bot": false, "first_name": name, "username": name}
}

func (b *Bot) user() object {
	return object{"id": b.ID, "is_bot": true, "first_name": b.Username, "username": b.Username}
}

func (b *Bot) change(fn func()) {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	fn()
	b.server.notify()
}

// SetPrivacy turns privacy mode on or off. With it on, the bot receives in a group
// only commands that name it and replies to it, and no mentions.
func (b *Bot) SetPrivacy(on bool) { b.change(func() { b.privacy = on }) }

// SetRevoked makes the token invalid, or valid again.
func (b *Bot) SetRevoked(revoked bool) {
	b.change(func() {
		b.revoked = revoked
		if revoked {
			b.endPoll(&apiError{Code: http.StatusUnauthorized, Description: "Unauthorized"})
		}
	})
}

// SetWebhook sets a webhook, which forbids polling, or removes it if url is empty. The emulator never calls the URL.
func (b *Bot) SetWebhook(url string) {
	b.change(func() {
		b.webhook = url
		if url != "" {
			b.endPoll(conflict("terminated by setWebhook request"))
		}
	})
}

// DropPoll ends the long poll that is waiting, if any, with HTTP 502.
func (b *Bot) DropPoll() { b.change(func() { b.endPoll(errBadGateway()) }) }

// Confirmed is the id of the last update that an offset has confirmed, or 0.
func (b *Bot) Confirmed() int {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	return b.confirmed
}

// Pending counts the updates that are not yet confirmed.
func (b *Bot) Pending() int {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	return len(b.queue)
}

// WaitConfirmed waits until every update is confirmed, and reports whether that happened in time.
func (b *Bot) WaitConfirmed(timeout time.Duration) bool {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	return b.server.await(timeout, nil, func() bool { return len(b.queue) == 0 })
}

// WaitPolling waits until a long poll is open, and reports whether that happened in time.
func (b *Bot) WaitPolling(timeout time.Duration) bool {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	return b.server.await(timeout, nil, func() bool { return b.poll != nil })
}

// Push queues an update that the emulator cannot make itself. It encodes body as JSON.
func (b *Bot) Push(kind string, body any) { b.change(func() { b.publish(kind, body) }) }

func (b *Bot) publish(kind string, body any) {
	allowedByDefault := len(b.allowed) == 0 && kind != "message_reaction"
	if allowedByDefault || slices.Contains(b.allowed, kind) {
		b.lastID++
		b.queue = append(b.queue, update{b.lastID, object{"update_id": b.lastID, kind: body}})
		b.server.notify()
	}
}

func conflict(why string) *apiError {
	return &apiError{Code: http.StatusConflict, Description: "Conflict: " + why}
}

func (b *Bot) endPoll(why *apiError) {
	if b.poll != nil {
		b.poll.ended = why
		b.poll = nil
	}
}

func (b *Bot) getUpdates(c *call) (any, *apiError) {
	if b.webhook != "" {
		return nil, conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	if apiErr := c.decode("allowed_updates", &b.allowed); apiErr != nil {
		return nil, apiErr
	}
	b.endPoll(conflict("terminated by other getUpdates request; make sure that only one bot instance is running"))
	for c.fault != Redeliver && len(b.queue) > 0 && b.queue[0].id < c.number("offset") {
		b.confirmed = b.queue[0].id
		b.queue = b.queue[1:]
	}
	p := &poll{}
	b.poll = p
	b.server.notify()
	timeout := time.Duration(c.number("timeout")) * time.Second
	if timeout > 0 {
		b.server.await(timeout, c.Context().Done(), func() bool { return p.ended != nil || len(b.queue) > 0 })
	}
	if p.ended != nil && c.Context().Err() == nil {
		return nil, p.ended
	}
	if b.poll == p {
		b.poll = nil
	}
	updates := []object{}
	for _, u := range b.queue[:min(len(b.queue), max(cmp.Or(c.number("limit"), 100), 1), 100)] {
		updates = append(updates, u.body)
	}
	return updates, nil
}

func (b *Bot) getMe(*call) (any, *apiError) {
	me := object{"can_join_groups": true, "can_read_all_group_messages": !b.privacy}
	maps.Copy(me, b.user())
	return me, nil
}

func (b *Bot) getWebhookInfo(*call) (any, *apiError) {
	return object{"url": b.webhook, "has_custom_certificate": false, "pending_update_count": len(b.queue)}, nil
}

func (b *Bot) answerCallbackQuery(c *call) (any, *apiError) {
	id, text := c.params["callback_query_id"], c.params["text"]
	if toast, open := b.toasts[id]; !open || toast != nil {
		return nil, badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if utf16Len(text) > 200 {
		return nil, badRequest("MESSAGE_TOO_LONG")
	}
	b.toasts[id] = &text
	return true, nil
}
