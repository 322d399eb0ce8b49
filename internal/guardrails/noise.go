package guardrails

import (
	"regexp"
	"strconv"
)

// longestReading is the size in bytes of the longest result that is taken as a reading of a gauge.
const longestReading = 200

var fraction = regexp.MustCompile(`\d+\.\d+`)

// noise follows one call, made again and again, whose result differs only in its fractional numbers.
// A number that keeps its direction is progress. One that has both risen and fallen is noise.
type noise struct {
	shape   digest // of the call, and of its result without those numbers
	numbers []trend
}

type trend struct {
	last       float64
	rose, fell bool
}

// add records the next call. It reports whether nothing but noise has changed since the call before.
func (n *noise) add(s step) bool {
	if len(s.Text) > longestReading || s.Traits.Poller || isWait(s.Call) {
		*n = noise{}
		return false
	}
	found := fraction.FindAllString(s.Text, -1)
	shape := digestOf(string(s.id[:]), fraction.ReplaceAllString(s.Text, blank))
	continues := shape == n.shape && len(found) == len(n.numbers)
	if !continues {
		*n = noise{shape: shape, numbers: make([]trend, len(found))}
	}
	onlyNoise := continues
	for i, text := range found {
		value, _ := strconv.ParseFloat(text, 64) // the pattern admits only numbers
		t := &n.numbers[i]
		if continues && value != t.last {
			t.rose = t.rose || value > t.last
			t.fell = t.fell || value < t.last
			onlyNoise = onlyNoise && t.rose && t.fell
		}
		t.last = value
	}
	return onlyNoise
}
