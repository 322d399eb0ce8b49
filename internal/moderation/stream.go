package moderation

import (
	"strings"
	"unicode/utf8"
)

// Stream says how much of a text that is still being written may be shown. Its cost is in proportion
// to the length of the text, however small the pieces. Only one goroutine uses it.
type Stream struct {
	masker  Masker
	scanner scanner

	text    string          // as of the last call
	settled int             // the length of text whose masks nothing that follows can change
	masked  strings.Builder // that part, with its masks
	// inNumber means that the text ends in a number, or in a gap or a sign after which one may go on.
	inNumber bool
	shown    int // how much of masked may be shown
	blocked  bool
}

// NewStream returns a stream for one text. The words may be nil.
func NewStream(masker Masker, words *Words) *Stream {
	return &Stream{masker: masker, scanner: scanner{Words: words}}
}

// Showable takes the whole text so far, which may also start over. It returns the text masked, and without an
// ending that could become personal data or a blocked word. Once a blocked word has come, the result grows no more.
func (s *Stream) Showable(text string) string {
	if !strings.HasPrefix(text, s.text) {
		*s = *NewStream(s.masker, s.scanner.Words)
	}
	if s.blocked {
		return s.masked.String()[:s.shown]
	}
	piece := s.masker.String(s.settle(text))
	s.masked.WriteString(piece)
	if s.scanner.Words == nil {
		return s.masked.String()
	}
	s.blocked = s.scanner.scan(piece).word != ""
	if !s.blocked {
		s.shown = s.scanner.settled()
	}
	return s.masked.String()[:s.shown]
}

// settle reads what is new in the text. It returns the next piece that can be masked by itself,
// which ends in a character that is part of no number or address.
func (s *Stream) settle(text string) string {
	from := s.settled
	at := len(s.text)
	for utf8.FullRuneInString(text[at:]) {
		r, size := firstRune(text[at:])
		at += size
		s.inNumber = isDigit(r) || (s.inNumber && isInGap(r))
		mayContinue := s.inNumber || isInLocalPart(r) || strings.ContainsRune(`@\(`, r)
		if !mayContinue || len(s.masker.Kinds) == 0 {
			s.settled = at
		}
	}
	s.text = text[:at]
	return text[from:s.settled]
}
