package moderation

import "unicode/utf8"

// A scanner looks for blocked words in one text, which it can read in pieces.
type scanner struct {
	*Words
	read int // the length of the text so far
	// previous is the class of the last character, and noClass after spacing.
	previous class
	// prefixes are the endings of the text with which a blocked word begins, longest first.
	prefixes []prefix
	// pending is a short word at the end of the text, which is blocked unless the next character continues it.
	pending match
	folded  []rune
}

type prefix struct {
	node       node
	start      int
	length     int  // in folded characters
	insideWord bool // it begins in the middle of a word of the text
}

// A match is a blocked word and its place. The zero value is no match.
type match struct {
	word       string
	start, end int
}

// scanToEnd reads the last piece of the text, and returns the first match.
func (s *scanner) scanToEnd(piece string) match {
	if found := s.scan(piece); found.word != "" {
		return found
	}
	return s.pending
}

// scan reads the next piece of the text, up to the first match. The scanner is of no use after a match.
func (s *scanner) scan(piece string) match {
	for piece != "" {
		r, size := utf8.DecodeRuneInString(piece)
		piece = piece[size:]
		start := s.read
		s.read += size
		s.folded = appendFolded(s.folded[:0], r)
		if len(s.folded) == 0 {
			if s.pending.word != "" {
				return s.pending
			}
			s.previous = noClass
		}
		for _, r := range s.folded {
			if found := s.advance(r, start); found.word != "" {
				return found
			}
		}
	}
	return match{}
}

// advance reads one folded character, which came from the text at start.
func (s *scanner) advance(r rune, start int) match {
	class := classOf(r)
	continuesWord := class != noClass && class == s.previous
	s.previous = class
	if s.pending.word != "" && !continuesWord {
		return s.pending
	}
	s.pending = match{}

	s.prefixes = append(s.prefixes, prefix{start: start, insideWord: continuesWord})
	kept := s.prefixes[:0]
	for _, p := range s.prefixes {
		next, exists := s.next[edge{p.node, r}]
		if !exists {
			continue
		}
		p.node = next
		p.length++
		kept = append(kept, p)
		if !s.isEnd[next] {
			continue
		}
		found := match{word: s.words[next], start: p.start, end: s.read}
		switch {
		case p.length >= longWord || (!p.insideWord && class == noClass):
			return found
		case !p.insideWord:
			s.pending = found
		}
	}
	s.prefixes = kept
	return match{}
}

// settled returns the length of the text in which no blocked word can begin, whatever follows.
func (s *scanner) settled() int {
	if len(s.prefixes) > 0 {
		return s.prefixes[0].start
	}
	return s.read
}
