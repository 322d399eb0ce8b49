package chat

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Reply is something for a bot to say.
type Reply struct {
	// Key is unique among all of a bot's replies, and the same after a restart.
	Key      string
	To       Address
	Language Language // the language of any words that the adapter adds
	// Text is Markdown from an untrusted source. It must notify nobody but Mentions.
	Text string
	// Mentions are the people whom Text notifies, each where [MarkMention] has marked it. A reply
	// that has any goes out as a new message, even if it has a Preview, because an edit notifies nobody.
	Mentions []UserID
	// Thumbs, if set, go under the last part of Text.
	Thumbs Thumbs
	// File, if set, follows the text.
	File *Upload
	// Card, if set, comes last, and is a part of its own. It is sent only if all that comes before it was.
	Card *Card
	// Replaces is the Key of an earlier reply to the same place, whose card this reply's card overwrites.
	Replaces string
	// Preview, if set, is the last saved state of a [Preview]. The reply takes the
	// preview's place and leaves no trace of it; a reply with no text only removes the preview.
	Preview PreviewState
}

// Upload is a file to send. Pictures are shown as pictures.
type Upload struct {
	Name string `json:"name"`
	// Blob names the content in the store.
	Blob string `json:"blob"`
	// Content is filled in by the outbox for each attempt. In a reply that is being enqueued, it is content to store as Blob.
	Content Content `json:"-"`
}

// Content is the bytes of a file, which are read as they are needed.
type Content interface {
	io.ReaderAt
	Size() int64
}

// Part is one platform call's worth of a reply, as the outbox stores it.
type Part struct {
	// Key is the idempotency key. Every attempt at a part carries the same one.
	Key string  `json:"key"`
	To  Address `json:"to"`
	// Text is the Markdown that the part shows.
	Text string  `json:"text,omitempty"`
	File *Upload `json:"file,omitempty"`
	// Mentions is the reply's Mentions. The outbox sets it, so Split need not.
	Mentions []UserID `json:"mentions,omitempty"`
	// Thumbs is the reply's Thumbs, on the last part that has text. The outbox sets it, so Split need not.
	// An adapter shows them in the call that shows the text, and leaves them out if it cannot.
	Thumbs Thumbs `json:"thumbs,omitempty"`
	// Replaces is the reply's Replaces, on the part that holds the card.
	Replaces string `json:"replaces,omitempty"`
	// Droppable marks a part of an answer that is not sent if the person says /stop first.
	Droppable bool `json:"droppable,omitempty"`
	// Required marks a part without which the later parts must not be sent, such as the
	// call that a card asks someone to approve. The outbox sets it, so Split need not.
	Required bool `json:"required,omitempty"`
	// Edits is filled in by the outbox for each attempt. It is the message that holds
	// the card to overwrite. If it is empty, the card goes out as a new message.
	Edits MessageID `json:"-"`
	// Uncertain is filled in by the outbox for each attempt. It means that an earlier attempt may have been applied.
	Uncertain bool `json:"-"`
	// Platform is whatever else the adapter needs to send it.
	Platform json.RawMessage `json:"platform,omitempty"`
}

// SendReason says why an attempt failed. It is also a metric label.
type SendReason string

// The ways for an attempt to fail.
const (
	// RateLimited means that the part was not applied, and should be tried again later.
	RateLimited SendReason = "rate_limited"
	// Unavailable means that the part was not applied, but the platform, the credentials or the adapter may recover.
	Unavailable SendReason = "unavailable"
	// Ambiguous means that the part may have been applied, so only the same key may be tried again.
	Ambiguous SendReason = "ambiguous"
	// Rejected means that the part was not applied, and never will be in this form.
	Rejected SendReason = "rejected"
	// Filtered means that the platform's content rules forbid the part. The person should be told.
	Filtered SendReason = "filtered"
	// QuotaSpent means that nothing can be sent until the platform's quota renews.
	QuotaSpent SendReason = "quota_spent"
)

// SendError is how an adapter reports one failed attempt. Only the outbox retries.
type SendError struct {
	Reason     SendReason
	RetryAfter time.Duration // the platform's own advice, if any
	// Replacements, with Rejected, holds plainer or smaller parts to send in the rejected part's
	// place. They may be rejected in turn, so every chain of replacements must be finite.
	Replacements []Part
	Err          error
}

func (e *SendError) Error() string { return fmt.Sprintf("%s: %v", e.Reason, e.Err) }

func (e *SendError) Unwrap() error { return e.Err }
