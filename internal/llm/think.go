package llm

import (
	"slices"
	"strings"
)

// maxHeader is the length beyond which what began like a message's header is taken as text.
const maxHeader = 256

// tagJoiners are what stands between the two think tags in a sentence that begins by naming both.
var tagJoiners = []string{"and", "or", "/", "和", "与", "、"}

// thinkFilter splits a model's content, as it streams, into the text that people may see and the reasoning and
// markup that they must not. A tag counts as text inside Markdown code, and where a sentence only mentions it.
// Each write costs time in proportion to its piece.
type thinkFilter struct {
	text      visibleText
	reasoning strings.Builder
	pending   string // the end of the content, if it may be the start of a tag or a header

	// holdText hides the text so far. It is set for a model whose chat template opens the think tag itself, so
	// that its output may be reasoning until a closing tag arrives.
	holdText             bool
	inReasoning          bool // the content is now reasoning
	sawReasoning         bool // some reasoning has been seen, so what is outside tags is text
	closedWithoutOpening bool // a closing tag came without an opening tag
	mentionedOpening     bool // the text holds an opening tag that it has not closed
	leakedCall           bool // the rest of the content is a tool call written as text
	finished             bool

	opening   tag // the tag that began the current reasoning
	openingAt int // the offset in reasoning of what followed it
}

// writeReasoning adds reasoning that is already separate from the content.
func (f *thinkFilter) writeReasoning(piece string) {
	f.reasoning.WriteString(piece)
	f.sawReasoning = true
	f.holdText = false
}

// write adds a piece of content, which may end in the middle of a tag.
func (f *thinkFilter) write(piece string) { f.consume(f.pending+piece, false) }

// consume sorts content into text, reasoning and markup. Unless it is the last, it leaves in pending what it cannot decide yet.
func (f *thinkFilter) consume(rest string, last bool) {
	f.pending = ""
	for !f.leakedCall {
		at := nextTagStart(rest)
		f.appendPiece(rest[:at])
		rest = rest[at:]
		if rest == "" {
			return
		}
		found, undecided := tagAt(rest)
		if found.kind == opensHeader {
			found, undecided = headerAt(rest, found)
		}
		if undecided && !last {
			f.pending = rest
			return
		}
		rest = rest[len(found.text):]
		if !f.applyTag(found, rest) {
			f.appendPiece(found.text)
		}
	}
}

// headerAt extends the tag that text begins with to the end of its header. If no header follows,
// the tag and the name of the role or channel after it are only a separator.
func headerAt(text string, start tag) (header tag, undecided bool) {
	candidate := text[:min(len(text), maxHeader)]
	fields, _, complete := strings.Cut(candidate, endOfHeader)
	mayBeHeader := !strings.ContainsAny(fields, "\n`") && !strings.HasPrefix(fields, start.text+" ")
	if complete && mayBeHeader {
		return tag{text: fields + endOfHeader, kind: opensHeader}, false
	}
	afterName := strings.TrimLeft(candidate[len(start.text):], "abcdefghijklmnopqrstuvwxyz")
	return tag{text: strings.TrimSuffix(candidate, afterName), kind: separator}, mayBeHeader && len(text) < maxHeader
}

// applyTag changes the filter's state for a tag that rest follows. It reports false if the tag is ordinary content at this place.
func (f *thinkFilter) applyTag(found tag, rest string) bool {
	if found.kind == notATag {
		return false
	}
	if f.inReasoning {
		return f.applyTagInReasoning(found)
	}
	if f.isText(found, rest) {
		f.mentionedOpening = found.kind == opensReasoning || (f.mentionedOpening && found.kind != closesReasoning)
		return false
	}
	switch found.kind {
	case opensHeader:
		f.beginMessage(found)
	case opensReasoning:
		f.beginReasoning(found)
	case closesReasoning:
		if !f.sawReasoning {
			f.writeReasoning(f.text.String())
			f.text = visibleText{}
			f.closedWithoutOpening = true
		}
	case leakedCall:
		f.leakedCall = true
	}
	return true
}

