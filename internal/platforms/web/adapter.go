// Package web is the adapter of the console's chat.
//
// The chats live in the store. The adapter writes there, and each
// reader reads from there at its own pace. So no reader can delay a turn, reloading the page
// misses nothing, and a browser may reach any replica.
package web

import (
	"context"
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
)

// Store stores the posts and drafts of web chats.
type Store interface {
	// Add stores a post, once for each key, and ends the draft named by ends in the same transaction.
	// The post keeps the blobs of its file and its attachments.
	Add(ctx context.Context, in chat.ChatID, p chat.Post, blob string, ends chat.PreviewState) (chat.Post, error)
	Posts(ctx context.Context, in chat.ChatID, after int64, limit int) ([]chat.Post, error)
	Has(ctx context.Context, in chat.ChatID, post int64) (bool, error)
	// Stage copies content into a new blob, which expires unless a post keeps it.
	Stage(ctx context.Context, content chat.Content) (blob string, err error)
	Blob(ctx context.Context, id string) (chat.Content, error)
	SaveDraft(ctx context.Context, in chat.ChatID, d chat.Draft) error
	Draft(ctx context.Context, in chat.ChatID) (chat.Draft, error)
	EndDraft(ctx context.Context, in chat.ChatID, id chat.PreviewState) error
	// Watch calls fn when a chat may have changed, until cancel is called. Calls can be lost.
	Watch(fn func(chat.ChatID)) (cancel func())
}

// Options configure an [Adapter].
type Options struct {
	Store Store
	// Redact removes secrets from what a person writes.
	Redact func(string) string
	// Now is the store's clock.
	Now func() time.Time
}

// Adapter implements [chat.Adapter]. Everyone in its chats is an operator.
type Adapter struct {
	options Options
	readers readers

	mu   sync.RWMutex // read-locked while the sink handles an event
	sink chat.Sink    // nil unless the adapter is receiving
}

// New returns an adapter that is not yet connected.
func New(options Options) *Adapter { return &Adapter{options: options} }

// Connect implements [chat.Adapter].
func (a *Adapter) Connect(_ context.Context, sink chat.Sink) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sink = sink
	a.readers.open(a.options.Store)
	return nil
}

// StopReceiving implements [chat.Adapter]. Readers stay, and see the running turns finish.
func (a *Adapter) StopReceiving(context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sink = nil
}

// Disconnect implements [chat.Adapter]. It ends every Follow.
func (a *Adapter) Disconnect(ctx context.Context) error {
	a.StopReceiving(ctx)
	a.readers.close()
	return nil
}

// Problems implements [chat.Adapter]. The adapter depends only on the store, which has its own health check.
func (a *Adapter) Problems() []string { return nil }

// Say shows a person's message in a chat and hands it to the gateway, once for each id.
// After an error, call it again with the same id.
func (a *Adapter) Say(ctx context.Context, in chat.ChatID, s chat.Submission) (chat.MessageID, error) {
	attachments, err := a.stage(ctx, s.Files) // before the lock, so that a large file does not delay a shutdown
	if err != nil {
		return "", err
	}
	a.mu.RLock()
	defer a.mu.RUnlock()
	if a.sink == nil {
		return "", executor.ErrShuttingDown
	}
	// The post is stored before the gateway gets the message, so that its answer cannot appear first.
	post := chat.Post{Key: "said/" + s.ID, ClientID: s.ID, Text: a.options.Redact(s.Text), Attachments: attachments}
	post, err = a.options.Store.Add(ctx, in, post, "", "")
	if err != nil {
		return "", err
	}
	m := chat.Message{
		ID: chat.MessageID(string(in) + "/" + s.ID), Chat: in, Direct: true,
		Sender: s.Sender, Created: a.options.Now(), Text: post.Text, AskAdvisors: s.AskAdvisors, Language: s.Language,
	}
	for _, file := range post.Attachments {
		m.Attachments = append(m.Attachments, chat.Attachment{Kind: chat.File, Name: file.Name, Message: m.ID, Key: file.Blob})
	}
	return m.ID, a.sink.Accept(ctx, m)
}

// Press hands the gateway a press of a button on a post, and sets its Message. A post of zero means the draft.
func (a *Adapter) Press(ctx context.Context, post int64, p chat.Press) (toast string, err error) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	if a.sink == nil {
		return "", executor.ErrShuttingDown
	}
	p.Message = messageID(post)
	return a.sink.Press(ctx, p)
}

// Describe implements [chat.Describer].
func (a *Adapter) Describe() chat.Description {
	return chat.Description{Name: "the gateway's web console", Rendering: chat.FullMarkdown}
}
