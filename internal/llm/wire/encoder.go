package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"gatewayd/internal/llm"
)

const (
	// textPiece is how much of a long text is escaped at a time.
	textPiece = 8 << 10
	// maxCopied is the size up to which a body is one buffer. Beyond it, long texts are segments of their own.
	maxCopied = 32 << 10
	// usualSize is room for the body of a short conversation.
	usualSize = 4 << 10
)

// An encoder turns a payload into the JSON value that encoding/json would give, but as segments, where that package
// copies everything into one buffer. It escapes only what JSON requires. It walks structs and slices itself,
// and leaves the rarer kinds of value to encoding/json.
type encoder struct {
	cache    *llm.TextCache
	segments []segment
	// buffer holds the JSON that follows segments.
	buffer []byte
	err    error // the first failure
}

// encode returns the JSON of a struct merged with the extra members. Those that it lacks come after its own.
func encode(payload any, extra extraBody, cache *llm.TextCache) ([]segment, error) {
	e := &encoder{cache: cache, buffer: make([]byte, 0, usualSize)}
	unmerged := maps.Clone(extra)
	e.literal("{")
	separator := e.members(reflect.Indirect(reflect.ValueOf(payload)), unmerged)
	for _, name := range slices.Sorted(maps.Keys(unmerged)) {
		e.literal(separator)
		e.text(name)
		e.literal(":")
		e.buffer = append(e.buffer, unmerged[name]...)
		separator = ","
	}
	e.literal("}")
	return append(e.segments, jsonSegment(e.buffer)), e.err
}

func (e *encoder) value(v reflect.Value) {
	switch t := v.Type(); {
	case t == reflect.TypeFor[Base64]():
		e.base64(v.Interface().(Base64))
	case t.NumMethod() > 0 && t.Implements(reflect.TypeFor[json.Marshaler]()):
		e.buffer = append(e.buffer, e.marshal(v)...)
	case v.Kind() == reflect.String:
		e.text(v.String())
	case v.Kind() == reflect.Bool:
		e.buffer = strconv.AppendBool(e.buffer, v.Bool())
	case v.CanInt():
		e.buffer = strconv.AppendInt(e.buffer, v.Int(), 10)
	case (v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer) && !v.IsNil():
		e.value(v.Elem())
	case v.Kind() == reflect.Struct:
		e.literal("{")
		e.members(v, nil)
		e.literal("}")
	case v.Kind() == reflect.Slice && v.Len() > 0 && t.Elem().Kind() != reflect.Uint8:
		e.elements(v)
	default:
		e.buffer = append(e.buffer, e.marshal(v)...)
	}
}

// members writes a struct's fields. It returns the separator for a further member.
// Each member of extra that has the name of a field is merged into it, and removed from extra.
func (e *encoder) members(v reflect.Value, extra extraBody) string {
	separator := ""
	for _, m := range membersOf(v.Type()) {
		value := v.FieldByIndex(m.index)
		if m.isOmitted(value) {
			continue
		}
		e.literal(separator)
		e.literal(m.key)
		if configured, ok := extra[m.name]; ok && !m.ignoresExtra {
			value = reflect.ValueOf(mergeJSON(e.marshal(value), configured))
		}
		delete(extra, m.name)
		e.value(value)
		separator = ","
	}
	return separator
}

func (e *encoder) elements(v reflect.Value) {
	separator := "["
	for i := range v.Len() {
		e.literal(separator)
		e.value(v.Index(i))
		separator = ","
	}
	e.literal("]")
}

func (e *encoder) text(text string) {
	fits := len(e.segments) == 0 && len(e.buffer)+len(text) <= maxCopied
	switch {
	case e.cache.Keeps(text) && fits:
		e.buffer = append(e.buffer, e.cache.JSON(text, quote)...)
	case e.cache.Keeps(text):
		e.addSegment(jsonSegment(e.cache.JSON(text, quote)))
	case fits || len(text) <= textPiece:
		e.buffer = appendQuoted(e.buffer, text)
	default:
		e.literal(`"`)
		e.addSegment(textSegment(text))
		e.literal(`"`)
	}
}

func (e *encoder) base64(b Base64) {
	e.literal(`"` + b.Prefix)
	e.addSegment(pictureSegment(b.Picture))
	e.literal(`"`)
}

// addSegment adds a segment after what is in the buffer.
func (e *encoder) addSegment(s segment) {
	e.segments = append(e.segments, jsonSegment(e.buffer), s)
	e.buffer = e.buffer[len(e.buffer):]
}

func (e *encoder) literal(text string) { e.buffer = append(e.buffer, text...) }

// marshal returns the JSON of a value, by encoding/json.
func (e *encoder) marshal(v reflect.Value) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	e.err = cmp.Or(e.err, encoder.Encode(v.Interface()))
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// appendQuoted appends text as a JSON string.
func appendQuoted(buffer []byte, text string) []byte {
	buffer, _ = jsontext.AppendQuote(buffer, text) // the only error says that it has replaced invalid UTF-8
	return buffer
}

// quote returns text as a JSON string.
func quote(text string) []byte {
	const usualEscapes = 16 // one in so many bytes
	return appendQuoted(make([]byte, 0, len(text)+len(text)/usualEscapes), text)
}

// escapedPieces yields the content of text's JSON string. Each piece is valid until the next.
func escapedPieces(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var quoted []byte
		for rest := text; rest != ""; {
			end := min(len(rest), textPiece)
			for end < len(rest) && end < textPiece+utf8.UTFMax && !utf8.RuneStart(rest[end]) {
				end++
			}
			quoted = appendQuoted(quoted[:0], rest[:end])
			if !yield(quoted[1 : len(quoted)-1]) {
				return
			}
			rest = rest[end:]
		}
	}
}