// isText reports whether a tag outside reasoning is part of the text.
func (f *thinkFilter) isText(found tag, rest string) bool {
	place := f.text.place(rest)
	if found.kind == closesReasoning && f.holdText {
		return place.before == ' ' && place.after == ' '
	}
	closesMention := found.kind == closesReasoning && f.mentionedOpening && !place.lineStart
	return f.text.code.inCode() || closesMention || found.isMentioned(place)
}

func (f *thinkFilter) applyTagInReasoning(found tag) bool {
	inMessage := f.opening.kind == opensHeader
	switch {
	case found.kind == opensHeader:
		f.beginMessage(found)
	case found.kind == separator && inMessage:
		f.inReasoning = false
	case found.kind == closesReasoning && !inMessage:
		f.inReasoning = false
		if slices.Contains(tagJoiners, strings.Trim(f.reasoning.String()[f.openingAt:], " ")) {
			f.returnReasoningToText()
			return false
		}
	default:
		return false
	}
	return true
}

// beginMessage follows a gpt-oss header: to a recipient it begins a call, and on the analysis channel reasoning.
func (f *thinkFilter) beginMessage(header tag) {
	switch {
	case strings.Contains(header.text, "to="):
		f.leakedCall = true
	case strings.Contains(header.text, "analysis"):
		f.beginReasoning(header)
	default:
		f.inReasoning = false
		f.holdText = false
		f.text.add("\n\n")
	}
}

func (f *thinkFilter) beginReasoning(opening tag) {
	f.writeReasoning("")
	f.inReasoning = true
	f.opening = opening
	f.openingAt = f.reasoning.Len()
}

// returnReasoningToText undoes the latest opening tag, which has turned out to be only mentioned.
func (f *thinkFilter) returnReasoningToText() {
	f.text.add(f.opening.text + f.reasoning.String()[f.openingAt:])
	if f.openingAt == 0 {
		f.reasoning.Reset()
	}
}

func (f *thinkFilter) appendPiece(piece string) {
	if f.inReasoning {
		f.reasoning.WriteString(piece)
		return
	}
	f.text.add(piece)
}

// finish releases the text that was held back. Call it only if the model ended its answer normally.
func (f *thinkFilter) finish() {
	f.consume(f.pending, true)
	f.holdText = false
	if f.inReasoning && f.opening.inProse && strings.HasPrefix(f.reasoning.String()[f.openingAt:], " ") {
		f.returnReasoningToText() // a sentence that begins with the tag, and never closes it
	}
	f.finished = true
	if beginsWithBareAnalysis(f.text.trimmed()) {
		f.splitBareChannels()
	}
}

// beginsWithBareAnalysis reports whether text begins as gpt-oss's reasoning does
// when a server removes the special tokens and parses nothing: "analysisThe user asks…".
func beginsWithBareAnalysis(text string) bool {
	rest, found := strings.CutPrefix(text, "analysis")
	return found && rest != "" && 'A' <= rest[0] && rest[0] <= 'Z'
}

// splitBareChannels moves such reasoning out of the text, if an answer or a call follows it.
func (f *thinkFilter) splitBareChannels() {
	thought, answer, answered := strings.Cut(f.text.String(), "assistantfinal")
	f.leakedCall = f.leakedCall || strings.Contains(thought, "assistantcommentary to=")
	if answered || f.leakedCall {
		f.writeReasoning(thought)
		f.text = visibleText{}
		f.text.add(answer)
	}
}

// visible returns the text that is known not to be reasoning.
func (f *thinkFilter) visible() string {
	if f.holdText || (!f.finished && beginsWithBareAnalysis(f.text.trimmed())) {
		return ""
	}
	return f.text.trimmed()
}
