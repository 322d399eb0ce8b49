package transcript

import "strings"

// RequestNote tells the model when and where a request was made, and by whom. It holds
// each line as it was first shown, so that later prompts begin with the same bytes.
type RequestNote struct {
	Time string `json:"time,omitempty"`
	// Written is set if the request waited long for its turn.
	Written  string `json:"written,omitempty"`
	From     string `json:"asker,omitempty"`
	Chat     string `json:"chat,omitempty"`
	Mentions string `json:"mentions,omitempty"`
	// BotName is not in the system text, because a turn can run before the platform has given it.
	BotName string `json:"bot_name,omitempty"`
}

// Text returns the note as a model reads it, or "" if it is empty.
func (n RequestNote) Text() string {
	if n == (RequestNote{}) {
		return ""
	}
	const usualSize = 192
	var text strings.Builder
	text.Grow(usualSize)
	text.WriteString(RequestNoteHeading)
	for _, line := range [...]struct{ label, value string }{
		{"\nYour name: ", n.BotName},
		{"\nTime: ", n.Time},
		{"\nWritten: ", n.Written},
		{"\nFrom: ", n.From},
		{"\nChat: ", n.Chat},
		{"\nMentions: ", n.Mentions},
	} {
		if line.value != "" {
			text.WriteString(line.label)
			text.WriteString(EscapeSteer(line.value))
		}
	}
	return text.String()
}

// bytes returns the size of the note's values.
func (n RequestNote) bytes() int {
	return len(n.Time) + len(n.Written) + len(n.From) + len(n.Chat) + len(n.Mentions) + len(n.BotName)
}

// RequestNoteHeading is the first line of the message that shows a request's Note.
const RequestNoteHeading = "[About the next request]"

// IsRequestNote reports whether m shows the Note of the request that follows it. Both have the same Source.
func (m Message) IsRequestNote() bool { return m.Note && strings.HasPrefix(m.Text, RequestNoteHeading) }

func (v *viewBuilder) addRequestNote(e Entry) {
	if text := e.User.Note.Text(); text != "" {
		v.messages = append(v.messages, Message{Role: RoleUser, Text: text, Source: e.ID, Note: true})
	}
}

// escapeRequestNote alters any copy of the note's heading, so that what someone wrote cannot pass for the gateway's word on who asks.
func escapeRequestNote(text string) string {
	return strings.ReplaceAll(text, RequestNoteHeading, "(quoted, not from the gateway: about the next request)")
}
