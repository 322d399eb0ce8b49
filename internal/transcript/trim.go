package transcript

import (
	"slices"
	"unicode/utf8"
)

// A trim records that only the two ends of a result's text are in memory.
type trim struct {
	shown   int // the size of the longest excerpt that the ends allow
	removed int // the bytes between the ends
}

// IsTrimmed reports whether Text lacks its middle, which the model is no longer shown. The store has the whole text.
func (r *Result) IsTrimmed() bool { return r.trim.removed > 0 }

// TrimResults frees, in place, the part of each tool result that is shrunk, clipped or summarised
// away. It does not change the model's view. The entries that [Recent] returns are trimmed already.
func TrimResults(entries []Entry) {
	var t trimmer
	for i, e := range slices.Backward(entries) {
		entries[i] = t.next(e)
	}
}

// A trimmer takes entries newest first, so it meets each revision before the results that it covers.
type trimmer struct {
	summaries     summarySearch
	foundSummary  bool
	shrunkThrough ID         // results up to this id are shrunk or summarised
	clipBytes     map[ID]int // by the entry that is clipped
}

// next returns e, with its result trimmed if the entries after it call for that.
func (t *trimmer) next(e Entry) Entry {
	if !t.foundSummary && t.summaries.next(e) {
		t.foundSummary = true
		t.shrunkThrough = max(t.shrunkThrough, e.Summary.Through)
	}
	switch {
	case e.Shrink != nil:
		t.shrunkThrough = max(t.shrunkThrough, e.Shrink.Through)
	case e.Clip != nil:
		if t.clipBytes == nil {
			t.clipBytes = map[ID]int{}
		}
		t.clipBytes[e.Clip.Of] = max(t.clipBytes[e.Clip.Of], e.Clip.Bytes, shrunkBytes)
	case e.Result != nil && e.ID <= t.shrunkThrough:
		e.Result = e.Result.trimmedTo(shrunkBytes)
	case e.Result != nil && t.clipBytes[e.ID] > 0:
		e.Result = e.Result.trimmedTo(t.clipBytes[e.ID])
	}
	return e
}

// trimmedTo returns a result that holds only what an [excerpt] of this size needs.
func (r *Result) trimmedTo(size int) *Result {
	text := r.escapedText()
	if len(text) <= size+shrunkBytes {
		return r
	}
	head, tail := excerptBounds(text, size+6*utf8.UTFMax) // with a whole character to spare at each end
	trimmed := *r
	trimmed.Text = text[:head] + text[tail:]
	trimmed.trim = trim{shown: size, removed: r.trim.removed + tail - head}
	return &trimmed
}

// escapedText returns Text as [EscapeSteer] leaves it. A text is escaped before it is trimmed.
func (r *Result) escapedText() string {
	if r.IsTrimmed() {
		return r.Text
	}
	return EscapeSteer(r.Text)
}
