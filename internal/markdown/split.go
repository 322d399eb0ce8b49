package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// Limits are what a platform accepts in one message.
type Limits struct {
	MaxSize   int              // 0: no limit. Only a part of a single rune can exceed it.
	Size      func(string) int // measures text as the platform encodes it, and must be additive; nil: len
	MaxTables int              // 0: no limit
}

func (l Limits) size(s string) int {
	if l.Size == nil {
		return len(s)
	}
	return l.Size(s)
}

func (l Limits) allows(size, tables int) bool {
	sizeOK := l.MaxSize <= 0 || size <= l.MaxSize
	tablesOK := l.MaxTables <= 0 || tables <= l.MaxTables
	return sizeOK && tablesOK
}

// CountTables returns how many tables source shows. Tables inside code do not count.
func CountTables(source string) int {
	if !strings.Contains(source, "-") {
		return 0
	}
	count := 0
	walk(newParser().Parse(text.NewReader([]byte(source))), func(node ast.Node) {
		if node.Kind() == east.KindTable {
			count++
		}
	})
	return count
}

// Split cuts source into parts that are within the limits, not blank, and each a
// document of its own. A source that fits is returned as it is.
//
// Split cuts between blocks where possible, then between lines, words and finally
// runes. A fence is closed and reopened, a table repeats its header, and a link
// reference definition goes with each part that uses it. The parts are rebuilt
// from the parsed document, so spacing may change and indented code is fenced.
func Split(source string, limits Limits) []string {
	if isBlank(source) {
		return nil
	}
	if limits.allows(limits.size(source), 0) && (limits.MaxTables <= 0 || CountTables(source) <= limits.MaxTables) {
		return []string{source}
	}
	s := newSplitter(source, limits)
	for from := 0; from < len(s.blocks); {
		to := from + 1
		for to < len(s.blocks) && belongTogether(s.blocks[to-1], s.blocks[to]) {
			to++
		}
		s.place(from, to)
		from = to
	}
	s.placeUnusedDefinitions()
	s.flush()
	return s.parts
}

// belongTogether reports whether two adjacent blocks should stay in one part if they can.
func belongTogether(a, b block) bool {
	sameContainer := len(a.path) > 0 && len(b.path) > 0 && a.path[0] == b.path[0]
	return a.heading || sameContainer
}

// place writes blocks[from:to] into one part if they fit, and otherwise into as few as possible.
func (s *splitter) place(from, to int) {
	whole := func() bool {
		for i := from; i < to; i++ {
			if !s.write(i, s.blocks[i], s.blocks[i].lines...) {
				return false
			}
		}
		return true
	}
	if s.tryHereOrInNewPart(whole) {
		return
	}
	if to-from == 1 {
		s.placeLines(from, s.blocks[from])
		return
	}
	for i := from; i < to; i++ {
		s.place(i, i+1)
	}
}

// placeLines spreads the lines of a block that is too large for one part over several parts.
func (s *splitter) placeLines(index int, b block) {
	if b.kind == code && !s.hasRoomForLines(b) { // the info string may be what is too long
		fence := b.tail[0]
		if info := b.head[0][len(fence):]; info != "" {
			b.head = []string{lengthenFence(fence, info)}
			b.lines = slices.Concat([]string{info}, b.lines)
			b.tail = b.head
		}
	}
	if len(b.lines) == 0 || !s.hasRoomForLines(b) {
		s.placeAsText(index, b)
		return
	}
	for i, line := range b.lines {
		if s.placeWhole(index, b, line) {
			continue
		}
		if b.kind != table {
			s.placePieces(index, b, line)
			continue
		}
		if i == 0 {
			s.placeWhole(index, b) // the header alone
		}
		// A piece of a row would put cells under the wrong heading, so the row becomes prose.
		s.flush()
		s.placeLines(index, block{kind: prose, lines: []string{line}, path: b.path})
		s.flush()
	}
}

// placeWhole writes lines of b into one part, and reports whether they fit.
func (s *splitter) placeWhole(index int, b block, lines ...string) bool {
	return s.tryHereOrInNewPart(func() bool { return s.write(index, b, lines...) })
}

// tryHereOrInNewPart reports whether write succeeded in the current part or, failing that, in a new one.
func (s *splitter) tryHereOrInNewPart(write func() bool) bool {
	if s.try(write) {
		return true
	}
	return s.tryInNewPart(write)
}

// placePieces spreads a line that is too long for one part over several parts.
func (s *splitter) placePieces(index int, b block, line string) {
	if s.part.size > s.limits.MaxSize/2 || s.part.last == index {
		s.flush()
	}
	for {
		if b.kind != code {
			line = strings.Trim(line, space)
		}
		n := s.placePiece(index, b, line)
		if n == len(line) {
			return
		}
		s.flush()
		if n > 0 && b.kind == marked {
			b.kind = prose
		}
		line = line[n:]
	}
}

// placePiece writes as much of line as fits and returns the number of bytes written.
func (s *splitter) placePiece(index int, b block, line string) int {
	room := s.limits.MaxSize - s.part.size - s.overhead(b)
	// room ignores any escape and link definitions that the piece needs, so it shrinks until the piece fits.
	for ; room > 0; room -= room/4 + 1 {
		n := s.limits.cut(line, room, b.kind != code)
		written := s.try(func() bool { return s.write(index, b, line[:n]) })
		if written {
			return n
		}
	}
	if !s.part.empty() {
		return 0
	}
	n := s.limits.cut(line, s.limits.MaxSize, false)
	s.emit(line[:n])
	return n
}

// placeAsText splits b as plain text. It is the last resort, for a block whose overhead
// leaves no room for its lines.
func (s *splitter) placeAsText(index int, b block) {
	s.flush()
	lines := slices.Concat(b.head, b.lines, b.tail)
	s.part.last = index
	lines[0] = s.prefix(b.path, true) + lines[0]
	s.part = s.part.next()
	for _, part := range SplitText(strings.Join(lines, "\n"), s.limits) {
		if s.limits.allows(0, CountTables(part)) {
			s.emit(part)
			continue
		}
		// Without its fence, the code reads as too many tables. A single line is never a table.
		for line := range strings.Lines(part) {
			s.emit(line)
		}
	}
}

// placeUnusedDefinitions appends the link definitions that no part has used.
func (s *splitter) placeUnusedDefinitions() {
	unused := block{kind: prose}
	for _, d := range s.definitions {
		if !d.carried && !slices.Contains(s.part.definitions, d) {
			unused.lines = append(unused.lines, d.line)
		}
	}
	if len(unused.lines) == 0 {
		return
	}
	s.byLabel = nil
	if !s.part.empty() {
		hidden := unused
		hidden.kind = marked
		written := s.try(func() bool { return s.write(len(s.blocks), hidden, hidden.lines...) })
		if written {
			return
		}
	}
	// Definitions alone would make a part that shows nothing, so they are written as text.
	s.placeLines(len(s.blocks), unused)
}
