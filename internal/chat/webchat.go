package chat

import "time"

// The web chat has no platform behind it, so gatewayd itself keeps what its chats show.

// Web is the name of the web chat's bot.
const Web BotID = "web"

// MaxWebAttachmentMB is the limit, in MiB, on all the files of one message in a web chat.
const MaxWebAttachmentMB = 100

// Post is one message that a web chat shows, from the person or from the bot.
type Post struct {
	ID int64 `json:"-"` // higher for each later post of the chat
	// Key is the idempotency key, unique within its chat.
	Key string    `json:"-"`
	At  time.Time `json:"-"`

	// ClientID is set on a person's post, and is the id that their client gave it.
	ClientID string `json:"client_id,omitempty"`
	Text     string `json:"text,omitempty"`
	FileName string `json:"file_name,omitempty"`
	FileSize int    `json:"file_size,omitempty"`
	Card     *Card  `json:"card,omitempty"`
	// Attachments are the files of a person's post.
	Attachments []PostAttachment `json:"attachments,omitempty"`
	// Replaces is the ID of an earlier post, whose card this post's card overwrites.
	Replaces int64 `json:"replaces,omitempty"`
}

// PostAttachment is a file that a person sent in a web chat.
type PostAttachment struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	// Blob names the content in the store.
	Blob string `json:"blob"`
}

// Submission is what a web chat's client sends as one message.
type Submission struct {
	// ID is made up by the client, and is the same on each attempt.
	ID     string
	Sender Person
	Text   string
	Files  []SubmittedFile
	// AskAdvisors and Language become those of the [Message].
	AskAdvisors bool
	Language    Language
}

// SubmittedFile is a file of a [Submission].
type SubmittedFile struct {
	Name    string
	Content Content
}

// Draft is the preview of a web chat's running turn.
type Draft struct {
	ID    PreviewState `json:"-"` // differs for each turn
	Text  string       `json:"text,omitempty"`
	Tool  string       `json:"tool,omitempty"`
	Began time.Time    `json:"began"`
	Stop  Button       `json:"stop"`
}

// Update brings a reader of a web chat up to date. Its fields apply in order.
type Update struct {
	// Reset means that the last post that the reader had is deleted, so that it should drop all that it shows.
	Reset bool
	// DraftEnded means that the reader should remove the draft that it shows.
	DraftEnded bool
	Posts      []Post
	// CaughtUp means that the reader now has every stored post. Draft is set only then.
	CaughtUp bool
	Draft    *Draft
	// Tick marks the update that comes once a second, whether or not anything changed.
	Tick bool
}
