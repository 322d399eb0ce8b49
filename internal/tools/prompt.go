package tools

import (
	"context"
	"fmt"

	"gatewayd/internal/assistant"
	"gatewayd/internal/transcript"
)

// Offer is one line of a tool's index: something that the tool can open by name.
type Offer struct{ Name, Description string }

// Noter is a tool that has something to tell the model with each request. That enters the
// conversation's transcript, so it must be fit for everyone in the chat to read.
type Noter interface {
	Note(ctx context.Context, scope Scope) (transcript.Note, error)
}

// Notes returns what the box's own tools have to tell the model now, without secrets.
func (b *Box) Notes(ctx context.Context, scope Scope) (notes []transcript.Note, err error) {
	for _, tool := range b.options.Tools {
		noter, ok := tool.(Noter)
		if !ok {
			continue
		}
		note, err := noter.Note(ctx, scope)
		if err != nil {
			return nil, fmt.Errorf("the note of tool %s: %w", tool.Spec().Name, err)
		}
		for i, line := range note.Lines {
			note.Lines[i] = clean(b.options.Redact(line))
		}
		notes = append(notes, note)
	}
	return notes, nil
}

// Index returns the index of one of the box's own tools.
func (b *Box) Index(name string) []Offer {
	for _, tool := range b.options.Tools {
		if spec := tool.Spec(); spec.Name == name {
			return spec.Index
		}
	}
	return nil
}

// Asker is the scope as the store knows it.
func (s Scope) Asker() assistant.Caller {
	return assistant.Caller{
		Bot: s.Bot, Conversation: s.Conversation, Epoch: s.Epoch, Chat: s.Chat, Direct: s.Direct,
		Person: s.User, Name: s.UserName, Admin: s.Admin, Guest: s.Guest,
	}
}
