package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/util"
)

// maxGrowth limits the total size of the link definitions that are repeated in parts,
// as a multiple of the source's size.
const maxGrowth = 16

// A splitter writes the blocks of an outline into parts.
type splitter struct {
	*outline
	limits  Limits
	part    part
	parts   []string
	carried int // bytes of link definitions written to finished parts
}

// A part is the message being written. It grows only by appending, so restoring
// an earlier copy of the struct undoes the writes since.
type part struct {
	text        []byte
	closing     string // the tail that the last block still needs
	definitions []*definition
	size        int // of text, closing and definitions together
	tables      int
	after       int          // index of the last block that earlier parts hold in whole or in part, or -1
	last        int          // index of this part's last block, or -1
	path        []*container // the containers of the last block
}

func (p *part) empty() bool { return p.last < 0 }

// next returns the empty part that follows p.
func (p *part) next() part { return part{after: max(p.after, p.last), last: -1} }

func newSplitter(source string, limits Limits) *splitter {
	s := &splitter{outline: newOutline(source), limits: limits, part: part{after: -1, last: -1}}
	for label, d := range s.byLabel {
		d.size = limits.size("\n\n" + d.line)
		if !limits.allows(d.size+d.size/2, 0) {
			delete(s.byLabel, label) // the definition would leave too little room for the text that uses it
		}
	}
	return s
}

// try calls write, and restores the current part if write reports false.
func (s *splitter) try(write func() bool) bool {
	before := s.part
	ok := write()
	if !ok {
		s.part = before
	}
	return ok
}

// tryInNewPart calls write on a new part. If write reports true, the current part is
// finished and the new one takes its place. Otherwise nothing changes.
func (s *splitter) tryInNewPart(write func() bool) bool {
	before := s.part
	if before.empty() {
		return false
	}
	s.part = before.next()
	if !write() {
		s.part = before
		return false
	}
	s.finish(before)
	return true
}

// flush finishes the current part and starts an empty one.
func (s *splitter) flush() {
	s.finish(s.part)
	s.part = s.part.next()
}

// finish adds p to the result, with the link definitions that it uses.
func (s *splitter) finish(p part) {
	var text []byte
	// Definitions go first, where an unclosed HTML tag cannot hide them.
	for _, d := range p.definitions {
		text = append(text, d.line+"\n\n"...)
		d.carried = true
		s.carried += len(d.line)
	}
	if s.carried > maxGrowth*len(s.source) {
		s.byLabel = nil
	}
	s.emit(string(text) + string(p.text) + p.closing)
}

func (s *splitter) emit(part string) {
	if !isBlank(part) {
		s.parts = append(s.parts, part)
	}
}

// write adds lines of a block to the part, and reports whether it is still within the limits.
func (s *splitter) write(index int, b block, lines ...string) bool {
	if s.part.last != index {
		lines = s.open(index, b, lines)
	}
	for _, line := range lines {
		if !s.withinLimits() {
			return false
		}
		if b.kind == prose && strings.Trim(line, ruleRunes) == "" {
			line = escapeStart(line) // a cut can make it an underline or a delimiter row
		}
		s.addLine(b, "\n"+s.prefix(b.path, false), line)
	}
	return s.withinLimits()
}

func (s *splitter) withinLimits() bool { return s.limits.allows(s.part.size, s.part.tables) }

// open starts a block by writing its head or, if it has none, its first line.
// It returns the lines left to write.
func (s *splitter) open(index int, b block, lines []string) []string {
	p := &s.part
	if !p.empty() {
		p.text = append(p.text, p.closing...)
		s.add(s.separator(b))
	}
	p.last = index
	p.path = b.path
	p.closing = ""
	for _, line := range b.tail {
		p.closing += "\n" + s.prefix(b.path, false) + line
	}
	p.size += s.limits.size(p.closing)
	if b.kind == table {
		p.tables++
	}

	if len(b.head) > 0 {
		lines = slices.Concat(b.head, lines)
	}
	first := strings.TrimLeft(lines[0], space)
	if b.kind == prose && s.opensBlock(first) {
		first = escapeStart(first)
	}
	s.addLine(b, s.prefix(b.path, true), first)
	return lines[1:]
}

// separator returns the text that goes between the part's last block and b.
func (s *splitter) separator(b block) string {
	before := s.part.path
	shared := 0
	for shared < min(len(before), len(b.path)) && before[shared] == b.path[shared] {
		shared++
	}
	if b.tight && !slices.ContainsFunc(before[shared:], s.startedEarlier) {
		return "\n"
	}
	return "\n" + strings.TrimRight(s.prefix(before[:shared], false), " ") + "\n"
}

// prefix returns the quote markers, list markers and indentation for a line of the part's last block.
func (s *splitter) prefix(path []*container, firstLine bool) string {
	var prefix strings.Builder
	for _, c := range path {
		switch {
		case c.isQuote():
			prefix.WriteString(c.marker)
		case s.startedEarlier(c):
		case firstLine && c.first == s.part.last:
			prefix.WriteString(c.marker)
		default:
			prefix.WriteString(strings.Repeat(" ", len(c.marker)))
		}
	}
	return prefix.String()
}

// startedEarlier reports whether an earlier part shows the marker of c. The rest of such
// a list item is written without indentation, which would otherwise turn it into code.
func (s *splitter) startedEarlier(c *container) bool { return c.first <= s.part.after }

func (s *splitter) add(text string) {
	s.part.text = append(s.part.text, text...)
	s.part.size += s.limits.size(text)
}

func (s *splitter) addLine(b block, prefix, line string) {
	if line == "" {
		prefix = strings.TrimRight(prefix, " ")
	}
	start := len(s.part.text)
	s.add(prefix + line)
	if b.kind != code && len(s.byLabel) > 0 {
		s.carryDefinitions(start)
	}
}

// carryDefinitions adds the definition of each [label] that ends in the text from start on.
func (s *splitter) carryDefinitions(start int) {
	p := &s.part
	for end := start; end < len(p.text) && s.withinLimits(); end++ {
		if p.text[end] != ']' {
			continue
		}
		open := bytes.LastIndexAny(p.text[:end], "[]")
		if open < 0 || p.text[open] != '[' {
			continue
		}
		if d := s.byLabel[util.ToLinkReference(p.text[open+1:end])]; d != nil && !slices.Contains(p.definitions, d) {
			p.definitions = append(p.definitions, d)
			p.size += d.size
		}
	}
}

// overhead returns the size of b's head, tail and prefixes: the most that a part
// needs for b beyond one of its lines.
func (s *splitter) overhead(b block) int {
	margin := 0
	for _, c := range b.path {
		margin += s.limits.size(c.marker)
	}
	size := margin
	for _, line := range slices.Concat(b.head, b.tail) {
		size += margin + s.limits.size(line+"\n")
	}
	return size
}

// hasRoomForLines reports whether b's overhead leaves at least an eighth of a part for its lines.
func (s *splitter) hasRoomForLines(b block) bool {
	return s.overhead(b) <= s.limits.MaxSize-s.limits.MaxSize/8
}
