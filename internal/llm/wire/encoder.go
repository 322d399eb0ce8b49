package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"reflect"
	"slices"
	"unicode/utf8"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/picture"
)

// textPiece is how much of a string is escaped at a time.
const textPiece = 8 << 10

// An encoder writes what encoding/json would, but piece by piece, where that package builds the whole text in
// memory. It walks structs, slices and strings itself, and leaves every other value to encoding/json.
type encoder struct {
	out          output
	writePicture func(picture.Picture) error
	cache        *llm.TextCache
	piece        bytes.Buffer
	json         *json.Encoder // writes to piece
	err          error         // the first failure, after which nothing is written
}

// An output takes the JSON.
type output interface {
	io.Writer
	io.StringWriter
}

func newEncoder(out output, writePicture func(picture.Picture) error, cache *llm.TextCache) *encoder {
	e := &encoder{out: out, writePicture: writePicture, cache: cache}
	e.json = json.NewEncoder(&e.piece)
	e.json.SetEscapeHTML(false)
	return e
}

// encodePayload writes a struct merged with the extra members. Those that it lacks come after its own.
func (e *encoder) encodePayload(payload any, extra extraBody) error {
	unmerged := maps.Clone(extra)
	e.literal("{")
	separator := e.members(reflect.Indirect(reflect.ValueOf(payload)), unmerged)
	for _, name := range slices.Sorted(maps.Keys(unmerged)) {
		e.literal(separator)
		e.text(name)
		e.literal(":")
		e.write(unmerged[name])
		separator = ","
	}
	e.literal("}")
	return e.err
}

func (e *encoder) value(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[string]():
		e.text(v.String())
	case v.Type() == reflect.TypeFor[Base64]():
		e.base64(v.Interface().(Base64))
	case v.Type().Implements(reflect.TypeFor[json.Marshaler]()):
		e.write(e.marshal(v.Interface()))
	case (v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer) && !v.IsNil():
		e.value(v.Elem())
	case v.Kind() == reflect.String:
		e.text(v.String())
	case v.Kind() == reflect.Struct:
		e.literal("{")
		e.members(v, nil)
		e.literal("}")
	case v.Kind() == reflect.Slice && v.Len() > 0 && v.Type().Elem().Kind() != reflect.Uint8:
		e.elements(v)
	default:
		e.write(e.marshal(v.Interface()))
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
			value = reflect.ValueOf(mergeJSON(e.marshal(value.Interface()), configured))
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
	if e.cache.Keeps(text) {
		e.write(e.cache.JSON(text, func(text string) []byte { return bytes.Clone(e.marshal(text)) }))
		return
	}
	e.literal(`"`)
	for text != "" && e.err == nil {
		end := min(len(text), textPiece)
		for end < len(text) && end < textPiece+utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end++
		}
		quoted := e.marshal(text[:end])
		e.write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
	e.literal(`"`)
}

func (e *encoder) base64(b Base64) {
	e.literal(`"` + b.Prefix)
	if e.err == nil {
		e.err = e.writePicture(b.Picture)
	}
	e.literal(`"`)
}

// marshal returns the JSON of a value. The result is valid until the encoder's next call.
func (e *encoder) marshal(value any) []byte {
	e.piece.Reset()
	e.err = cmp.Or(e.err, e.json.Encode(value))
	return bytes.TrimSuffix(e.piece.Bytes(), []byte("\n"))
}

func (e *encoder) literal(text string) {
	if e.err == nil {
		_, e.err = e.out.WriteString(text)
	}
}

func (e *encoder) write(p []byte) {
	if e.err == nil {
		_, e.err = e.out.Write(p)
	}
}
