package redact

import (
	"slices"
	"strings"
)

// index finds strings of at least MinLength bytes, in a time that hardly grows with their
// number. It never changes once built.
type index struct {
	sorted   []string
	longest  int
	byStart  map[string][]string // keyed by the first MinLength bytes
	hasStart [1 << 16]bool       // indexed by the first two bytes; avoids most look-ups in byStart
}

func newIndex(secrets []secret) *index {
	x := &index{byStart: map[string][]string{}}
	for _, s := range secrets {
		x.sorted = append(x.sorted, s.forms...)
	}
	slices.Sort(x.sorted)
	for _, form := range x.sorted {
		x.longest = max(x.longest, len(form))
		x.byStart[form[:MinLength]] = append(x.byStart[form[:MinLength]], form)
		x.hasStart[firstTwoBytes(form)] = true
	}
	return x
}

func firstTwoBytes(s string) uint16 { return uint16(s[0])<<8 | uint16(s[1]) }

// match returns the length of the longest secret that text starts with, or 0.
func (x *index) match(text string) int {
	if len(text) < MinLength || !x.hasStart[firstTwoBytes(text)] {
		return 0
	}
	// In sorted order a string comes after its own prefixes.
	for _, form := range slices.Backward(x.byStart[text[:MinLength]]) {
		if strings.HasPrefix(text, form) {
			return len(form)
		}
	}
	return 0
}

// mask returns text[:end] with a Mask for each secret that starts there, even if it ends later.
func (x *index) mask(text string, end int) string {
	var out strings.Builder
	done := x.maskRange(&out, text, 0, end, 0)
	if done == 0 {
		return text[:end]
	}
	out.WriteString(text[min(done, end):end])
	return out.String()
}

// maskRange continues out, which accounts for text[:done], up to the last secret that starts in text[start:end].
// It returns how much of the text out then accounts for.
func (x *index) maskRange(out *strings.Builder, text string, start, end, done int) int {
	for i := start; i < end; i++ {
		n := x.match(text[i:])
		if n == 0 {
			continue
		}
		if i >= done {
			out.WriteString(text[done:i])
			out.WriteString(Mask)
		}
		done = max(done, i+n)
	}
	return done
}

// partialSecretStart returns the start of the longest suffix of text that could still grow into a secret, or
// len(text).
func (x *index) partialSecretStart(text string) int {
	for i := max(0, len(text)-x.longest); i < len(text); i++ {
		if len(text)-i >= 2 && !x.hasStart[firstTwoBytes(text[i:])] {
			continue
		}
		next, _ := slices.BinarySearch(x.sorted, text[i:]+"\x00")
		if next < len(x.sorted) && strings.HasPrefix(x.sorted[next], text[i:]) {
			return i
		}
	}
	return len(text)
}
