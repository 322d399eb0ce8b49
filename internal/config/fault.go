package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Error lists everything that is wrong with a configuration. It quotes no secret.
type Error struct {
	Origin string
	Faults []Fault
}

func (e *Error) Error() string {
	var b strings.Builder
	count := "1 fault"
	if len(e.Faults) != 1 {
		count = fmt.Sprintf("%d faults", len(e.Faults))
	}
	fmt.Fprintf(&b, "%s in the configuration from %s:", count, e.Origin)
	for _, f := range e.Faults {
		fmt.Fprintf(&b, "\n  %s", f)
	}
	return b.String()
}

// Fault is one mistake in a configuration, with its cause and how to fix it.
type Fault struct {
	Place
	// Key is dotted, such as bots.main.chats.0.id. It is empty for a fault of a whole file.
	Key   string
	Cause string
	Fix   string
}

func (f Fault) String() string {
	var prefix string
	for _, part := range []string{f.where(), f.Key} {
		if part != "" {
			prefix += part + ": "
		}
	}
	return prefix + f.Cause + "\n      " + f.Fix
}

// Place is where a setting was written. A field is zero if it is unknown or does not apply.
type Place struct {
	File     string
	Line     int
	Variable string
}

func (p Place) where() string {
	file := p.File
	if p.Line > 0 {
		file = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if file != "" && p.Variable != "" {
		return file + ": " + p.Variable
	}
	return file + p.Variable
}

// A faultText is the wording of a fault, without its key and place.
type faultText struct{ cause, fix string }

// report records a fault, unless the same one is recorded already.
func (l *loader) report(at Place, key string, text faultText) {
	fault := Fault{Place: at, Key: key, Cause: text.cause, Fix: text.fix}
	if !slices.Contains(l.faults, fault) {
		l.faults = append(l.faults, fault)
	}
}

// refuse reports that what was written for key cannot be used, and marks key as explained.
func (l *loader) refuse(key string, text faultText) {
	l.explained[key] = true
	l.report(l.placeOf(key), key, text)
}

// placeOf returns where key, or else the nearest section around it, was written.
func (l *loader) placeOf(key string) Place {
	if at, ok := l.places[key]; ok {
		return at
	}
	return l.placeOf(parentOf(key))
}

// isExplained reports whether key, or a section around it, already has a fault.
func (l *loader) isExplained(key string) bool {
	return l.explained[key] || (key != "" && l.isExplained(parentOf(key)))
}

// err returns the faults so far in the order of their places, or nil if there is none.
func (l *loader) err() error {
	if len(l.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(l.faults, func(a, b Fault) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Key, b.Key))
	})
	return &Error{Origin: origin(l.file), Faults: l.faults}
}

// maxQuoted is shorter than the platforms' and providers' secrets, so that one pasted in the wrong
// place is not quoted either.
const maxQuoted = 28

// isQuotable reports whether text cannot be a credential.
func isQuotable(text string) bool {
	return utf8.RuneCountInString(text) <= maxQuoted && !strings.ContainsAny(text, "@=")
}

// quote gives the user's text for use in a fault, unless it may be a credential.
func quote(text string) string {
	if !isQuotable(text) {
		return "the value"
	}
	return fmt.Sprintf("%q", text)
}

// nearest returns the candidate that word is most likely a misspelling of, or "" if none is close.
func nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	best := ""
	least := max(2, len(word)/3) + 1
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(c)); d < least && d < len(c) {
			best, least = c, d
		}
	}
	return best
}

// suggest tells someone who wrote word which of the candidates to write instead.
func suggest(word string, candidates []string) string {
	if near := nearest(word, candidates); near != "" {
		return "did you mean " + near + "?"
	}
	return "use one of: " + strings.Join(candidates, ", ")
}
