package llm

import "strings"

const whiteSpace = " \t\r\n"

// visibleText collects the text of a streamed answer. It answers questions about the text's end without reading the text again.
type visibleText struct {
	builder strings.Builder
	end     int  // the length without trailing white space
	midLine bool // the last line has more than white space
	code    codeSpans
}

// add appends a piece. White space at the start of the text is dropped.
func (v *visibleText) add(piece string) {
	if v.end == 0 {
		piece = strings.TrimLeft(piece, whiteSpace)
	}
	content := strings.TrimRight(piece, whiteSpace)
	if content != "" {
		v.end = v.builder.Len() + len(content)
		v.midLine = true
	}
	if strings.Contains(piece[len(content):], "\n") {
		v.midLine = false
	}
	v.builder.WriteString(piece)
	v.code.scan(piece)
}

func (v *visibleText) String() string  { return v.builder.String() }
func (v *visibleText) trimmed() string { return v.String()[:v.end] }

// place describes a tag that stands between this text and rest.
func (v *visibleText) place(rest string) tagPlace {
	at := tagPlace{lineStart: !v.midLine, afterSentence: endsSentence(v.trimmed()), before: '\n', after: '\n'}
	if text := v.String(); text != "" {
		at.before = text[len(text)-1]
	}
	if rest != "" {
		at.after = rest[0]
	}
	return at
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
