package openai

import "strings"

// partialJSON is JSON that arrives in fragments. It follows the braces, so that it parses the text only once:
// when the outermost brace closes.
type partialJSON struct {
	text              strings.Builder
	depth             int
	inString, escaped bool
	closed            bool // the outermost brace has closed
	valid             bool // it closed a valid object, and only white space has followed
}

func (p *partialJSON) add(fragment string) {
	p.text.WriteString(fragment)
	if p.closed {
		p.valid = p.valid && strings.TrimSpace(fragment) == ""
		return
	}
	for _, char := range []byte(fragment) {
		switch {
		case p.escaped:
			p.escaped = false
		case char == '"':
			p.inString = !p.inString
		case p.inString:
			p.escaped = char == '\\'
		case char == '{':
			p.depth++
		case char == '}':
			p.depth--
			p.closed = p.closed || p.depth == 0
		}
	}
	p.valid = p.closed && isObject(p.text.String())
}

// isObject reports whether the text so far is one whole JSON object.
func (p *partialJSON) isObject() bool { return p.valid }
