package tools

import (
	"context"
	"fmt"

	"gatewayd/internal/transcript"
)

// IndexItem is one line of a tool's index: something that the tool can open by name.
type IndexItem struct{ Name, Description string }

// NoteProvider is a tool that gives the model a note with each request. The note enters the
// conversation's transcript, so everyone in the chat must be allowed to read it.
type NoteProvider interface {
	Note(ctx context.Context, scope Scope) (transcript.Note, error)
}

// Notes returns the current notes of the built-in tools, with secrets redacted.
func (b *Toolbox) Notes(ctx context.Context, scope Scope) (notes []transcript.Note, err error) {
	access := b.accessOf(scope)
	for _, tool := range b.options.Tools {
		provider, ok := tool.(NoteProvider)
		if !ok || !access.allows(ctx, tool.Spec().Name) {
			continue
		}
		note, err := provider.Note(ctx, scope)
		if err != nil {
			return nil, fmt.Errorf("the note of tool %s: %w", tool.Spec().Name, err)
		}
		for i, line := range note.Lines {
			note.Lines[i] = toValidText(b.options.Redact(line))
		}
		notes = append(notes, note)
	}
	return notes, nil
}

// Index returns the index of the built-in tool with the given name.
func (b *Toolbox) Index(name string) []IndexItem {
	for _, tool := range b.options.Tools {
		if spec := tool.Spec(); spec.Name == name {
			return spec.Index
		}
	}
	return nil
}
