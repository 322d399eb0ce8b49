package llm

import "strings"

// A tagKind says what a piece of a model's own markup means.
type tagKind int

const (
	notATag tagKind = iota
	opensReasoning
	closesReasoning
	opensHeader // the header of a gpt-oss message, which names its channel and ends with endOfHeader
	leakedCall  // the start of a tool call that the server has not parsed
	separator   // a token that only frames a message
)

const endOfHeader = "<|message|>"

// A tag is a piece of markup that reaches the gateway when a server does not parse it.
type tag struct {
	text string
	kind tagKind
	// inProse marks a tag that is ordinary XML or text. Within a sentence it is taken as a word of that sentence.
	inProse bool
}

var knownTags = indexTags(
	proseTags(opensReasoning, "<think>", "<thinking>", "<thought>", "<mm:think>", "<seed:think>", "[THINK]", "◁think▷"),
	proseTags(closesReasoning, "</think>", "</thinking>", "</thought>", "</mm:think>", "</seed:think>", "[/THINK]", "◁/think▷"),
	proseTags(leakedCall, "<tool_call>", "<function_calls>", "<function=", "<invoke name="),

	tokenTags(opensReasoning, "<|channel>thought", "<|START_THINKING|>", "<|begin_of_thought|>"),
	tokenTags(closesReasoning, "<channel|>", "<|END_THINKING|>", "<|end_of_thought|>"),
	tokenTags(opensHeader, "<|channel|>", "<|start|>"),
	tokenTags(leakedCall, "<minimax:tool_call>", "<seed:tool_call>", "<｜DSML｜", "<｜｜DSML｜", "<|DSML|", "<｜tool▁call", "<|tool_call",
		"[TOOL_CALLS]", "<|python_tag|>", "<|START_ACTION|>", "<|FunctionCallBegin|>", "<start_function_call>"),
	tokenTags(separator, "<|end|>", "<|return|>", "<|call|>", endOfHeader, "<|im_start|>assistant", "<|im_end|>", "<|endoftext|>",
		"<|eot_id|>", "<|eom_id|>", "<start_of_turn>model", "<end_of_turn>", "<|turn>model", "<turn|>", "<|tool_response>",
		"<｜end▁of▁sentence｜>", "<｜Assistant｜>", "<|assistant|>", "<|user|>", "<|observation|>", "<|begin_of_box|>", "<|end_of_box|>",
		"<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|begin_of_solution|>", "<|end_of_solution|>"),
)

func tokenTags(kind tagKind, texts ...string) (tags []tag) {
	for _, text := range texts {
		tags = append(tags, tag{text: text, kind: kind})
	}
	return tags
}

func proseTags(kind tagKind, texts ...string) []tag {
	tags := tokenTags(kind, texts...)
	for i := range tags {
		tags[i].inProse = true
	}
	return tags
}

// indexTags sorts tags by their first byte.
func indexTags(groups ...[]tag) (index [256][]tag) {
	for _, group := range groups {
		for _, t := range group {
			index[t.text[0]] = append(index[t.text[0]], t)
		}
	}
	return index
}

// nextTagStart returns the offset of the first byte that a tag can begin with, or len(text).
func nextTagStart(text string) int {
	for i := range len(text) {
		if knownTags[text[i]] != nil {
			return i
		}
	}
	return len(text)
}

// tagAt returns the tag that text begins with, or else its first byte as notATag. undecided is set if
// more text is needed: text may be the start of a tag, or is a tag whose meaning depends on the byte after it.
func tagAt(text string) (found tag, undecided bool) {
	for _, t := range knownTags[text[0]] {
		if strings.HasPrefix(text, t.text) {
			return t, len(text) == len(t.text)
		}
		undecided = undecided || strings.HasPrefix(t.text, text)
	}
	return tag{text: text[:1]}, undecided
}

// A tagPlace describes where in the text a tag stands.
type tagPlace struct {
	lineStart     bool // only white space is before it in its line
	afterSentence bool // the last character before it, apart from white space, ends a sentence
	before, after byte // the bytes beside it; a line feed at either end of the text
}

// isMentioned reports whether the model is writing about the tag, rather than using it.
func (t tag) isMentioned(at tagPlace) bool {
	const firstNonASCII = 0x80
	spaced := at.before == ' ' && !at.lineStart
	quoted := strings.IndexByte(`"'(`, at.before) >= 0 && strings.IndexByte(`"')`, at.after) >= 0
	switch {
	case quoted:
		return true
	case !t.inProse:
		return spaced && !at.afterSentence && strings.IndexByte(" ,.;", at.after) >= 0
	case t.kind == closesReasoning && (at.lineStart || at.afterSentence):
		return at.after == ' ' && (spaced || at.lineStart)
	case t.kind == closesReasoning: // Chinese has no spaces to go by
		return spaced || (at.before >= firstNonASCII && at.after != '\n')
	case t.kind == leakedCall && at.after == '{':
		return false
	}
	return !at.lineStart && (!at.afterSentence || at.after == ' ')
}

func endsSentence(text string) bool {
	for _, end := range []string{".", "!", "?", "。", "！", "？"} {
		if strings.HasSuffix(text, end) {
			return true
		}
	}
	return false
}
