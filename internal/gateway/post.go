package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/mentions"
	"gatewayd/internal/store"
)

// PostRequest is an operator's request to post in a chat. It has either a Text or a Prompt.
type PostRequest struct {
	// From is who asks. If it is zero, that is the token's holder.
	From chat.Person
	Bot  chat.BotID
	To   chat.Address
	// Text is sent as it is.
	Text string
	// Mentions are the members of the group whom Text notifies.
	Mentions []chat.UserID
	// Prompt is given to the agent, whose answer is sent.
	Prompt string
}

// Receipt says how a [PostRequest] stands.
type Receipt struct {
	// Item is the prompt's inbox item. It is zero for a text.
	Item store.InboxItem
	// Duplicate marks a repeat of an earlier request.
	Duplicate bool
	// NotMentioned lists those of the request's Mentions who were not found in the group.
	NotMentioned []chat.UserID
}

// Post stores a request, once for each of an operator's idempotency keys. A key that came
// before with another request gives [store.ErrKeyReused].
func (g *Gateway) Post(ctx context.Context, key string, req PostRequest) (Receipt, error) {
	b := g.runningBots()[req.Bot]
	if b.Bot == nil || b.removed {
		return Receipt{}, fmt.Errorf("%w: %s", ErrNoSuchBot, req.Bot)
	}
	if g.stopping.Load() {
		return Receipt{}, executor.ErrShuttingDown
	}
	span := g.options.Tracer.StartPost(ctx, string(req.Bot))
	defer span.End()
	ctx = span.Within(ctx)

	req.From = operatorOf(req.From)
	if req.From.ID != chat.Operator { // the keys of the token's holder are stored without an id
		key = string(req.From.ID) + "\n" + key
	}
	fingerprint := req.fingerprint()
	latest, err := g.latestItemAt(ctx, req.Bot, req.To)
	if err != nil {
		return Receipt{}, err
	}
	if latest.Message.Direct { // a chat in which nobody has written is taken for a group
		req.To.Direct = true
	}
	var reply store.OutboxReply
	var mentioned []chat.UserID
	if req.Text != "" {
		r := chat.Reply{To: req.To, Language: b.Language(i18n.Detect(req.Text))}
		r.Text, r.Mentions = mentions.Mark(req.Text, mentions.Members(ctx, b.Bot, req.To, req.Mentions))
		mentioned = r.Mentions
		// The text is filed under the chat's latest conversation, so that it is erased with that conversation.
		reply = b.Outbox.Pack(latest.Conversation, r)
	}

	var requestID string
	var first bool
	err = g.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		requestID, first, err = tx.RecordRequest(key, fingerprint)
		if err != nil || !first {
			return err
		}
		if err := tx.Enqueue(reply); err != nil {
			return err
		}
		subject := string(req.To.Chat) + string(req.To.User)
		return tx.Audit(store.AuditRecord{Bot: req.Bot, Person: req.From.ID, Action: "message.posted", Subject: subject})
	})
	if err != nil {
		return Receipt{}, err
	}
	if req.Prompt == "" {
		missing := slices.DeleteFunc(slices.Clone(req.Mentions), func(id chat.UserID) bool { return slices.Contains(mentioned, id) })
		return Receipt{Duplicate: !first, NotMentioned: missing}, nil
	}

	// A repeat submits the prompt again, in case the first attempt stopped before this
	// point. The message has the same id each time, so the inbox takes it only once.
	m := req.promptMessage(requestID, g.options.Store.Now())
	if err := b.sink.AcceptPrompt(ctx, m); err != nil {
		return Receipt{}, err
	}
	item, err := g.options.Store.Read(ctx).Item(req.Bot, m.ID)
	return Receipt{Item: item, Duplicate: !first}, err
}

// fingerprint returns the bytes by which a repeat of the request is recognised. Their digest is
// stored with the idempotency key, so their form is a storage format. It is spelled out here
// so that renaming or reordering the fields of a struct cannot change it.
func (req PostRequest) fingerprint() []byte {
	var to []string
	for _, field := range []struct{ name, value string }{
		{"chat", string(req.To.Chat)},
		{"user", string(req.To.User)},
		{"thread", string(req.To.Thread)},
		{"reply_to", string(req.To.ReplyTo)},
	} {
		if field.value != "" {
			to = append(to, jsonString(field.name)+":"+jsonString(field.value))
		}
	}
	if req.To.Direct {
		to = append(to, `"direct":true`)
	}
	fingerprint := fmt.Appendf(nil, `{"Bot":%s,"To":{%s},"Text":%s,"Prompt":%s}`,
		jsonString(string(req.Bot)), strings.Join(to, ","), jsonString(req.Text), jsonString(req.Prompt))
	for _, person := range req.Mentions {
		fingerprint = append(fingerprint, jsonString(string(person))...)
	}
	return fingerprint
}

func jsonString(s string) string {
	encoded, _ := json.Marshal(s) // a string always encodes
	return string(encoded)
}

// latestItemAt returns the latest inbox item of a chat, or of a person's direct chat. The item is zero if there is none.
func (g *Gateway) latestItemAt(ctx context.Context, bot chat.BotID, to chat.Address) (store.InboxItem, error) {
	q := g.options.Store.Read(ctx)
	if to.Chat != "" {
		// The period reaches into the future, because a platform's clock may be ahead of the store's.
		items, err := q.ItemsIn(bot, to.Chat, time.Time{}, q.Now().Add(time.Hour), 1)
		if err != nil || len(items) == 0 {
			return store.InboxItem{}, err
		}
		return items[0], nil
	}
	items, err := q.LastMessagesOf(bot, to.User)
	if err != nil {
		return store.InboxItem{}, err
	}
	for _, item := range slices.Backward(items) {
		if item.Message.Direct {
			return item, nil
		}
	}
	return store.InboxItem{}, nil
}

// promptMessage returns the request's prompt as a message from its operator.
func (req PostRequest) promptMessage(requestID string, now time.Time) chat.Message {
	return chat.Message{
		ID:        chat.MessageID("api/" + requestID),
		Chat:      req.To.Chat,
		Thread:    req.To.Thread,
		Direct:    req.To.Direct,
		Sender:    req.From,
		Created:   now,
		Text:      strings.TrimSpace(req.Prompt),
		Mentioned: true,
		Anchor:    cmp.Or(req.To.ReplyTo, chat.NoAnchor),
	}
}
