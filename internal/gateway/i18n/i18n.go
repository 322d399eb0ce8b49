// Package i18n holds what the gateway says in its own voice, in English and Chinese.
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

// Phrase is one thing to say. Both wordings are formats that take the same arguments.
type Phrase struct{ English, Chinese string }

// In words the phrase. Any language but Chinese gets English.
func (p Phrase) In(language chat.Language, args ...any) string {
	return fmt.Sprintf(language.Pick(p.English, p.Chinese), args...)
}

// Quote returns the start of someone's text, on one line, as Markdown that shows just that text.
func Quote(text string) string {
	const most = 60
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 16*most)]), " "))
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	return "“" + markdown.Escape(string(runes)) + "”"
}

// FormatTime writes a time for people, in the daemon's time zone.
func FormatTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// Lines joins the texts that are not empty, a line each.
func Lines(texts ...string) string { return join("\n", texts) }

// Paragraphs joins the texts that are not empty, a paragraph each.
func Paragraphs(texts ...string) string { return join("\n\n", texts) }

func join(separator string, texts []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), separator)
}

// Detect returns the language to answer text in, or "" if text gives no hint.
func Detect(text string) chat.Language {
	switch {
	case strings.ContainsFunc(text, isKana):
		return chat.English
	case strings.ContainsFunc(text, isHan):
		return chat.Chinese
	case strings.ContainsFunc(text, unicode.IsLetter):
		return chat.English
	}
	return ""
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// isKana tells Japanese from Chinese, since both are written with Han characters.
func isKana(r rune) bool { return unicode.In(r, unicode.Hiragana, unicode.Katakana) }
