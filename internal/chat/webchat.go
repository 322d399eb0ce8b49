package chat

import "time"

// The web chat has no platform behind it, so gatewayd itself keeps what its chats show.

// Web is the name of the web chat's bot.
const Web BotID = "web"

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
	// Replaces is the ID of an earlier post, whose card this post's card overwrites.
	Replaces int64 `json:"replaces,omitempty"`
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
	// DraftEnded means that the reader should remove the draft that it shows.
	DraftEnded bool
	Posts      []Post
	// CaughtUp means that the reader now has every stored post. Draft is set only then.
	CaughtUp bool
	Draft    *Draft
	// Tick marks the update that comes once a second, whether or not anything changed.
	Tick bool
}
