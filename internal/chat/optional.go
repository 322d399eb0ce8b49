package chat

import (
	"context"
	"errors"
	"io"
	"time"
)

// An adapter implements as many of these interfaces as its platform allows.
// The gateway does without one that is missing or fails.

// Namer looks up the names that a platform's events lack.
type Namer interface {
	// NameOf returns a person's name, or "" if the platform does not give it.
	NameOf(ctx context.Context, person UserID) (string, error)
}

// ChatNamer looks up the names of groups, on a platform whose events lack them.
type ChatNamer interface {
	// ChatName returns a group's name, or "" if the platform does not give it. The adapter caches it.
	ChatName(ctx context.Context, id ChatID) (string, error)
}

// SelfNamer knows the name under which people see the bot.
type SelfNamer interface {
	// OwnName returns "" until the platform has given the name. It makes no call.
	OwnName() string
}

// Expander fills in the parts of a message that take calls to the platform: names, and content that the event only refers to.
type Expander interface {
	// Expand returns the message with all that it could find out, even if it also returns an error.
	Expand(ctx context.Context, m Message) (Message, error)
}

// Fetcher reads one message from the platform, such as a quoted one. It looks up no names, and
// leaves to an [Expander] what that would add to an event's message.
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

// ExpiringDownloader is a [Downloader] whose attachments can be read only for a short time.
// The gateway downloads them right after their message is committed, and keeps them until their turn has ended.
type ExpiringDownloader interface {
	Downloader
	// LinkLifetime is how long after its message an attachment can be downloaded.
	LinkLifetime() time.Duration
}

// ExclusiveSender is an adapter that only one replica at a time can send with, such as the one that holds the bot's socket.
type ExclusiveSender interface {
	// CanSend reports whether this process can send now. While it cannot, its outbox claims no reply. It makes no call.
	CanSend() bool
}

// SlashReserver is an adapter whose platform may keep a message that begins with a slash for its own commands.
type SlashReserver interface {
	// ReservesSlash reports whether a command reaches the bot only after a mention, even in a direct chat.
	ReservesSlash() bool
}

// HistoryReader reads a chat's past messages, so that messages missed in an outage can be accepted late.
type HistoryReader interface {
	// History returns people's messages in a chat or topic from since on, oldest first, and
	// as their events would have given them. If there are more than limit, it returns the latest.
	History(ctx context.Context, in Address, since time.Time, limit int) ([]Message, error)
}

// OrgChart looks up the departments that people belong to.
type OrgChart interface {
	// Departments returns the ids of a person's departments and of all above them.
	Departments(ctx context.Context, person UserID) ([]string, error)
}

// ErrRefused reports a look-up that the platform refuses, so that repeating it soon would not help.
var ErrRefused = errors.New("the platform refuses the look-up")

// DepartmentNamer looks up what people's departments are called.
type DepartmentNamer interface {
	// DepartmentNames returns the names of a person's own departments. An id stands in for a name that is withheld.
	// It fails with ErrRefused if the platform refuses to list the departments. After any other error, trying again may help.
	DepartmentNames(ctx context.Context, person UserID) ([]string, error)
}

// Diagnoser checks a bot's set-up with real calls to the platform. It works without Connect and takes no event away from a running daemon.
type Diagnoser interface {
	Diagnose(ctx context.Context) []Finding
}

// Finding is one line of a diagnosis.
type Finding struct {
	Subject string // such as "credentials"
	Detail  string // what was seen
	Fix     string // what to do about it; empty if all is well
	// Minor marks a finding that only costs an optional feature.
	Minor bool
}
