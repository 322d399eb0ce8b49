package transcript

import (
	"slices"
	"strings"
	"unicode"
)

// NoReply is the control word by which a model says that it has nothing to say.
const NoReply = "NO_REPLY"

// controlWords holds NoReply, and the words with the same meaning that models have learnt from other gateways.
var controlWords = []string{NoReply, `NO\_REPLY`, "[SILENT]", "HEARTBEAT_OK"}

const (
	// Models decorate a control word with these characters.
	beforeControlWord = " \t`*\"[(<"
	afterControlWord  = " \t\r`*\"])>.。"
)

// WithoutControlWords returns a model's text as people are shown it. A control word is removed
// if it is the first line, the last line, or follows the last sentence. One within a sentence is only mentioned, and stays.
func WithoutControlWords(text string) string {
	text = strings.TrimSpace(text)
	first, rest, _ := strings.Cut(text, "\n")
	if isControlWord(first) {
		text = strings.TrimSpace(rest)
	}
	before, last := cutLastSentence(text)
	if isControlWord(last) {
		return before
	}
	return text
}

// WithoutControlWordsSoFar is [WithoutControlWords] for a text that is still growing. It also holds back the start of a control word.
func WithoutControlWordsSoFar(text string) string {
	text = WithoutControlWords(text)
	before, last := cutLastSentence(text)
	begun := strings.TrimLeft(last, beforeControlWord)
	begins := func(word string) bool { return strings.HasPrefix(strings.TrimLeft(word, beforeControlWord), begun) }
	if begun != "" && slices.ContainsFunc(controlWords, begins) {
		return before
	}
	return text
}

// IsNoReply reports whether a model's text is a control word and nothing else.
func IsNoReply(text string) bool {
	return strings.TrimSpace(text) != "" && WithoutControlWords(text) == ""
}

func isControlWord(text string) bool {
	bare := func(s string) string {
		return strings.TrimRight(strings.TrimLeft(s, beforeControlWord), afterControlWord)
	}
	return slices.ContainsFunc(controlWords, func(word string) bool {
		if word == "[SILENT]" && !strings.Contains(text, word) {
			return false // without its brackets it is an ordinary word
		}
		return strings.EqualFold(bare(text), bare(word))
	})
}

// cutLastSentence cuts text before its last sentence or line.
func cutLastSentence(text string) (before, last string) {
	if strings.HasSuffix(text, "```") {
		return "", text // it ends in a code block
	}
	body := strings.TrimRight(text, afterControlWord)
	before = strings.TrimRightFunc(body, func(r rune) bool { return !strings.ContainsRune("\n.!?。！？", r) })
	last = text[len(before):]
	if strings.HasSuffix(before, ".") && !strings.HasPrefix(last, " ") {
		return "", text // the dot is part of a name, such as Status.NO_REPLY
	}
	return strings.TrimRightFunc(before, unicode.IsSpace), last
}
