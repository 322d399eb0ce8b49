// Package i18n lets the gateway speak English and Chinese. It holds the [Phrase] type and
// helpers that put replies together. Each phrase is declared beside the code that says it.
package i18n

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

// maxQuote is how many characters of a text [Quote] shows.
const maxQuote = 60

// Phrase is one thing to say, in each language. Both wordings are [fmt] formats that take the same arguments.
type Phrase struct {
	English string
	Chinese string
}

// In formats the phrase in a language. Any language but Chinese gets English.
func (p Phrase) In(language chat.Language, args ...any) string {
	return fmt.Sprintf(language.Pick(p.English, p.Chinese), args...)
}

// Quote returns the start of someone's text, on one line and in quotation marks, escaped as Markdown.
func Quote(text string) string {
	start := text[:min(len(text), 16*maxQuote)] // a long text costs no more than a short one
	oneLine := strings.Join(strings.Fields(start), " ")
	return "“" + markdown.Escape(Shorten(oneLine, maxQuote)) + "”"
}

// Shorten cuts text after limit characters, and marks the cut with an ellipsis.
func Shorten(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit]) + "…"
}

// Who identifies a person in Markdown. It always shows their id, since anyone can take any name.
func Who(p chat.Person) string {
	if p.Name == "" {
		return "`" + string(p.ID) + "`"
	}
	return Quote(p.Name) + " (`" + string(p.ID) + "`)"
}

// FormatTime formats a time for people to read, in the daemon's time zone.
func FormatTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// Lines joins the texts that are not empty, a line each.
func Lines(texts ...string) string { return joinNonEmpty(texts, "\n") }

// Paragraphs joins the texts that are not empty, a paragraph each.
func Paragraphs(texts ...string) string { return joinNonEmpty(texts, "\n\n") }

func joinNonEmpty(texts []string, separator string) string {
	nonEmpty := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
	return strings.Join(nonEmpty, separator)
}

// Detect returns the language in which to answer text, or "" if text has no letters.
func Detect(text string) chat.Language {
	switch {
	case strings.ContainsFunc(text, isKana): // Japanese uses Han characters too, but is not Chinese
		return chat.English
	case strings.ContainsFunc(text, isHan):
		return chat.Chinese
	case strings.ContainsFunc(text, unicode.IsLetter):
		return chat.English
	}
	return ""
}

// firstCJK is the lowest code point of a Han character or a kana. Characters below it need no look-up in a table.
const firstCJK = 0x2E80

func isHan(r rune) bool { return r >= firstCJK && unicode.Is(unicode.Han, r) }

func isKana(r rune) bool { return r >= firstCJK && unicode.In(r, unicode.Hiragana, unicode.Katakana) }
