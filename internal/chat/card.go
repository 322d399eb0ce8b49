package chat

// These limits on a card are low enough for every platform.
const (
	MaxCardText = 2500 // bytes
	MaxAction   = 64   // bytes
)

// Card is a message with buttons, which a later reply can overwrite.
type Card struct {
	Title string `json:"title"` // plain text
	Tone  Tone   `json:"tone,omitempty"`
	// Text is Markdown from an untrusted source, of at most MaxCardText bytes.
	Text    string   `json:"text,omitempty"`
	Buttons []Button `json:"buttons,omitempty"`
}

// Button either reports a [Press] or opens a link.
type Button struct {
	Label string `json:"label"` // plain text
	Tone  Tone   `json:"tone,omitempty"`
	// Action is opaque ASCII of at most MaxAction bytes.
	Action string `json:"action,omitempty"`
	URL    string `json:"url,omitempty"`
}

// Tone is a hint for a colour. The zero value is neutral.
type Tone string

// The tones.
const (
	Attention Tone = "attention"
	Good      Tone = "good"
	Bad       Tone = "bad"
)
