package chat

import (
	"context"
	"errors"
	"io"
	"time"
)

// An adapter implements as many of these interfaces as its platform allows.
// The gateway calls them after the ack, and does without when they fail.

// Expander finishes translating a message where that takes calls: names, and content held by reference.
type Expander interface {
	// Expand returns the message with all that could be learnt, even beside an error.
	Expand(ctx context.Context, m Message) (Message, error)
}

// Fetcher reads one message, such as a quoted one, expanded.
type Fetcher interface {
	Fetch(ctx context.Context, in ChatID, id MessageID) (Message, error)
}

// ErrTooLarge reports an attachment over the limit.
var ErrTooLarge = errors.New("the file is too large")

// Downloader reads attachments.
type Downloader interface {
	// Download copies a to w, or fails with ErrTooLarge once it passes limit bytes.
	Download(ctx context.Context, a Attachment, w io.Writer, limit int64) error
}

// HistoryReader reads what was said, so that messages missed in an outage can be accepted late.
type HistoryReader interface {
	// History returns people's messages in a chat or topic from since on, oldest
	// first and as their events would have given them: the latest limit, if there are more.
	History(ctx context.Context, in Address, since time.Time, limit int) ([]Message, error)
}

// OrgChart knows where people work.
type OrgChart interface {
	// Departments returns the ids of a person's departments and of all above them.
	Departments(ctx context.Context, person UserID) ([]string, error)
}

// Diagnoser tries a bot's set-up for real. It works without Connect and takes no event away from a running daemon.
type Diagnoser interface {
	Diagnose(ctx context.Context) []Finding
}

// Finding is one line of a diagnosis.
type Finding struct {
	Subject string // such as "credentials"
	Detail  string // what was seen
	Fix     string // what to do about it; empty if all is well
	// Minor marks a fault that only costs an optional feature.
	Minor bool
}
