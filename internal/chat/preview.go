package chat

import (
	"context"
	"time"
)

// Previewer is an adapter that can show a turn while it runs. Previews may be lost:
// they do not go through the outbox, and are the first calls that an adapter skips under load.
type Previewer interface {
	// Preview returns a turn's preview without calling the platform. A quick turn never asks for one.
	Preview(PreviewOptions) Preview
}

// PreviewOptions say where a preview goes and how its state survives a restart.
type PreviewOptions struct {
	To       Address
	Language Language
	// Streaming allows text and progress. Without it, a preview is at most a sign that the bot is working.
	Streaming bool
	// Stop is the button that ends the turn.
	Stop Button
	// Thumbs are those that the answer will have. They are for a platform that can attach them only to a new message.
	Thumbs Thumbs
	// State is the last state that an earlier process saved for this turn, or empty.
	State PreviewState
	// Save makes a state durable. Call it before showing anything that must later
	// be finished or removed, with a state that is enough to do so through [Reply.Preview]. It costs a commit.
	Save func(context.Context, PreviewState) error
}

// PreviewState is an adapter's own record of what a preview has put in the chat.
type PreviewState string

// Preview is one turn's live view. Only one goroutine uses it.
type Preview interface {
	// Show brings the view up to date, or skips the frame. It is called a few times
	// a second, changed or not. After an error it is called again.
	Show(ctx context.Context, f Frame) error
}

// Frame is the whole state of a turn at one moment.
type Frame struct {
	// Text is the untrusted Markdown written so far. It usually grows, but may start over.
	Text    string
	Tool    string // the tool that is running, if any
	Elapsed time.Duration
}

// WatchReporter is an adapter that knows whether a person is watching a chat live. Its previews
// count against no platform's rate limit, so in a watched chat they begin at once.
type WatchReporter interface {
	Watched(in ChatID) bool
}
