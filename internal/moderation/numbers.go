package moderation

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// maxDigits is the length of the longest number that is masked, a bank card's.
	maxDigits = 19
	// maxGap is the most characters between two groups of one number, as in "138 - 1234".
	maxGap = 3
	// maxRun bounds the groups that are in memory at once, for a text that is nothing but figures.
	maxRun = 256
)

// A group is a run of digits in a text.
type group struct {
	start, end int
	digits     string // in ASCII
	// gap is what separates the group from the one before it.
	gap gap
	// afterLetters means that the group continues a code such as SO2026, and beforeLetters that a code continues it.
	afterLetters, beforeLetters bool
}

type gap int

const (
	otherText gap = iota // the groups cannot belong to one number
	spaceGap             // spaces or brackets
	dashGap
	dotGap
)

func isInGap(r rune) bool {
	return r == '(' || r == ')' || r == '.' || isDash(r) || unicode.Is(unicode.Zs, r) || isInvisible(r)
}

// findNumbers returns the numbers of m's kinds in a text, in order.
func (m Masker) findNumbers(text string) (findings []finding) {
	var run []group // groups that may belong to one number
	plain := 0      // where the text after the last group or escape begins
	for at := 0; at < len(text); {
		r, size := firstRune(text[at:])
		switch {
		case isDigit(r):
			g := readGroup(text, at)
			g.afterLetters = endsInCode(text[plain:at], len(run) > 0 && run[len(run)-1].end == plain)
			if len(run) > 0 {
				g.gap = gapOf(text[run[len(run)-1].end:at])
			}
			switch {
			case g.gap == otherText:
				findings, run = m.findInRun(findings, text, run, 0)
			case len(run) == maxRun:
				findings, run = m.findInRun(findings, text, run, maxDigits)
			}
			run = append(run, g)
			at, plain = g.end, g.end
		case (r == '\\' || r == '%') && escapeLength(text[at:]) > 0:
			at += escapeLength(text[at:])
			plain = at
		default:
			at += size
		}
	}
	findings, _ = m.findInRun(findings, text, run, 0)
	return findings
}

// readGroup reads the group that begins at start.
func readGroup(text string, start int) group {
	rest := strings.TrimLeftFunc(text[start:], func(r rune) bool { return isDigit(narrow(r)) })
	g := group{start: start, end: len(text) - len(rest)}
	g.digits = strings.Map(narrow, text[start:g.end])
	next, _ := firstRune(rest)
	g.beforeLetters = isLetter(next)
	return g
}

// endsInCode reports whether the text before a group ends in letters that are no label such as "tel".
// If the text follows other digits, a label that is all of it is part of a code too.
func endsInCode(text string, followsDigits bool) bool {
	before := trimEnd(text, isLetter)
	if len(before) == len(text) {
		return false
	}
	if before == "" && followsDigits {
		return true
	}
	labels := []string{"tel", "phone", "mobile", "mob", "cell", "call", "fax", "wechat", "wx", "vx", "card", "visa"}
	return !slices.Contains(labels, strings.ToLower(strings.Map(narrow, text[len(before):])))
}

// gapOf classifies the text between two groups.
func gapOf(between string) gap {
	kind, length := spaceGap, 0
	for _, r := range between {
		r = narrow(r)
		length++
		switch {
		case length > maxGap || !isInGap(r):
			return otherText
		case r == '.' && between != string(r):
			return otherText
		case r == '.':
			kind = dotGap
		case isDash(r):
			kind = dashGap
		}
	}
	return kind
}

// findInRun adds the numbers in a run of groups to findings. At each group it takes the longest number that begins there.
// It begins none in the last keep groups, and returns what is left of the run.
func (m Masker) findInRun(findings []finding, text string, run []group, keep int) ([]finding, []group) {
	first := 0
	for first < len(run)-keep {
		f, groups := longestNumber(text, run, first)
		if groups > 0 && m.masks(f.kind) {
			findings = append(findings, f)
		}
		first += max(groups, 1)
	}
	return findings, slices.Delete(run, 0, first)
}

// longestNumber returns the longest number that begins with run[first], and how many groups it has.
func longestNumber(text string, run []group, first int) (longest finding, groups int) {
	var buffer [maxDigits]byte
	digits := buffer[:0]
	for last := first; last < len(run) && len(digits)+len(run[last].digits) <= maxDigits; last++ {
		digits = append(digits, run[last].digits...)
		if len(digits) < minPhoneDigits {
			continue
		}
		c := candidate{text: text, groups: run[first : last+1], digits: string(digits)}
		if last+1 < len(run) {
			c.gapAfter = run[last+1].gap
		}
		if f, ok := c.classify(); ok {
			longest, groups = f, len(c.groups)
		}
	}
	return longest, groups
}
