package llm

import "strings"

type tagKind int

const (
	notATag tagKind = iota
	opensReasoning
	closesReasoning
	leakedCall
	leakedCallAtLineStart // in the middle of a line, the model may only be mentioning the tag
)

var knownTags = []struct {
	text string
	kind tagKind
}{
	{"<think>", opensReasoning}, {"<thinking>", opensReasoning}, {"<thought>", opensReasoning}, {"<mm:think>", opensReasoning},
	{"</think>", closesReasoning}, {"</thinking>", closesReasoning}, {"</thought>", closesReasoning}, {"</mm:think>", closesReasoning},
	{"<minimax:tool_call>", leakedCall}, {"<｜DSML｜", leakedCall}, {"<｜｜DSML｜", leakedCall}, {"<|DSML|", leakedCall},
	{"<｜tool▁call", leakedCall}, {"<|tool_call", leakedCall},
	{"<tool_call>", leakedCallAtLineStart}, {"<function_calls>", leakedCallAtLineStart},
	{"<function=", leakedCallAtLineStart}, {"<invoke name=", leakedCallAtLineStart},
}

// thinkFilter splits a model's content, as it streams, into the text that people may see and the reasoning and
// tool-call markup that they must not. A tag inside Markdown code counts as text.
type thinkFilter struct {
	text, reasoning strings.Builder
	pending         string // the end of the content, if it may be the start of a tag
	code            codeSpans

	// holdText hides the text so far. It is set for a model whose chat template opens the think tag itself, so
	// that its output may be reasoning until a closing tag arrives.
	holdText             bool
	inThinkTags          bool // the content is now between think tags
	sawReasoning         bool // some reasoning has been seen, so what is outside tags is text
	closedWithoutOpening bool // a closing tag came without an opening tag
	leakedCall           bool // the rest of the content is a tool call written as text

	// inlineTag is the latest opening tag, if it stood in the middle of a line.
	inlineTag string
	// inlineTagAt is the offset in reasoning of what followed inlineTag.
	inlineTagAt int
}

// writeReasoning adds reasoning that is already separate from the content.
func (f *thinkFilter) writeReasoning(piece string) {
	f.reasoning.WriteString(piece)
	f.sawReasoning = true
	f.holdText = false
}

// write adds a piece of content, which may end in the middle of a tag.
func (f *thinkFilter) write(piece string) {
	rest := f.pending + piece
	f.pending = ""
	for rest != "" && !f.leakedCall {
		at := strings.IndexByte(rest, '<')
		if at < 0 {
			f.appendPiece(rest)
			return
		}
		f.appendPiece(rest[:at])
		rest = rest[at:]
		tag, kind, partial := tagAt(rest)
		if partial {
			f.pending = rest
			return
		}
		if !f.applyTag(tag, kind) {
			f.appendPiece(tag)
		}
		rest = rest[len(tag):]
	}
}

// tagAt returns the tag that text begins with. partial is set if text is too short to tell.
func tagAt(text string) (tag string, kind tagKind, partial bool) {
	for _, m := range knownTags {
		if strings.HasPrefix(text, m.text) {
			return m.text, m.kind, false
		}
		partial = partial || strings.HasPrefix(m.text, text)
	}
	return "<", notATag, partial
}

// applyTag changes the filter's state for a tag. It reports false if the tag is ordinary text at this place.
func (f *thinkFilter) applyTag(tag string, kind tagKind) bool {
	switch {
	case f.inThinkTags:
		f.inThinkTags = kind != closesReasoning
		return !f.inThinkTags
	case kind == notATag, f.code.inCode() && (!f.holdText || kind != closesReasoning):
		return false
	case kind == opensReasoning:
		f.inThinkTags = true
		f.sawReasoning = true
		f.holdText = false
		f.inlineTag = ""
		if !f.atLineStart() {
			f.inlineTag = tag
			f.inlineTagAt = f.reasoning.Len()
		}
	case kind == closesReasoning && !f.sawReasoning:
		f.writeReasoning(f.text.String())
		f.text.Reset()
		f.code = codeSpans{}
		f.closedWithoutOpening = true
	case kind == leakedCall, kind == leakedCallAtLineStart && f.atLineStart():
		f.leakedCall = true
	case kind == leakedCallAtLineStart:
		return false
	}
	return true
}

func (f *thinkFilter) appendPiece(piece string) {
	if f.inThinkTags {
		f.reasoning.WriteString(piece)
		return
	}
	f.text.WriteString(piece)
	f.code.scan(piece)
}

func (f *thinkFilter) atLineStart() bool {
	text := strings.TrimRight(f.text.String(), " \t")
	return text == "" || text[len(text)-1] == '\n'
}

// finish releases the text that was held back. Call it only if the model ended its answer normally.
func (f *thinkFilter) finish() {
	f.appendPiece(f.pending)
	f.pending = ""
	f.holdText = false
	if f.inThinkTags && f.inlineTag != "" { // the tag was never closed, so the model was only mentioning it
		reasoning := f.reasoning.String()
		f.text.WriteString(f.inlineTag + reasoning[f.inlineTagAt:])
		f.reasoning.Reset()
		f.reasoning.WriteString(reasoning[:f.inlineTagAt])
	}
}

// visible returns the text that is known not to be reasoning.
func (f *thinkFilter) visible() string {
	if f.holdText {
		return ""
	}
	return strings.TrimSpace(f.text.String())
}

// codeSpans tracks whether a streamed Markdown text is inside a code span or a fenced block.
type codeSpans struct {
	run    int // how many backticks the text ends with
	opener int // how many backticks opened the code, or 0 outside code
}

func (c *codeSpans) scan(piece string) {
	const fence = 3
	for i := range len(piece) {
		if piece[i] == '`' {
			c.run++
			continue
		}
		c.opener = c.afterRun()
		c.run = 0
		if piece[i] == '\n' && c.opener < fence {
			c.opener = 0
		}
	}
}

// afterRun returns the value that opener takes if the current run of backticks ends here.
func (c *codeSpans) afterRun() (opener int) {
	switch {
	case c.opener == 0:
		return c.run
	case c.run >= c.opener:
		return 0
	}
	return c.opener
}

func (c *codeSpans) inCode() bool { return c.afterRun() > 0 }
