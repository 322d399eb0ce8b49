package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// partExtras is what a part holds besides its text and file. It is stored in [chat.Part.Platform].
type partExtras struct {
	Card *chat.Card        `json:"card,omitempty"`
	Ends chat.PreviewState `json:"ends,omitempty"`
}

func messageID(post int64) chat.MessageID { return chat.MessageID(strconv.FormatInt(post, 10)) }

// Split implements [chat.Adapter]. A text of any length is one part.
func (a *Adapter) Split(r chat.Reply) (parts []chat.Part) {
	add := func(p chat.Part, extras partExtras) {
		p.Key = fmt.Sprintf("%s/%d", r.Key, len(parts))
		p.To = r.To
		p.Platform = platforms.MustJSON(extras)
		parts = append(parts, p)
	}
	if r.Text != "" || r.Preview != "" {
		add(chat.Part{Text: r.Text}, partExtras{Ends: r.Preview})
	}
	if r.File != nil {
		add(chat.Part{File: r.File}, partExtras{})
	}
	if r.Card != nil {
		add(chat.Part{Replaces: r.Replaces}, partExtras{Card: r.Card})
	}
	return parts
}

// Send implements [chat.Adapter].
func (a *Adapter) Send(ctx context.Context, p chat.Part) (chat.MessageID, error) {
	var extras partExtras
	err := json.Unmarshal(p.Platform, &extras)
	if err == nil && p.To.Chat == "" {
		err = errors.New("the web chat reaches a chat, never a person")
	}
	if err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	message, err := a.show(ctx, p, extras)
	if err != nil { // the store keeps each key only once, so a retry is always safe
		return "", &chat.SendError{Reason: chat.Unavailable, Err: err}
	}
	return message, nil
}

func (a *Adapter) show(ctx context.Context, p chat.Part, extras partExtras) (chat.MessageID, error) {
	if p.Text == "" && p.File == nil && extras.Card == nil {
		return "", a.options.Store.EndDraft(ctx, p.To.Chat, extras.Ends)
	}
	post := chat.Post{Key: p.Key, Text: p.Text, Card: extras.Card}
	var blob string
	if p.File != nil {
		blob = p.File.Blob
		post.FileName = p.File.Name
		post.FileSize = int(p.File.Content.Size())
	}
	post.Replaces, _ = strconv.ParseInt(string(p.Edits), 10, 64) // zero if it edits nothing
	post, err := a.options.Store.Add(ctx, p.To.Chat, post, blob, extras.Ends)
	if post.Replaces != 0 {
		return p.Edits, err
	}
	return messageID(post.ID), err
}
