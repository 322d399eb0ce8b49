package llm

import (
	"bytes"
	"regexp"
	"strings"

	"gatewayd/internal/transcript"
)

const (
	// longestPassage is the longest passage whose repetition is found, in bytes.
	longestPassage = 8 << 10
	// fewestCopies spares a long passage that is written a few times, such as a refrain.
	fewestCopies = 10

	// These limits say how many bytes of copies in a row make a runaway.
	proseLimit     = 8 << 10
	dataLimit      = 32 << 10  // tables, code, logs and arguments have identical rows for good reasons
	requestedLimit = 256 << 10 // however many copies the person asked for
	cappedLimit    = 2 << 10   // prose that was still repeating when it reached the cap on output

	positionBits = 12
)

var (
	sentenceEnd = regexp.MustCompile(`[.!?]\s|[。！？]`)
	logTime     = regexp.MustCompile(`\d:\d\d:\d\d`)
)

// A repetition finds a passage that a stream repeats word for word, copy after copy.
// It takes constant memory, and constant time for each byte.
type repetition struct {
	minLimit int // raises the limit on copies, in bytes
	// request holds the messages in which the person may have asked for copies.
	request []transcript.Message

	// head holds the stream while it is too short to run away. Most streams stay so, and never need the two tables.
	head []byte

	recent    *[longestPassage]byte     // a ring of the latest bytes
	positions *[1 << positionBits]int32 // where each hash last occurred
	hash      uint64                    // of the latest 32 bytes
	size      int                       // bytes so far
	backticks int                       // in a row, at the end
	inFence   bool                      // the stream is inside a Markdown code block

	period int // the length of the passage that may be repeating, or 0
	copied int // how many bytes in a row were the same as the byte one period earlier
}

// scan reads the next piece of the stream. If the stream runs away, it returns the piece up to that point and true.
func (r *repetition) scan(piece string) (string, bool) {
	if r.recent == nil {
		if len(r.head)+len(piece) < cappedLimit {
			r.head = append(r.head, piece...)
			return piece, false
		}
		r.startTables()
	}
	for i := range len(piece) {
		r.add(piece[i])
		if r.copied > 0 && r.copied%proseLimit == 0 && r.exceeds(proseLimit) {
			return strings.ToValidUTF8(piece[:i+1], ""), true
		}
	}
	return piece, false
}

func (r *repetition) startTables() {
	r.recent = new([longestPassage]byte)
	r.positions = new([1 << positionBits]int32)
	for _, b := range r.head {
		r.add(b)
	}
	r.head = nil
}

// add keeps the period for as long as it predicts the next byte. When it fails, the
// next period to try is the distance to where the latest 32 bytes last occurred.
func (r *repetition) add(b byte) {
	const multiplier = 0x9e3779b97f4a7c15 // spreads the hash over its high bits
	r.hash = r.hash<<2 + uint64(b)
	position := &r.positions[r.hash*multiplier>>(64-positionBits)]
	if r.period > 0 && r.recent[(r.size-r.period)%longestPassage] == b {
		r.copied++
	} else {
		r.copied = 0
		r.period = r.size - int(*position)
		if r.period > longestPassage {
			r.period = 0
		}
	}
	*position = int32(r.size) //nolint:gosec // maxOutput bounds the size
	r.recent[r.size%longestPassage] = b
	r.size++

	if b != '`' {
		r.backticks = 0
		return
	}
	r.backticks++
	if r.backticks == len("```") {
		r.inFence = !r.inFence
	}
}

// exceeds reports whether the stream ends in too many copies. The given limit is the one for prose.
func (r *repetition) exceeds(limit int) bool {
	const shortestCopy = 100 // what was asked for may be longer than the period, as "hahaha" is
	requestedBytes := min(requestedCopies(r.request)*max(r.period, shortestCopy), requestedLimit)
	if r.copied < max(limit, r.minLimit, requestedBytes, fewestCopies*r.period) {
		return false
	}
	return r.copied >= dataLimit || !r.repeatsData()
}

// repeatsData reports whether the passage looks like a part of a table, a program or a log.
func (r *repetition) repeatsData() bool {
	passage := make([]byte, r.period)
	for i := range passage {
		passage[i] = r.recent[(r.size-r.period+i)%longestPassage]
	}
	passage = bytes.Repeat(passage, 2) // the ring may have cut it anywhere
	if r.inFence || bytes.ContainsAny(passage, "|\t{}[]<>=") || logTime.Match(passage) {
		return true
	}
	// A sentence that mentions a number is still prose.
	return bytes.ContainsAny(passage, "0123456789") && !sentenceEnd.Match(passage)
}

// keepOneCopy removes the later copies of the passage from the end of text, if it ends in any.
func (r *repetition) keepOneCopy(text string) string {
	end := len(text)
	for r.period > 0 && end > r.period && text[end-1] == text[end-1-r.period] {
		end--
	}
	if len(text)-end < r.period {
		return text
	}
	return strings.TrimSpace(strings.ToValidUTF8(text[:end], ""))
}

// A runawayCheck watches the three streams of one answer for repetition.
type runawayCheck struct {
	text, reasoning, arguments repetition
	found                      bool
}

func newRunawayCheck(req Request) *runawayCheck {
	c := &runawayCheck{}
	c.text.request = req.Messages
	c.arguments.request = req.Messages
	c.arguments.minLimit = dataLimit
	return c
}

// scan returns the part of delta that comes before the answer is found to run away.
func (c *runawayCheck) scan(delta Delta) Delta {
	if c.found {
		return Delta{}
	}
	var inText, inReasoning bool
	delta.Text, inText = c.text.scan(delta.Text)
	delta.Reasoning, inReasoning = c.reasoning.scan(delta.Reasoning)
	_, inArguments := c.arguments.scan(delta.Arguments)
	c.found = inText || inReasoning || inArguments
	return delta
}

// ranIntoCap reports whether an answer that stopped at the cap on output was repeating itself there.
func (c *runawayCheck) ranIntoCap() bool {
	return c.text.exceeds(cappedLimit) || c.reasoning.exceeds(cappedLimit)
}

func runawayError() *Error {
	return &Error{Kind: Runaway, Detail: "the model wrote one passage over and over"}
}

// retryRunaway allows one more attempt after the first runaway of a completion, and tells the model why.
func (l *retryLoop) retryRunaway() bool {
	if l.completion.ranAway {
		return false
	}
	l.completion.ranAway = true
	l.changeOptions(func(o *promptOptions) {
		o.reminder = "[Your last reply repeated one passage over and over, and was cancelled. Reply again, and say each thing once.]"
	})
	return true
}
