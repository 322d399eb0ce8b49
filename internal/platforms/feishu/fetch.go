package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

// maxHistoryPages limits one reading of a chat's history. A page has fifty messages.
const maxHistoryPages = 20

const messagesPath = "/open-apis/im/v1/messages"

// apiMessage is a message as the API returns it. An event gives the same message in another shape.
type apiMessage struct {
	commonFields
	Upper   chat.MessageID `json:"upper_message_id"` // the merged forward that holds this message
	Type    string         `json:"msg_type"`
	Deleted bool           `json:"deleted"`
	Sender  struct {
		ID    string `json:"id"`
		BotID string `json:"open_bot_id"`
		Type  string `json:"sender_type"`
		Name  string `json:"sender_name"`
	} `json:"sender"`
	Body struct {
		Content string `json:"content"`
	} `json:"body"`
	Mentions []struct {
		Key  string `json:"key"`
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"mentions"`
}

// asEvent converts m into the event that would have delivered it. Where the API
// names this bot by its app id, the event has its open_id.
func (a *Adapter) asEvent(m apiMessage, direct bool) *messageEvent {
	e := m.asEvent(func(id string) string {
		if id == a.config.AppID {
			return cmp.Or(a.identity.get(), id)
		}
		return id
	})
	if direct {
		e.Message.ChatType = directChat
	}
	return e
}

// getMessage returns a message and all the messages that it forwards. A card comes as it was written, not as a summary.
func (c *client) getMessage(ctx context.Context, id chat.MessageID) (m apiMessage, forwarded []apiMessage, err error) {
	var data struct {
		Items []apiMessage `json:"items"`
	}
	query := larkcore.QueryParams{"card_msg_content_type": {"user_card_content"}, "with_sender_name": {"true"}}
	err = c.Get(ctx, api.OpFetch, messagesPath+"/:id", string(id), query, &data)
	if api.HasCode(err, api.CodeInternalError) { // Feishu often fails to give a forward with its original cards
		delete(query, "card_msg_content_type")
		err = c.Get(ctx, api.OpFetch, messagesPath+"/:id", string(id), query, &data)
	}
	if err != nil {
		return m, nil, err
	}
	i := slices.IndexFunc(data.Items, func(m apiMessage) bool { return m.ID == id })
	if i < 0 {
		return m, nil, fmt.Errorf("the answer lacks message %s", id)
	}
	m = data.Items[i]
	return m, slices.Delete(data.Items, i, i+1), nil
}

// Fetch reads a message. It returns an error if the message is not in the given chat.
// Feishu's answer does not say whether that chat is direct, so Direct is never set.
func (a *Adapter) Fetch(ctx context.Context, in chat.ChatID, id chat.MessageID) (chat.Message, error) {
	fetched, forwarded, err := a.client.getMessage(ctx, id)
	switch {
	case err != nil:
		return chat.Message{}, err
	case fetched.Chat != in:
		return chat.Message{}, fmt.Errorf("message %s is in another chat", id)
	case fetched.Deleted:
		return chat.Message{}, fmt.Errorf("message %s was recalled", id)
	}
	m, err := a.asEvent(fetched, false).translate(a.identity.get())
	if err != nil {
		return chat.Message{}, err
	}
	m.Sender.Name = fetched.Sender.Name
	switch fetched.Type {
	case typeForward:
		m = withContent(m, a.readForward(ctx, id, forwarded))
	case typeCard, typeUnsupported:
		m.Platform = nil
	}
	return m, nil
}

// Expand reads content that is held by reference and, in a group, adds the sender's and the chat's names.
func (a *Adapter) Expand(ctx context.Context, m chat.Message) (chat.Message, error) {
	if document, ok := documentOf(m.Chat); ok {
		return a.expandComment(ctx, m, document)
	}
	var contentErr, senderErr, chatErr error
	if len(m.Platform) > 0 {
		var content chat.Message
		content, contentErr = a.readReference(ctx, m)
		if contentErr == nil {
			m = withContent(m, content)
		}
	}
	if !m.Direct && !m.Sender.IsBot && m.Sender.Name == "" {
		m.Sender.Name, senderErr = a.NameOf(ctx, m.Sender.ID)
	}
	if !m.Direct && m.ChatName == "" {
		var info chatInfo
		info, chatErr = a.directory.chat(ctx, m.Chat)
		m.ChatName = info.Name
	}
	return m, errors.Join(contentErr, senderErr, chatErr)
}

// withContent returns m with the content that its reference stood for.
func withContent(m, content chat.Message) chat.Message {
	m.Text = content.Text
	m.Attachments = content.Attachments
	m.Authors = content.Authors
	m.Platform = nil
	return m
}

// readReference returns the full content of a message whose content is a [reference].
func (a *Adapter) readReference(ctx context.Context, m chat.Message) (chat.Message, error) {
	var ref reference
	if err := json.Unmarshal(m.Platform, &ref); err != nil {
		return chat.Message{}, fmt.Errorf("decode a stored message: %w", err)
	}
	switch ref.Type {
	case typeShareChat:
		info, err := a.directory.chat(ctx, chat.ChatID(ref.ID))
		return chat.Message{Text: describeShared(ref, info.Name)}, err
	case typeShareUser:
		name, err := a.NameOf(ctx, chat.UserID(ref.ID))
		return chat.Message{Text: describeShared(ref, name)}, err
	}
	fetched, forwarded, err := a.client.getMessage(ctx, m.ID)
	if err != nil {
		return chat.Message{}, err
	}
	if fetched.Type == typeForward {
		return a.readForward(ctx, m.ID, forwarded), nil
	}
	original, err := a.asEvent(fetched, m.Direct).translate(a.identity.get())
	switch {
	case err != nil || original.Unreadable != "":
		return chat.Message{}, cmp.Or(err, errUnreadable)
	case ref.Type == typeCard:
		return chat.Message{Text: fullerCardText(m.Text, original.Text)}, nil
	}
	return original, nil
}

// History returns the messages that people have sent from since on. In an ordinary group it returns
// only the first message of each topic, unless the address names one topic.
func (a *Adapter) History(ctx context.Context, in chat.Address, since time.Time, limit int) ([]chat.Message, error) {
	if _, isDocument := documentOf(in.Chat); isDocument || limit <= 0 {
		return nil, nil
	}
	op := api.OpHistory
	self := a.identity.get()
	if !in.Direct {
		op = api.OpGroupHistory
		self = a.identity.await(identityTimeout)
		if self == "" {
			return nil, errUnknownID
		}
	}
	var found []chat.Message
	collect := func(fetched apiMessage) bool {
		if timeOrNow(fetched.Created).Before(since.Truncate(time.Millisecond)) {
			return false
		}
		e := a.asEvent(fetched, in.Direct)
		if !fetched.Deleted && e.Sender.Type == "user" && fetched.Type != typeSystem {
			a.directory.fillThreadID(ctx, &e.Message)
			if m, err := e.translate(self); err == nil { // a malformed message is dropped, as its event would have been
				found = append(found, m)
			}
		}
		return len(found) < limit
	}
	err := api.EachItem(ctx, a.client.Client, op, messagesPath, historyQuery(in, since), maxHistoryPages, collect)
	if err != nil {
		return nil, err
	}
	slices.Reverse(found)
	return found, nil
}

// historyQuery asks for the newest messages first. Feishu cannot filter a topic's messages by time.
func historyQuery(in chat.Address, since time.Time) larkcore.QueryParams {
	query := larkcore.QueryParams{"sort_type": {"ByCreateTimeDesc"}, "container_id_type": {"thread"}, "container_id": {string(in.Thread)}}
	if in.Thread == "" {
		query.Set("container_id_type", "chat")
		query.Set("container_id", string(in.Chat))
		query.Set("start_time", strconv.FormatInt(max(since.Unix(), 0), 10))
	}
	return query
}

// Download streams an attachment to w. It writes at most limit bytes.
func (a *Adapter) Download(ctx context.Context, file chat.Attachment, w io.Writer, limit int64) error {
	// The message is checked too, so that a key in a person's own message cannot name a document.
	if document, ok := documentOf(chat.ChatID(file.Key)); ok && strings.HasPrefix(string(file.Message), commentIDPrefix) {
		return a.downloadDocument(ctx, document, w, limit)
	}
	return a.client.Download(ctx, file, w, limit)
}
