package replay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// maxLine bounds one run, in bytes. Runs with inline images reach tens of megabytes.
const maxLine = 256 << 20

// Read yields the runs of a JSON Lines stream. A bad line yields an error that starts with
// name and the line's number, and reading goes on. A run with no id is named in the same way.
func Read(name string, r io.Reader) iter.Seq2[Run, error] { return read(name, r, maxLine) }

func read(name string, r io.Reader, limit int) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		lines := bufio.NewReaderSize(r, 64<<10)
		for number, done := 1, false; !done; number++ {
			place := fmt.Sprintf("%s:%d", name, number)
			line, err := readLine(lines, limit)
			done = err != nil
			if done && !errors.Is(err, io.EOF) {
				yield(Run{}, fmt.Errorf("%s: %w", place, err))
				return
			}
			var run Run
			trimmed := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
			switch {
			case len(line) > limit:
				err = fmt.Errorf("the line is longer than %d bytes", limit)
			case len(trimmed) == 0:
				continue
			default:
				run, err = parse(trimmed, place)
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", place, err)
			}
			if !yield(run, err) {
				return
			}
		}
	}
}

// readLine consumes a whole line, but stops keeping it once it is over the limit.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		piece, err := r.ReadSlice('\n')
		if len(line) <= limit {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func parse(line []byte, place string) (Run, error) {
	var wire struct {
		ID       json.RawMessage `json:"id"`
		Messages []message       `json:"messages"`
		Tools    json.RawMessage `json:"tools"`
	}
	if err := json.Unmarshal(line, &wire); err != nil {
		return Run{}, explain(err)
	}
	if wire.Messages == nil {
		return Run{}, errors.New(`the run has no "messages"`)
	}
	for i, m := range wire.Messages {
		if m.Role == "" {
			return Run{}, fmt.Errorf(`message %d has no "role"`, i+1)
		}
	}
	if wire.ID == nil || string(wire.ID) == "null" {
		wire.ID, _ = json.Marshal(place) // a string always marshals
	}
	return Run{ID: wire.ID, messages: asChatCompletions(wire.Messages), declared: declaredTraits(wire.Tools)}, nil
}

// explain describes a decoding error in terms of the file rather than of Go's types.
func explain(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return fmt.Errorf("not valid JSON: %w", err)
	case mismatch.Field == "":
		return fmt.Errorf(`expected an object with "id" and "messages", found a JSON %s`, mismatch.Value)
	default:
		return fmt.Errorf("unexpected JSON %s in %q", mismatch.Value, mismatch.Field)
	}
}
