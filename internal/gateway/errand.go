package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// PostRequest is a text for a bot to say as it is, or a prompt for its agent to answer.
type PostRequest struct {
	Bot          chat.BotID
	To           chat.Address
	Text, Prompt string
}

// Receipt says how an errand stands. A text has no Item.
type Receipt struct {
	Item      store.InboxItem
	Duplicate bool
}

// Post stores an errand, once for each key. With another errand, the key gives [store.ErrKeyReused].
func (g *Gateway) Post(ctx context.Context, key string, e PostRequest) (r Receipt, err error) {
	m := (*g.roster.Load())[e.Bot]
	switch {
	case m.Bot == nil || m.retiring:
		return r, fmt.Errorf("%w: %s", ErrNoSuchBot, e.Bot)
	case g.stopping.Load():
		return r, executor.ErrShuttingDown
	}
	request, _ := json.Marshal(e) // it holds only strings
	last, err := g.lastHeard(ctx, e)
	if err != nil {
		return r, err
	}
	e.To.Direct = e.To.Direct || last.Message.Direct // a chat that was never heard from is taken for a group
	var reply store.Outgoing
	if e.Text != "" {
		reply = m.Outbox.Pack(last.Conversation, chat.Reply{To: e.To, Language: m.Language(i18n.Detect(e.Text)), Text: e.Text})
	}
	var id string
	err = g.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		var first bool
		if id, first, err = tx.Once(key, request); err != nil || !first {
			r.Duplicate = true
			return err
		}
		return errors.Join(tx.Enqueue(reply), tx.Audit(store.Audit{
			Bot: e.Bot, Person: chat.Operator, Action: "message.posted", Subject: string(e.To.Chat) + string(e.To.User),
		}))
	})
	if err != nil || e.Prompt == "" {
		return r, err
	}
	// A repeat does this too, in case the first attempt got no further. The inbox knows it by its id.
	message := e.message(chat.MessageID("api/"+id), g.options.Store.Now())
	if err := m.sink.AcceptPrompt(ctx, message); err != nil {
		return r, err
	}
	r.Item, err = g.options.Store.Read(ctx).Item(e.Bot, message.ID)
	return r, err
}

// lastHeard returns the latest message of an errand's chat, or of its person's direct chat, if one is
// known. A text is filed under that message's conversation, so that it is erased with it.
func (g *Gateway) lastHeard(ctx context.Context, e PostRequest) (store.InboxItem, error) {
	q := g.options.Store.Read(ctx)
	var known []store.InboxItem
	var err error
	if e.To.Chat != "" {
		known, err = q.ItemsIn(e.Bot, e.To.Chat, time.Time{}, q.Now().Add(time.Hour), 1)
	} else {
		known, err = q.LastMessagesOf(e.Bot, e.To.User)
	}
	for _, item := range slices.Backward(known) {
		if e.To.Chat != "" || item.Message.Direct {
			return item, err
		}
	}
	return store.InboxItem{}, err
}

// message returns the prompt as a message from the operator.
func (e PostRequest) message(id chat.MessageID, now time.Time) chat.Message {
	m := chat.Message{
		ID: id, Chat: e.To.Chat, Thread: e.To.Thread, Direct: e.To.Direct, Anchor: e.To.ReplyTo, Mentioned: true,
		Sender: operator, Created: now, Text: strings.TrimSpace(e.Prompt),
	}
	if m.Anchor == "" {
		m.Anchor = chat.NoAnchor
	}
	return m
}
