package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	// partUnits limits a part's text, and leaves room in the message for a preview's status, or the note on a repeat.
	partUnits = maxUnits - 96
	// minPartUnits is the size below which Markdown that renders too large is not cut again.
	minPartUnits = 250
)

// partFormat says how to send a part, and is stored in [chat.Part.Platform].
type partFormat struct {
	Language chat.Language `json:"language,omitempty"`
	// Plain shows text as it is, and a picture as a file.
	Plain   bool          `json:"plain,omitempty"`
	Buttons []chat.Button `json:"buttons,omitempty"`
	// Preview is a message that the part overwrites or, if it has no text, deletes.
	Preview chat.MessageID `json:"preview,omitempty"`
}

// decodedPart is a part with its format decoded.
type decodedPart struct {
	chat.Part
	partFormat
}

func decodePart(p chat.Part) (decodedPart, error) {
	format, err := platforms.DecodeOptional[partFormat](p.Platform)
	if err != nil {
		return decodedPart{}, fmt.Errorf("decode a stored part: %w", err)
	}
	return decodedPart{p, format}, nil
}

func (p decodedPart) styledText() styledText {
	if p.Plain {
		return styledText{{text: p.Text}}.withMentions(p.Mentions)
	}
	return render(p.Text).withMentions(p.Mentions)
}

// Split cuts a reply into messages. The first takes the place of the preview, if there is one.
func (a *Adapter) Split(r chat.Reply) []chat.Part {
	parts := splitMarkdown(r.Text, partUnits)
	if state := platforms.LoadPreviewState[previewState](r.Preview); state.Message != "" {
		if len(parts) == 0 || state.Unsettled || len(r.Mentions) > 0 {
			parts = slices.Insert(parts, 0, decodedPart{})
		}
		parts[0].Preview = state.Message
	}
	if r.File != nil {
		parts = append(parts, decodedPart{Part: chat.Part{File: r.File}})
	}
	if r.Card != nil {
		parts = append(parts, splitCard(*r.Card, r.Replaces)...)
	}
	return encodeParts(parts, r.Key, r.To, r.Language)
}

// encodeParts gives parts their keys and their address, and encodes their formats.
// Only the first part that shows anything quotes the person's message.
func encodeParts(parts []decodedPart, key string, to chat.Address, language chat.Language) (encoded []chat.Part) {
	for i, p := range parts {
		p.Language = language
		encoded = append(encoded, chat.Part{
			Key:      fmt.Sprintf("%s/%d", key, i),
			To:       to,
			Text:     p.Text,
			File:     p.File,
			Replaces: p.Replaces,
			Platform: platforms.MustJSON(p.partFormat),
		})
		if p.Text != "" || p.File != nil {
			to.ReplyTo = ""
		}
	}
	return encoded
}

// splitMarkdown splits Markdown into parts that each fit a message once rendered.
func splitMarkdown(source string, limit int) (parts []decodedPart) {
	for _, text := range markdown.Split(source, markdown.Limits{MaxSize: limit, Size: utf16Len}) {
		shown, entities := render(text).textAndEntities()
		switch {
		case strings.TrimSpace(text) == "":
		case utf16Len(shown) <= partUnits && len(entities) < maxEntities-chat.MaxMentions:
			parts = append(parts, decodedPart{Part: chat.Part{Text: text}})
		case limit > minPartUnits:
			parts = append(parts, splitMarkdown(text, min(limit, utf16Len(text))*2/3)...)
		default:
			parts = append(parts, splitPlain(markdown.PlainTextOrSource(text))...)
		}
	}
	return parts
}

func splitPlain(text string) (parts []decodedPart) {
	defusedUnits := func(s string) int { return utf16Len(s) + strings.Count(s, "@") }
	for _, text := range markdown.SplitText(text, markdown.Limits{MaxSize: partUnits, Size: defusedUnits}) {
		if strings.TrimSpace(text) != "" {
			parts = append(parts, decodedPart{chat.Part{Text: text}, partFormat{Plain: true}})
		}
	}
	return parts
}

// splitCard returns one part for a card or, if it renders too large, several. The last has the buttons.
func splitCard(c chat.Card, replaces string) []decodedPart {
	emoji := map[chat.Tone]string{chat.Attention: "⚠️ ", chat.Good: "✅ ", chat.Bad: "❌ "}[c.Tone]
	title := cmp.Or(strings.Join(strings.Fields(c.Title), " "), "…")
	buttons, links := linksAsText(c.Buttons, isWebLink)
	// The links go before the text, where an unclosed fence in the text cannot hide them.
	head := emoji + "**" + markdown.Escape(title) + "**\n\n" + markdown.Escape(strings.TrimSpace(links))
	parts := splitMarkdown(head+"\n\n"+c.Text, partUnits)
	last := &parts[len(parts)-1]
	last.Buttons = buttons
	last.Replaces = replaces
	return parts
}

// linksAsText returns the buttons to keep, and a line of text for each link button that keep rejects.
func linksAsText(buttons []chat.Button, keep func(url string) bool) (kept []chat.Button, lines string) {
	for _, b := range buttons {
		if b.URL == "" || keep(b.URL) {
			kept = append(kept, b)
		} else {
			lines += "\n" + b.Label + ": " + b.URL
		}
	}
	return kept, lines
}

// keyboard lays up to three buttons out in one row, and more in pairs. It returns nil for no buttons.
func keyboard(buttons []chat.Button) models.ReplyMarkup {
	if len(buttons) == 0 {
		return nil
	}
	styles := map[chat.Tone]string{chat.Attention: "primary", chat.Good: "success", chat.Bad: "danger"}
	var keys []models.InlineKeyboardButton
	for _, b := range buttons {
		key := models.InlineKeyboardButton{Text: b.Label, Style: styles[b.Tone], URL: b.URL}
		if b.URL == "" {
			key.CallbackData = b.Action
		}
		keys = append(keys, key)
	}
	perRow := 3
	if len(keys) > perRow {
		perRow = 2
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: slices.Collect(slices.Chunk(keys, perRow))}
}

// fallbackParts returns what to send in place of a part that Telegram rejected, if anything.
// Each fallback is simpler than the part that it replaces, so the sequence ends.
func fallbackParts(p decodedPart, failure *callError) []chat.Part {
	parts := []decodedPart{p}
	to := p.To
	moved := formatID[chat.ChatID](failure.movedTo)
	switch {
	case failure.movedTo != 0 && moved != to.Chat:
		to.Chat = moved
	case failure.cannotPost():
		return nil
	case failure.method == deleteMessage: // the message is too old to delete, so remove its text and button
		parts[0].Text = "…"
	case failure.uneditable():
		parts[0].Preview, parts[0].Replaces = "", ""
	case failure.textContains("thread not found", "topic_deleted") && to.Thread != "":
		to.Thread = ""
	case failure.method == sendPhoto:
		parts[0].Plain = true
	case p.File == nil && !p.Plain:
		buttons, links := linksAsText(p.Buttons, func(string) bool { return false })
		parts = splitPlain(markdown.PlainTextOrSource(p.Text) + links)
		if len(parts) > 0 {
			parts[0].Preview = p.Preview
			last := &parts[len(parts)-1]
			last.Buttons = buttons
			last.Replaces = p.Replaces
		}
	default:
		return nil
	}
	return encodeParts(parts, p.Key, to, p.Language)
}
