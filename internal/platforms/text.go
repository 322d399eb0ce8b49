package platforms

import (
	"unicode/utf8"

	"gatewayd/internal/chat"
)

// RepeatNote returns the words that go with a message which is sent again after an attempt of unknown outcome.
func RepeatNote(l chat.Language) string {
	return l.Pick("(Sent again: this may be a repeat.)", "（重新发送，可能与前一条重复。）")
}

// Truncate shortens text to limit characters, of which the last is then an ellipsis.
func Truncate(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}
