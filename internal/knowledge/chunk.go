package knowledge

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"gatewayd/internal/documents"
	"gatewayd/internal/store"
)

const (
	// maxChunk is the size in bytes of the longest chunk of prose: about 330 English words or 660 Chinese characters.
	maxChunk = 2000
	// maxWhole is the size of the largest table or code block that stays in one chunk.
	maxWhole = 6000
	// maxHeading bounds a heading in the name of a section.
	maxHeading = 200
	// maxChunks bounds the chunks of one document, which are all in memory at once.
	maxChunks = 50_000
)

// split cuts Markdown into chunks. None crosses a heading or the start of a page.
// It refuses a document that has no text, or too many sections.
func split(markdown string) ([]store.KnowledgeChunk, error) {
	var c chunker
	for b := range blocks(markdown) {
		if len(c.chunks) > maxChunks {
			return nil, documents.Refusal(fmt.Sprintf("it has more than %d passages; split it", maxChunks))
		}
		switch b.kind {
		case headingBlock:
			c.startSection(b.number, b.text)
		case pageBlock:
			c.flush()
			c.page = b.number
		case tableBlock:
			c.addWhole(b.text, splitTable)
		case codeBlock:
			c.addWhole(b.text, splitProse)
		case proseBlock:
			c.addProse(b.text)
		}
	}
	c.startSection(1, "")
	if len(c.chunks) == 0 {
		return nil, documents.Refusal("it has no text")
	}
	return c.chunks, nil
}

type chunker struct {
	chunks   []store.KnowledgeChunk
	headings [maxLevel]string // of the current section, by level
	// bare is the level of the last heading if no text has followed it, and otherwise zero.
	bare int
	page int
	text string // of the chunk that is being filled
}

func (c *chunker) startSection(level int, heading string) {
	if c.bare >= level { // the heading would be in no chunk, and people do write statements as headings
		c.text = c.headings[c.bare-1]
	}
	c.flush()
	clear(c.headings[level-1:])
	c.headings[level-1] = heading[:cutPoint(heading, maxHeading)]
	c.bare = level
	if len(heading) > maxHeading {
		c.addProse(heading)
	}
}

func (c *chunker) addProse(text string) {
	for _, piece := range splitProse(text) {
		c.add(piece, maxChunk)
	}
}

// addWhole adds a table or code, together with the text that introduces it. Only one that is too large is cut.
func (c *chunker) addWhole(text string, cut func(string) []string) {
	if len(text) <= maxWhole {
		c.add(text, maxWhole)
		return
	}
	for i, piece := range cut(text) {
		if i > 0 {
			c.flush()
		}
		c.add(piece, maxWhole)
	}
}

// add adds text to the current chunk, or to a new one if the current one is full or would grow beyond limit.
func (c *chunker) add(text string, limit int) {
	if len(c.text) >= maxChunk || len(c.text)+len("\n\n")+len(text) > limit {
		c.flush()
	}
	if c.text != "" {
		c.text += "\n\n"
	}
	c.text += text
	c.bare = 0
}

func (c *chunker) flush() {
	if c.text == "" {
		return
	}
	var path []string
	for _, heading := range c.headings {
		if heading != "" {
			path = append(path, heading)
		}
	}
	c.chunks = append(c.chunks, store.KnowledgeChunk{Section: strings.Join(path, " > "), Page: c.page, Text: c.text})
	c.text = ""
}

// splitProse cuts text into pieces of at most maxChunk.
func splitProse(text string) []string {
	var pieces []string
	for text != "" {
		end := cutPoint(text, maxChunk)
		if piece := strings.TrimRight(text[:end], " \t\n"); piece != "" {
			pieces = append(pieces, piece)
		}
		text = text[end:]
	}
	return pieces
}

// breaks lists where text may be cut, best first: after a sentence, a line, a clause or a word.
var breaks = [][]string{{"。", "！", "？", ". ", "! ", "? ", ".\n"}, {"\n"}, {"；", "，", "; ", ", "}, {" "}}

// cutPoint returns where to cut text so that the first piece has at most limit bytes.
func cutPoint(text string, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	for _, marks := range breaks {
		end := 0
		for _, mark := range marks {
			if at := strings.LastIndex(text[:limit], mark); at >= 0 {
				end = max(end, at+len(mark))
			}
		}
		if end > limit/2 {
			return end
		}
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// splitTable cuts a table between its rows, and starts each piece with its header.
func splitTable(table string) []string {
	lines := strings.SplitN(table, "\n", 3)
	if len(lines) < 3 || len(lines[0])+len(lines[1]) > maxChunk {
		return splitProse(table)
	}
	header := lines[0] + "\n" + lines[1]
	var pieces []string
	piece := header
	for row := range strings.SplitSeq(lines[2], "\n") {
		for _, part := range splitProse(row) {
			if len(piece)-len(header)+len(part) > maxChunk {
				pieces = append(pieces, piece)
				piece = header
			}
			piece += "\n" + part
		}
	}
	return append(pieces, piece)
}
