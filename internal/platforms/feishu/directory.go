package feishu

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	directoryTTL = time.Hour
	namesPerCall = 10
	// topicTimeout is how much of an event's deadline may be spent finding its topic.
	topicTimeout = 700 * time.Millisecond
)

// directory looks up and caches the names of people and chats. It caches a lasting refusal too, as an empty name.
type directory struct {
	client *client
	names  *platforms.Cache[chat.UserID, string]
	chats  *platforms.Cache[chat.ChatID, chatInfo]
	topics *platforms.Cache[chat.MessageID, chat.ThreadID] // by the topic's first message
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
		names:  platforms.NewCache[chat.UserID, string](directoryTTL),
		chats:  platforms.NewCache[chat.ChatID, chatInfo](directoryTTL),
		topics: platforms.NewCache[chat.MessageID, chat.ThreadID](24 * time.Hour),
	}
}

// chat returns a chat's details, which are empty if Feishu refuses them. It returns an error only if trying again may help.
func (d *directory) chat(ctx context.Context, id chat.ChatID) (chatInfo, error) {
	info, found := d.chats.Get(id)
	if found {
		return info, nil
	}
	err := d.client.Get(ctx, api.OpChatInfo, "/open-apis/im/v1/chats/:id", string(id), nil, &info)
	if api.IfTemporary(api.OpChatInfo, err) != nil {
		return info, err
	}
	d.chats.Put(id, info)
	return info, nil
}

// namesOf returns people's names, which are empty where Feishu refuses them. It returns an error only if trying again may help.
func (d *directory) namesOf(ctx context.Context, people ...chat.UserID) (map[chat.UserID]string, error) {
	names := map[chat.UserID]string{}
	var unknown []chat.UserID
	for _, id := range people {
		if _, listed := names[id]; !listed {
			name, found := d.names.Get(id)
			names[id] = name
			if !found {
				unknown = append(unknown, id)
			}
		}
	}
	for batch := range slices.Chunk(unknown, namesPerCall) {
		err := d.client.lookUpNames(ctx, batch, names)
		if api.IfTemporary(api.OpNames, err) != nil {
			return names, err
		}
		for _, id := range batch {
			d.names.Put(id, names[id])
		}
	}
	return names, nil
}

func (c *client) lookUpNames(ctx context.Context, people []chat.UserID, into map[chat.UserID]string) error {
	var result struct {
		Data struct {
			Users []struct {
				ID   chat.UserID `json:"user_id"`
				Name string      `json:"name"`
			} `json:"users"`
		} `json:"data"`
	}
	err := c.Call(ctx, api.OpNames, &larkcore.ApiReq{
		HttpMethod:  http.MethodPost,
		ApiPath:     "/open-apis/contact/v3/users/basic_batch",
		QueryParams: larkcore.QueryParams{"user_id_type": {"open_id"}},
		Body:        map[string][]chat.UserID{"user_ids": people},
	}, &result)
	for _, user := range result.Data.Users {
		into[user.ID] = user.Name
	}
	return err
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

// NameOf implements [chat.Namer].
func (a *Adapter) NameOf(ctx context.Context, person chat.UserID) (string, error) {
	names, err := a.directory.namesOf(ctx, person)
	return names[person], err
}
