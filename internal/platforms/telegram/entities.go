package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

// parsedText is a message's text as Markdown, and whom it addresses.
type parsedText struct {
	markdown    string
	mentioned   bool // it names the bot, in a mention or a command
	forOtherBot bool // it is a command that names another bot
	// mentions are the others whom it names. Telegram gives no id for someone who is mentioned by their username.
	mentions []chat.Person
}

// entityReader writes text and its entities as Markdown. What the person typed is
// not escaped: it may be a command's argument, or Markdown already.
type entityReader struct {
	parsedText
	me       models.User // the bot, or zero to recognise no mention of it
	text     []uint16
	entities []models.MessageEntity // those not yet read, outermost first
}

func readText(text string, entities []models.MessageEntity, me models.User) parsedText {
	r := entityReader{me: me, text: utf16.Encode([]rune(text)), entities: slices.Clone(entities)}
	slices.SortStableFunc(r.entities, func(a, b models.MessageEntity) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.Length, a.Length))
	})
	r.markdown = strings.TrimSpace(platforms.ResolveOwnMentions(r.read(0, len(r.text)), me.Username))
	return r.parsedText
}

func (r *entityReader) raw(from, to int) string { return string(utf16.Decode(r.text[from:to])) }

// read renders the text between two offsets, and consumes the entities that begin there.
func (r *entityReader) read(from, to int) string {
	var out strings.Builder
	for len(r.entities) > 0 && r.entities[0].Offset < to {
		e := r.entities[0]
		r.entities = r.entities[1:]
		if e.Offset < from || e.Length <= 0 {
			continue
		}
		end := e.Offset + min(e.Length, to-e.Offset)
		marked := r.renderEntity(e, r.raw(e.Offset, end), r.read(e.Offset, end))
		out.WriteString(r.raw(from, e.Offset))
		from = end
		if e.Type == models.MessageEntityTypePre { // a fence needs lines of its own
			if e.Offset > 0 && r.text[e.Offset-1] != '\n' {
				marked = "\n" + marked
			}
			if end < to && r.text[end] != '\n' {
				marked += "\n"
			}
		}
		out.WriteString(marked)
	}
	return out.String() + r.raw(from, to)
}

// renderEntity renders one entity. raw is its text as typed, and inner is that text with nested entities rendered.
func (r *entityReader) renderEntity(e models.MessageEntity, raw, inner string) string {
	switch e.Type {
	case models.MessageEntityTypeBold:
		return enclose(inner, "**")
	case models.MessageEntityTypeItalic:
		return enclose(inner, "*")
	case models.MessageEntityTypeStrikethrough:
		return enclose(inner, "~~")
	case models.MessageEntityTypeCode:
		return markdown.CodeSpan(raw)
	case models.MessageEntityTypePre:
		return markdown.CodeBlock(e.Language, raw)
	case models.MessageEntityTypeBlockquote, models.MessageEntityTypeExpandableBlockquote:
		return quote(inner) + "\n"
	case models.MessageEntityTypeTextLink:
		return "[" + inner + "](" + strings.NewReplacer("(", "%28", ")", "%29", " ", "%20").Replace(e.URL) + ")"
	case models.MessageEntityTypeMention:
		if r.isBotName(strings.TrimPrefix(raw, "@")) {
			r.mentioned = true
			return platforms.OwnMention
		}
	case models.MessageEntityTypeTextMention:
		if e.User != nil && e.User.ID == r.me.ID {
			r.mentioned = true
			return platforms.OwnMention
		}
		if e.User != nil {
			r.mentions = append(r.mentions, personOf(e.User))
		}
		return "@" + strings.TrimPrefix(inner, "@")
	case models.MessageEntityTypeBotCommand:
		command, addressee, addressed := strings.Cut(raw, "@")
		if r.isBotName(addressee) {
			r.mentioned = true
			return command
		}
		if addressed && e.Offset == 0 && r.me.ID != 0 {
			r.forOtherBot = true
		}
	}
	return inner
}

func (r *entityReader) isBotName(username string) bool {
	return username != "" && strings.EqualFold(username, r.me.Username)
}

// enclose puts mark around text. White space stays outside the marks, as Markdown requires.
func enclose(text, mark string) string {
	core := strings.TrimSpace(text)
	if core == "" || core == platforms.OwnMention {
		return text
	}
	return strings.Replace(text, core, mark+core+mark, 1)
}

func quote(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }
