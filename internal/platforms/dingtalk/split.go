package dingtalk

import (
	"slices"
	"strconv"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	// maxPartBytes limits a part's Markdown, as [encodedSize] measures it. DingTalk takes 15,000 bytes.
	maxPartBytes = 12_000
	// minPartBytes is the size below which a part that DingTalk rejects as too long is not cut again.
	minPartBytes = 1000
)

// partFormat says how to send a part, and is stored in [chat.Part.Platform].
// With none of its fields but Language, the part is a message with its text or its file.
type partFormat struct {
	Language chat.Language `json:"language,omitempty"`
	Card     *chat.Card    `json:"card,omitempty"`
	// CardID is the id that a card's buttons report. It stays the same if the card must be cut into several parts.
	CardID chat.MessageID `json:"card_id,omitempty"`
	// Finish is a preview whose card takes the part's text. Without text, the card is removed.
	Finish *previewState `json:"finish,omitempty"`
	// Unreact is the message to take the working reaction off.
	Unreact *reactedMessage `json:"unreact,omitempty"`
	File    fileForm        `json:"file,omitempty"`
}

func newPart(key string, to chat.Address, text string, f partFormat) chat.Part {
	return chat.Part{Key: key, To: to, Text: text, Platform: platforms.MustJSON(f)}
}

// encodedSize returns about how many bytes text takes in a request, which holds it as JSON within a JSON string.
func encodedSize(text string) int {
	size := len(text)
	for _, b := range []byte(text) {
		switch {
		case b == '"', b == '\\', b == '@': // an @ may get a joiner
			size += 3
		case b == '\n': // with the two spaces before it
			size += 4
		case b == '\t':
			size += 2
		case b < ' ', b == '<', b == '>', b == '&':
			size += 6
		}
	}
	return size
}

// Split returns, in order, the parts that send the text, the file and the card, and that take off the working reaction.
// The first piece of the text goes into the preview's card, if there is one.
func (a *Adapter) Split(r chat.Reply) []chat.Part {
	plain := partFormat{Language: r.Language}
	preview := platforms.LoadPreviewState[previewState](r.Preview)
	if r.Card != nil { // the text is a call that is too long for its card
		r.Text = breakMarkupInCode(r.Text)
	}
	parts := textParts(r.Key, r.To, markdown.Split(r.Text, markdown.Limits{MaxSize: maxPartBytes, Size: encodedSize}), plain)
	if preview.Card != "" {
		if len(parts) == 0 {
			parts = []chat.Part{{Key: r.Key + "/preview", To: r.To}}
		}
		parts[0].Platform = platforms.MustJSON(partFormat{Language: r.Language, Finish: &preview})
	}
	if r.File != nil {
		part := newPart(r.Key+"/file", r.To, "", plain)
		part.File = r.File
		parts = append(parts, part)
	}
	if r.Card != nil {
		// DingTalk cannot edit a message, so a card that replaces another is a new message.
		key := r.Key + "/card"
		text := strings.TrimSpace(markdown.Escape(r.Card.Title) + "\n\n" + r.Card.Text)
		parts = append(parts, newPart(key, r.To, text, partFormat{Language: r.Language, Card: r.Card, CardID: ownID(key)}))
	}
	if preview.Reacted != nil {
		parts = append(parts, newPart(r.Key+"/reaction", r.To, "", partFormat{Unreact: preview.Reacted}))
	}
	return parts
}

func textParts(key string, to chat.Address, pieces []string, f partFormat) (parts []chat.Part) {
	for i, piece := range pieces {
		if strings.TrimSpace(piece) != "" {
			parts = append(parts, newPart(key+"/"+strconv.Itoa(i), to, piece, f))
		}
	}
	return parts
}

// fallbackParts returns what to send in place of a rejected part, if anything.
// Each fallback is simpler than the part that it replaces, so the sequence ends.
func fallbackParts(p chat.Part, f partFormat, r remedy) []chat.Part {
	plain := partFormat{Language: f.Language}
	switch {
	case f.Finish != nil: // the preview's card is removed, and the answer becomes a message
		return []chat.Part{newPart(p.Key+"/preview", p.To, "", f), newPart(p.Key+"/message", p.To, p.Text, plain)}
	case r != sendSmaller && r != sendOtherForm:
		return nil
	case p.File != nil:
		return fallbackFile(p, f)
	case r != sendSmaller:
		return nil
	case f.Card != nil && f.Card.Text != "": // the text goes before the buttons
		card := *f.Card
		card.Text = ""
		f.Card = &card
		return []chat.Part{
			newPart(p.Key+"/text", p.To, breakMarkupInCode(p.Text), plain),
			newPart(p.Key+"/buttons", p.To, markdown.Escape(card.Title), f),
		}
	case f.Card != nil, len(p.Text) < minPartBytes:
		return nil
	}
	pieces := markdown.Split(p.Text, markdown.Limits{MaxSize: len(p.Text) * 3 / 5})
	if slices.ContainsFunc(pieces, func(piece string) bool { return len(piece) >= len(p.Text) }) {
		return nil
	}
	return textParts(p.Key+"/smaller", p.To, pieces, plain)
}
