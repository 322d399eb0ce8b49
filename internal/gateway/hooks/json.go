package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/gateway/i18n"
)

// maxFields is how many values of a JSON payload a message lists.
const maxFields = 30

// describeJSON shows any JSON: its title and its text, if it has them, and then its other values in the sender's order.
func describeJSON(s source) (string, error) {
	r := fieldReader{decoder: json.NewDecoder(bytes.NewReader(s.payload))}
	r.decoder.UseNumber()
	if err := r.readValue(nil); err != nil {
		return "", fmt.Errorf("%w as JSON: %w", ErrBadPayload, err)
	}
	return i18n.Paragraphs(cmp.Or(bold(r.title), bold(s.hook)), plainBody(r.text), list(r.fields, r.total, s.language)), nil
}

// A fieldReader collects the strings, numbers and booleans of a JSON value.
type fieldReader struct {
	decoder     *json.Decoder
	title, text string
	// fields holds the first maxFields of the total, in Markdown.
	fields []string
	total  int
}

// readValue reads the next value, which the names and indexes in path lead to.
func (r *fieldReader) readValue(path []string) error {
	token, err := r.decoder.Token()
	if err != nil {
		return err
	}
	opening, isContainer := token.(json.Delim)
	if !isContainer {
		r.add(path, token)
		return nil
	}
	for i := 0; r.decoder.More(); i++ {
		var name json.Token = i
		if opening == '{' {
			name, err = r.decoder.Token()
			if err != nil {
				return err
			}
		}
		if err := r.readValue(append(path, fmt.Sprint(name))); err != nil {
			return err
		}
	}
	_, err = r.decoder.Token() // the closing bracket
	return err
}

func (r *fieldReader) add(path []string, token json.Token) {
	if token == nil || token == "" {
		return
	}
	isNamed := func(names ...string) bool { return len(path) == 1 && slices.Contains(names, path[0]) }
	value := fmt.Sprint(token)
	switch {
	case r.title == "" && isNamed("title", "subject"):
		r.title = value
	case r.text == "" && (len(path) == 0 || isNamed("text", "message", "content")):
		r.text = value
	default:
		r.total++
		if r.total <= maxFields {
			r.fields = append(r.fields, plain(strings.Join(path, "."))+": "+plainOrLink(value))
		}
	}
}
