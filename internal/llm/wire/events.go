package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strconv"

	fastjson "github.com/go-json-experiment/json/v1"

	"gatewayd/internal/llm"
)

const (
	// MaxEvent bounds a line of a stream, and an event that spans lines.
	MaxEvent = 8 << 20
	// usualEvent is room for an event with a piece of an answer.
	usualEvent = 1 << 10
)

// Event is the data of one server-sent event.
type Event struct {
	Data []byte // valid until the next event
	// Failed is set if the stream itself labelled the data as an error.
	Failed bool
}

// Events reads server-sent events, skipping comments and events without data. A body
// that is plain JSON counts as one event. An error is an [*llm.Error], and comes last.
func Events(body io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(make([]byte, usualEvent), MaxEvent)
		var pending eventBuilder
		for lines.Scan() {
			if pending.add(lines.Bytes()) {
				if !yield(pending.Event, nil) {
					return
				}
				pending = eventBuilder{Event: Event{Data: pending.Data[:0]}}
			}
			if len(pending.Data) > MaxEvent {
				yield(Event{}, readError(bufio.ErrTooLong))
				return
			}
		}
		switch {
		case lines.Err() != nil:
			yield(Event{}, readError(lines.Err()))
		case len(pending.Data) > 0:
			yield(pending.Event, nil)
		}
	}
}

// eventBuilder assembles an [Event] from lines.
type eventBuilder struct {
	Event
	plainJSON bool // the body is JSON, not a stream
}

// add takes a line and reports whether the event is now complete.
func (e *eventBuilder) add(line []byte) (whole bool) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
		e.Failed = e.Failed && len(e.Data) > 0
		return len(e.Data) > 0 && !e.plainJSON
	}
	if e.plainJSON || (len(e.Data) == 0 && startsLikeJSON(line)) {
		e.plainJSON = true
		e.Data = append(e.Data, line...)
		return false
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimSpace(value)
	switch string(field) {
	case "event":
		e.Failed = string(value) == "error"
	case "error": // older llama.cpp
		e.Failed = true
		fallthrough
	case "data":
		first := len(e.Data) == 0
		e.Data = append(e.Data, value...)
		// Some servers leave out the blank line between events.
		return first && (string(value) == "[DONE]" || fastjson.Valid(value))
	}
	return false
}

func readError(err error) *llm.Error {
	if errors.Is(err, bufio.ErrTooLong) {
		return &llm.Error{Kind: llm.OutputCap, Detail: "an event of the stream passed 8 MiB"}
	}
	return &llm.Error{Kind: llm.NoResponse, Detail: "the stream broke: " + err.Error()}
}

// Unfinished is the error for a stream that ended before its answer did.
func Unfinished() *llm.Error {
	return &llm.Error{Kind: llm.NoResponse, Detail: "the response ended without a whole answer"}
}

// Malformed is the error for an event that cannot be decoded. Skipping one would lose text silently.
func Malformed(err error) *llm.Error {
	return &llm.Error{Kind: llm.NoResponse, Detail: "malformed event: " + err.Error()}
}

// Tokens is a token count from a server, which may send it as a fraction, a string or something invalid.
type Tokens int

// UnmarshalJSON reads an invalid count as zero, so that it does not cost the answer.
func (t *Tokens) UnmarshalJSON(data []byte) error {
	const most = 1 << 28
	count, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err == nil && count >= 0 && count <= most {
		*t = Tokens(count)
	}
	return nil
}
