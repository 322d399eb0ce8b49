package telegram

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const maxEntities = 100

// Entity marks a stretch of text, counted in UTF-16 code units.
type Entity struct {
	Type     string `json:"type"`
	Offset   int    `json:"offset"`
	Length   int    `json:"length"`
	URL      string `json:"url,omitempty"`
	Language string `json:"language,omitempty"`
	User     *User  `json:"user,omitempty"`
}

// User is whom a text_mention names.
type User struct {
	ID        int64  `json:"id"`
	FirstName string `json:"first_name"`
}

// In returns the stretch of text that e marks.
func (e Entity) In(text string) string {
	return string(utf16.Decode(utf16.Encode([]rune(text))[e.Offset:e.end()]))
}

func (e Entity) end() int                { return e.Offset + e.Length }
func (e Entity) overlaps(o Entity) bool  { return e.Offset < o.end() && o.Offset < e.end() }
func (e Entity) contains(o Entity) bool  { return e.Offset <= o.Offset && o.end() <= e.end() }
func (e Entity) is(types ...string) bool { return slices.Contains(types, e.Type) }

func (e Entity) isStyle() bool {
	return e.is("bold", "italic", "underline", "strikethrough", "spoiler")
}
func (e Entity) isCode() bool  { return e.is("code", "pre") }
func (e Entity) isQuote() bool { return e.is("blockquote", "expandable_blockquote") }

func utf16Len(text string) int { return len(utf16.Encode([]rune(text))) }

func checkEntities(text string, entities []Entity) *apiError {
	if len(entities) > maxEntities {
		return badRequest("ENTITIES_TOO_LONG")
	}
	encoded := utf16.Encode([]rune(text))
	splitsPair := func(at int) bool { return at < len(encoded) && encoded[at]&0xFC00 == 0xDC00 }
	for i, e := range entities {
		switch {
		case !e.isStyle() && !e.isCode() && !e.isQuote() && !e.is("text_link", "text_mention"):
			return badRequest("can't parse entities: unsupported type " + e.Type)
		case e.Offset < 0 || e.Length <= 0 || e.end() > len(encoded):
			return badRequest("can't parse entities: an entity ends after the end of the text")
		case splitsPair(e.Offset) || splitsPair(e.end()):
			return badRequest("can't parse entities: an entity ends in a middle of a UTF-16 symbol")
		case e.is("text_link") && !validURL(e.URL):
			return badRequest("entity URL '" + e.URL + "' is invalid: Wrong HTTP URL")
		case slices.ContainsFunc(entities[:i], func(o Entity) bool { return e.overlaps(o) && !mayContain(e, o) && !mayContain(o, e) }):
			return badRequest("can't parse entities: entities are nested wrongly")
		}
	}
	return nil
}

func mayContain(outer, inner Entity) bool {
	switch {
	case !outer.contains(inner), outer.isCode():
		return false
	case outer.isQuote():
		return !inner.isQuote()
	case outer.isStyle():
		return !inner.isCode()
	default:
		return inner.isStyle()
	}
}

// setText sets m's text and entities, including those that Telegram detects by itself.
func (m *message) setText(text string, given []Entity) {
	m.Text = text
	m.Entities = slices.Concat(given, detect(text, given))
	slices.SortStableFunc(m.Entities, func(a, b Entity) int { return cmp.Or(a.Offset-b.Offset, b.Length-a.Length) })
	for _, e := range m.Entities {
		switch {
		case e.is("mention"):
			m.recordMention(e.In(text))
		case e.is("text_mention"):
			m.recordMention("tg://user")
		default:
			m.recordLinkMention(e.URL)
		}
	}
}

func (m *message) recordLinkMention(address string) {
	if strings.HasPrefix(strings.ToLower(address), "tg:") {
		m.recordMention(address)
	}
}

func (m *message) recordMention(mention string) {
	if !slices.Contains(m.Notified, mention) {
		m.Notified = append(slices.Clip(m.Notified), mention)
	}
}

var detectable = regexp.MustCompile(`@\w{2,32}|/\w{1,64}(?:@\w{3,32})?`)

// detect finds the mentions and commands that stand apart from other words, outside code and links.
func detect(text string, given []Entity) (found []Entity) {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }
	for _, at := range detectable.FindAllStringIndex(text, -1) {
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		after, _ := utf8.DecodeRuneInString(text[at[1]:])
		e := Entity{Type: "mention", Offset: utf16Len(text[:at[0]]), Length: at[1] - at[0]}
		if text[at[0]] == '/' {
			e.Type = "bot_command"
		}
		inPath := e.is("bot_command") && (before == '/' || after == '/')
		covered := slices.ContainsFunc(given, func(o Entity) bool { return o.overlaps(e) && !o.isStyle() && !o.isQuote() })
		if !inWord(before) && !inWord(after) && !inPath && !covered {
			found = append(found, e)
		}
	}
	return found
}
