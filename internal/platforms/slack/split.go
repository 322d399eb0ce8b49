package slack

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	// maxPartBytes limits a part's Markdown. The blocks of a message hold about 13,000
	// characters, which must also cover the padding of tables.
	maxPartBytes = 10_000
	// maxPlainBytes limits plain text, after escaping. Slack cuts a longer text into several messages.
	maxPlainBytes = 3500
	// minPartBytes is the size below which a part that Slack rejects as too long is not cut again.
	minPartBytes = 1000
)

// partFormat says how to send a part, and is stored in [chat.Part.Platform].
// The zero value means rich text, or the part's file.
type partFormat struct {
	Plain bool       `json:"plain,omitempty"`
	Card  *chat.Card `json:"card,omitempty"`
	// Clear is a preview to remove.
	Clear chat.PreviewState `json:"clear,omitempty"`
}

// Split returns, in order, the parts that remove the preview and send the text, the file and the card.
//
// The answer is a new message, not a last edit of the preview: an edit notifies
// nobody, and a delayed earlier edit could overwrite it.
func (a *Adapter) Split(r chat.Reply) []chat.Part {
	var parts []chat.Part
	if r.Preview != "" {
		parts = append(parts, chat.Part{Key: partKey(r.Key, "preview"), To: r.To, Platform: platforms.MustJSON(partFormat{Clear: r.Preview})})
	}
	parts = append(parts, textParts(r.Key, r.To, markdown.Split(r.Text, markdown.Limits{MaxSize: maxPartBytes}), partFormat{})...)
	if r.File != nil {
		parts = append(parts, chat.Part{Key: partKey(r.Key, "file"), To: r.To, File: r.File})
	}
	if r.Card != nil {
		parts = append(parts, chat.Part{
			Key: partKey(r.Key, "card"), To: r.To, Replaces: r.Replaces, Platform: platforms.MustJSON(partFormat{Card: r.Card}),
			Text: strings.TrimSpace(markdown.Escape(r.Card.Title) + "\n\n" + r.Card.Text),
		})
	}
	return parts
}

func textParts(key string, to chat.Address, pieces []string, f partFormat) (parts []chat.Part) {
	for i, piece := range pieces {
		if strings.TrimSpace(piece) != "" {
			parts = append(parts, chat.Part{Key: partKey(key, fmt.Sprint(i)), To: to, Text: piece, Platform: platforms.MustJSON(f)})
		}
	}
	return parts
}

// partKey returns a part's key. It is a hash, because whoever can read a message can read its metadata.
func partKey(key, name string) string {
	sum := sha256.Sum256([]byte(name + ":" + key))
	return hex.EncodeToString(sum[:16])
}

// fallbackParts returns what to send in place of a rejected part, if anything.
// Each fallback is simpler than the part that it replaces, so the sequence ends.
func fallbackParts(p chat.Part, f partFormat, r remedy) []chat.Part {
	p.Uncertain = false
	switch {
	case r == sendOutsideThread && p.To.Thread != "":
		p.To.Thread = ""
		return []chat.Part{p}
	case r == sendAsNewMessage && p.Edits != "":
		p.Replaces, p.Edits = "", ""
		return []chat.Part{p}
	case r != sendSmaller && r != sendPlain, f.Plain, p.File != nil:
		return nil
	case f.Card != nil:
		p.Platform = platforms.MustJSON(partFormat{Card: f.Card, Plain: true})
		return []chat.Part{p}
	case r == sendSmaller && len(p.Text) >= minPartBytes:
		pieces := markdown.Split(p.Text, markdown.Limits{MaxSize: len(p.Text) * 3 / 5})
		if !slices.ContainsFunc(pieces, func(piece string) bool { return len(piece) >= len(p.Text) }) {
			return textParts(p.Key+"/smaller", p.To, pieces, f)
		}
	}
	limits := markdown.Limits{MaxSize: maxPlainBytes, Size: func(text string) int { return len(escape(text)) }}
	return textParts(p.Key+"/plain", p.To, markdown.SplitText(markdown.PlainTextOrSource(p.Text), limits), partFormat{Plain: true})
}
