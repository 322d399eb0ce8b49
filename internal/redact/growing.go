package redact

import "strings"

// Growing redacts a text that is still being written, and reads each of its bytes once. Only one goroutine uses it.
type Growing struct {
	redactor *Redactor
	index    *index
	scanned  string          // the start of the text, in which every secret has been found
	masked   strings.Builder // the text up to done, with its masks
	done     int             // zero until a secret is found
}

// Growing returns a redactor for one text that grows.
func (r *Redactor) Growing() *Growing { return &Growing{redactor: r} }

// Partial returns what [Redactor.Partial] does. Pass the whole text so far, which may also start over.
func (g *Growing) Partial(text string) string {
	index := g.redactor.index.Load()
	end := index.partialSecretStart(text)
	if index != g.index || !strings.HasPrefix(text[:end], g.scanned) {
		*g = Growing{redactor: g.redactor, index: index}
	}
	g.done = index.maskRange(&g.masked, text, len(g.scanned), end, g.done)
	g.scanned = text[:end]
	if g.done == 0 {
		return g.scanned
	}
	if g.done > end { // a secret reaches into the ending that is held back, which may yet change
		masked := g.masked.String()
		g.index = nil
		return masked
	}
	g.masked.WriteString(text[g.done:end])
	g.done = end
	return g.masked.String()
}
