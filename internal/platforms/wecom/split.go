package wecom

import (
	"cmp"
	"fmt"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	// maxTextBytes leaves room for a note within WeCom's limit of 20,480 bytes.
	maxTextBytes = 20_000
	// smallTextBytes is the size of the parts that replace a text which WeCom finds too long all the same.
	smallTextBytes = 4000
)

// A payload is what the adapter stores with a part. It is a storage format.
type payload struct {
	Language chat.Language `json:"language,omitempty"`
	// Stream is the preview whose place the part takes. A part with no text only finishes that preview.
	Stream string `json:"stream,omitempty"`
	// Card is a card to post or, in a part that has Replaces, the next state of a card.
	Card *chat.Card `json:"card,omitempty"`
	// CardKey is the key of the reply that first showed the card.
	CardKey string `json:"card_key,omitempty"`
	// AsFile sends a picture as a file.
	AsFile bool `json:"as_file,omitempty"`
}

// A decodedPart is a part together with its payload.
type decodedPart struct {
	chat.Part
	payload
}

// encodeParts gives each part its key and address, and stores its payload.
func encodeParts(key string, to chat.Address, language chat.Language, parts []decodedPart) (encoded []chat.Part) {
	for i, p := range parts {
		p.Key = fmt.Sprintf("%s#%d", key, i)
		p.To = to
		p.Language = language
		p.Platform = platforms.MustJSON(p.payload)
		encoded = append(encoded, p.Part)
	}
	return encoded
}

// Split cuts a reply into its texts, its file and its card.
func (a *Adapter) Split(r chat.Reply) []chat.Part {
	parts := textParts(disarm(r.Text), maxTextBytes)
	if r.File != nil {
		parts = append(parts, decodedPart{Part: chat.Part{File: r.File}})
	}
	if r.Card != nil {
		cardKey := cmp.Or(r.Replaces, r.Key)
		if r.Replaces == "" {
			parts = append(parts, cardParts(*r.Card, cardKey)...)
		} else {
			parts = append(parts, decodedPart{chat.Part{Replaces: r.Replaces}, payload{Card: r.Card, CardKey: cardKey}})
		}
	}
	if r.Preview != "" {
		if len(parts) == 0 || parts[0].Text == "" {
			parts = append([]decodedPart{{}}, parts...)
		}
		parts[0].Stream = string(r.Preview)
	}
	return encodeParts(r.Key, r.To, r.Language, parts)
}

func textParts(text string, size int) (parts []decodedPart) {
	for _, page := range markdown.Split(text, markdown.Limits{MaxSize: size}) {
		parts = append(parts, decodedPart{Part: chat.Part{Text: page}})
	}
	return parts
}

// disarm makes untrusted Markdown safe to show. An image becomes a link, so that no client loads an address that a model wrote.
func disarm(text string) string { return disarmTags(markdown.DisarmLinks(text)) }

// disarmTags puts an invisible U+2060 after the "<" of the tags that WeCom acts on:
// <@id> is a mention, and <think> folds text away as the model's reasoning.
func disarmTags(text string) string {
	pieces := strings.Split(text, "<")
	for i := 1; i < len(pieces); i++ {
		name := strings.TrimPrefix(pieces[i], "/")
		isThink := len(name) >= len("think") && strings.EqualFold(name[:len("think")], "think")
		if isThink || strings.HasPrefix(pieces[i], "@") {
			pieces[i] = "\u2060" + pieces[i]
		}
	}
	return strings.Join(pieces, "<")
}
