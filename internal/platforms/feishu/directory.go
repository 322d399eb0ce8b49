package feishu

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	directoryTTL = time.Hour
	// topicTimeout is how much of an event's deadline may be spent finding its topic.
	topicTimeout = 700 * time.Millisecond
)

// directory looks up and caches the names of people, chats and departments. It caches a lasting refusal too, as an empty name.
type directory struct {
	client      *client
	names       *nameCache
	chats       *platforms.Cache[chat.ChatID, chatInfo]
	topics      *platforms.Cache[chat.MessageID, chat.ThreadID] // by the topic's first message
	departments *platforms.Cache[string, string]                // their names, by id
	// departmentLookups bounds the calls of [Adapter.DepartmentNames] that are in progress.
	departmentLookups *semaphore.Weighted
	// chatLookups has a channel for each chat that is being looked up, which is closed afterwards.
	chatLookups sync.Map
}

type chatInfo struct {
	Name        string `json:"name"`
	Mode        string `json:"chat_mode"`
	MessageType string `json:"group_message_type"`
}

func (c chatInfo) hasOnlyTopics() bool { return c.Mode == "topic" || c.MessageType == "thread" }

func newDirectory(c *client) *directory {
	return &directory{
		client: c,
		names:  newNameCache(c),
		chats:  platforms.NewCache[chat.ChatID, chatInfo](directoryTTL),
		topics: platforms.NewCache[chat.MessageID, chat.ThreadID](24 * time.Hour),

		departments:       platforms.NewCache[string, string](directoryTTL),
		departmentLookups: semaphore.NewWeighted(maxDepartmentLookups),
	}
}

// chat returns a chat's details, which are empty if Feishu refuses them. It returns an error only if trying again may help.
func (d *directory) chat(ctx context.Context, id chat.ChatID) (chatInfo, error) {
	if _, isDocument := documentOf(id); isDocument {
		return chatInfo{}, nil
	}
	unlock, err := d.lockChat(ctx, id)
	if err != nil {
		return chatInfo{}, err
	}
	defer unlock()
	info, found := d.chats.Get(id)
	if found {
		return info, nil
	}
	if err := d.client.Pace(ctx, api.OpChatInfo, ""); err != nil {
		return info, err
	}
	err = d.client.Get(ctx, api.OpChatInfo, "/open-apis/im/v1/chats/:id", string(id), nil, &info)
	if api.IfTemporary(api.OpChatInfo, err) != nil {
		return info, err
	}
	d.chats.Put(id, info)
	return info, nil
}

// ChatName implements [chat.ChatNamer].
func (a *Adapter) ChatName(ctx context.Context, id chat.ChatID) (string, error) {
	info, err := a.directory.chat(ctx, id)
	return info.Name, err
}

// lockChat waits until nobody else is looking a chat up, so that a crowd in one chat costs one call.
func (d *directory) lockChat(ctx context.Context, id chat.ChatID) (unlock func(), err error) {
	own := make(chan struct{})
	for {
		other, busy := d.chatLookups.LoadOrStore(id, own)
		if !busy {
			return func() {
				d.chatLookups.Delete(id)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// fillThreadID sets the thread id of a reply in a topic group. Feishu may leave the id out,
// which makes the reply look like a quote. If the id cannot be found in time the message
// stays a quote, and its answer still appears in the topic.
func (d *directory) fillThreadID(ctx context.Context, m *eventMessageBody) {
	root := cmp.Or(m.Root, m.ID)
	if m.Thread != "" {
		d.topics.Put(root, m.Thread)
	}
	if m.Thread != "" || m.Root == "" || m.direct() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, topicTimeout)
	defer cancel()
	info, err := d.chat(ctx, m.Chat)
	if err != nil || !info.hasOnlyTopics() {
		return
	}
	if thread, found := d.topics.Get(root); found {
		m.Thread = thread
		return
	}
	first, _, err := d.client.getMessage(ctx, root)
	if err == nil && first.Thread != "" {
		m.Thread = first.Thread
		d.topics.Put(root, m.Thread)
	}
}
