package feishu

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	// maxPartBytes limits the encoded size of a part's text. The request for a post may have 30 KB, which
	// must also hold some 300 bytes of other fields and the styling that Feishu adds.
	maxPartBytes = 28_000
	// minPartBytes is the size below which a part is not cut again when Feishu calls it too long.
	minPartBytes = 1000
	// maxTables is the lowest reported limit on the tables in one message.
	maxTables = 3
)

// partFormat says how a part is shown. It is stored in [chat.Part.Platform].
// The zero value is a Markdown post, and is stored as nothing.
type partFormat struct {
	// Plain shows text without Markdown, and a picture as a file.
	Plain bool `json:"plain,omitempty"`
	// InCard shows text in a card, because a post has no buttons, and is reported to drop tables and to clip long code.
	InCard bool `json:"rich,omitempty"`
	// Card is a card with buttons, shown in place of the text.
	Card *chat.Card `json:"card,omitempty"`
	// Finish is the live card that is to show the text.
	Finish *liveCard `json:"finish,omitempty"`
	// SequenceRaises counts how often Feishu found the sequence number for Finish too low.
	SequenceRaises int `json:"raises,omitempty"`
	// Cleanup is what a preview left in the chat. A part that has it removes that, and shows nothing.
	Cleanup *previewState `json:"tidy,omitempty"`
	// Early marks the clean-up that comes before the answer. It is tried once, and never reported as failed.
	Early bool `json:"early,omitempty"`
}

func (f partFormat) stored() json.RawMessage {
	if f == (partFormat{}) {
		return nil
	}
	return json.RawMessage(encode(f))
}

func decodeFormat(p chat.Part) (partFormat, error) {
	format, err := platforms.DecodeOptional[partFormat](p.Platform)
	if err != nil {
		return partFormat{}, fmt.Errorf("decode a stored part: %w", err)
	}
	return format, nil
}

// message returns the msg_type and content that show a part in this format. It escapes
// mentions once more, because the text of every message passes through here.
func (f partFormat) message(p chat.Part) (messageType, content string) {
	if f.Card != nil {
		return larkim.MsgTypeInteractive, buttonCard(*f.Card)
	}
	if f.InCard {
		return larkim.MsgTypeInteractive, textCard(p)
	}
	text := withMentions(p.Text, p.Mentions, mentionInText)
	if f.Plain {
		return larkim.MsgTypeText, encode(textContent{Text: text})
	}
	return larkim.MsgTypePost, encode(map[string]post{"zh_cn": {Paragraphs: [][]postNode{{{Tag: "md", Text: text}}}}})
}

// encodedBytes returns how many bytes text adds to a request. The text is encoded twice: as a string in
// the content's JSON, which the SDK then writes as a string with json.Marshal.
func encodedBytes(text string) int {
	twice, _ := json.Marshal(encode(text)) // a string always encodes
	return len(twice) - len(`"\"\""`)
}

// pieces cuts text into pieces of at most maxBytes, none of them blank.
func (f partFormat) pieces(text string, maxBytes int) []string {
	split := markdown.Split
	if f.Plain {
		split = markdown.SplitText
	}
	limits := markdown.Limits{MaxSize: maxBytes, Size: encodedBytes, MaxTables: maxTables}
	return slices.DeleteFunc(split(escapeMentions(text), limits), isBlank)
}

// parts makes a part of each piece of text, with keys derived from key.
func (f partFormat) parts(key string, to chat.Address, text string, maxBytes int) []chat.Part {
	var parts []chat.Part
	for n, piece := range f.pieces(text, maxBytes) {
		parts = append(parts, chat.Part{Key: partKey(key, n), To: to, Text: piece, Platform: f.stored()})
	}
	return parts
}

// safeMarkdown changes untrusted text so that it notifies nobody and has no link that Feishu would refuse.
func safeMarkdown(text string) string { return markdown.DisarmLinks(escapeMentions(text)) }

// partKey derives the key of a reply's nth part. The key is sent as Feishu's uuid, which may have at most 50 characters.
func partKey(key string, n int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s", n, key))
	return hex.EncodeToString(sum[:20])
}

// Split cuts a reply into Markdown messages, a file and a card. The first message takes the
// place of the turn's live card, if there is one. A blank reply has no parts.
func (a *Adapter) Split(r chat.Reply) []chat.Part {
	if _, ok := documentOf(r.To.Chat); ok {
		return a.splitForDocument(r)
	}
	parts := partFormat{}.parts(r.Key, r.To, safeMarkdown(r.Text), maxPartBytes)
	for n, p := range parts {
		hasThumbs := r.Thumbs != "" && n == len(parts)-1
		parts[n].Platform = partFormat{InCard: hasThumbs || hasTableOrCode(p.Text)}.stored()
	}
	leftover := decodePreviewState(r.Preview)
	if card := leftover.Card; card != nil && !card.Removing && len(parts) > 0 && len(r.Mentions) == 0 {
		parts[0].Platform = partFormat{Finish: card}.stored()
		leftover.Card = nil
	}
	if r.File != nil {
		parts = append(parts, chat.Part{Key: partKey(r.Key+"/file", 0), To: r.To, File: r.File})
	}
	if r.Card != nil {
		parts = append(parts, chat.Part{
			Key:      partKey(r.Key+"/card", 0),
			To:       r.To,
			Text:     cardWithoutButtons(*r.Card),
			Replaces: r.Replaces,
			Platform: partFormat{Card: r.Card}.stored(),
		})
	}
	return leftover.withCleanup(parts, r.Key, r.To)
}

func hasTableOrCode(text string) bool {
	return strings.Contains(text, "```") || (strings.Contains(text, "|") && markdown.CountTables(text) > 0)
}

// encode returns v as JSON, without Go's escapes for HTML, which would cost seven bytes for each angle
// bracket. It panics if v cannot be encoded, so it is only for this package's own types.
func encode(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
