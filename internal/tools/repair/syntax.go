// Package repair rewrites a tool call that has one plain meaning into the form that its tool takes.
//
// It never guesses. Whatever has two readings, or was cut off, is left as it is, for the caller to refuse.
// That is why it uses none of the libraries for JSON repair: they close what was cut off, and guess where a string ends.
package repair

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The errors of [JSON] that call for advice of their own.
var (
	ErrCutOff  = errors.New("the text ends before the JSON value does")
	ErrSeveral = errors.New("the text holds several different JSON values")
)

var (
	codeFence = regexp.MustCompile("(?s)^```[a-z]*\\s*(.*?)\\s*```$")
	bareWord  = regexp.MustCompile(`^[\w$.+-]+`)
	// leftovers matches what models leave after a complete value: spare closing brackets, separators and end tokens.
	leftovers = regexp.MustCompile(`^(?:[\s,;}\]]|<\|\w+\|>|</\w+>)*`)
)

// literals maps the constants of JSON and Python to JSON's.
var literals = map[string]string{"true": "true", "false": "false", "null": "null", "True": "true", "False": "false", "None": "null"}

// JSON returns the one object, list or string that text holds, as valid JSON. Valid JSON comes back unchanged. It accepts a code fence,
// comments, trailing commas, single quotes, bare keys, Python's constants, raw line breaks and stray backslashes
// in strings, and a value that is repeated or stands beside an empty object.
func JSON(text string) (json.RawMessage, error) {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text), nil
	}
	rest := strings.TrimSpace(text)
	if fenced := codeFence.FindStringSubmatch(rest); fenced != nil {
		rest = fenced[1]
	}
	var only json.RawMessage
	for only == nil || rest != "" {
		r := valueReader{rest: rest}
		value, err := r.read()
		if err != nil {
			return nil, err
		}
		switch {
		case only == nil || string(only) == "{}":
			only = value
		case string(value) != "{}" && !bytes.Equal(value, only):
			return nil, ErrSeveral
		}
		rest = r.rest[len(leftovers.FindString(r.rest)):]
	}
	return only, nil
}

// A valueReader copies one value token by token, and writes each token as JSON has it.
type valueReader struct {
	rest  string
	out   []byte
	depth int
}

func (r *valueReader) read() (json.RawMessage, error) {
	r.skipBlanks()
	if r.rest != "" && !strings.ContainsAny(r.rest[:1], "{[") {
		return nil, r.unexpected()
	}
	for {
		if err := r.copyToken(); err != nil {
			return nil, err
		}
		if r.depth == 0 {
			break
		}
		r.skipBlanks()
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, r.out); err != nil {
		return nil, err
	}
	return compact.Bytes(), nil
}

func (r *valueReader) copyToken() error {
	if r.rest == "" {
		return ErrCutOff
	}
	first, size := utf8.DecodeRuneInString(r.rest)
	switch first {
	case '"', '\'':
		return r.copyString()
	case '{', '[':
		r.depth++
	case '}', ']':
		r.depth--
		r.out = bytes.TrimSuffix(r.out, []byte(","))
	case ',', '，':
		first = ','
	case ':', '：':
		first = ':'
	default:
		return r.copyWord()
	}
	r.out = append(r.out, byte(first))
	r.rest = r.rest[size:]
	return nil
}

// copyWord copies a number, a constant, or a key without quotes.
func (r *valueReader) copyWord() error {
	word := bareWord.FindString(r.rest)
	after := strings.TrimSpace(r.rest[len(word):])
	switch {
	case after == "":
		return ErrCutOff
	case word != "" && after[0] == ':':
		r.out = fmt.Appendf(r.out, "%q", word)
	case literals[word] != "":
		r.out = append(r.out, literals[word]...)
	case json.Valid([]byte(word)):
		r.out = append(r.out, word+" "...) // the space keeps two numbers from merging into one
	default:
		return r.unexpected()
	}
	r.rest = r.rest[len(word):]
	return nil
}

var (
	validEscape = regexp.MustCompile(`^\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})`)
	windowsPath = regexp.MustCompile(`^[A-Za-z]:\\`)
)

// copyString copies a string, which ends at the first quote of its kind that has no backslash before it.
func (r *valueReader) copyString() error {
	quote, body := r.rest[0], r.rest[1:]
	var strayBackslash, controlEscape bool
	r.out = append(r.out, '"')
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == quote:
			// In C:\data\new nobody can tell whether \n is a line break.
			if strayBackslash && controlEscape && windowsPath.MatchString(body) {
				return fmt.Errorf("the backslashes in %.40s must be doubled", body[:i])
			}
			r.out = append(r.out, '"')
			r.rest = body[i+1:]
			return nil
		case strings.HasPrefix(body[i:], `\'`):
			r.out = append(r.out, '\'')
			i++
		case c == '\\' && validEscape.MatchString(body[i:]):
			controlEscape = controlEscape || unicode.IsLetter(rune(body[i+1]))
			r.out = append(r.out, body[i:i+2]...)
			i++
		case c == '\\' || c == '"':
			strayBackslash = strayBackslash || c == '\\'
			r.out = append(r.out, '\\', c)
		case c < ' ':
			r.out = fmt.Appendf(r.out, `\u%04x`, c)
		default:
			r.out = append(r.out, c)
		}
	}
	return ErrCutOff
}

// skipBlanks skips white space and comments.
func (r *valueReader) skipBlanks() {
	for {
		r.rest = strings.TrimLeftFunc(r.rest, unicode.IsSpace)
		switch {
		case strings.HasPrefix(r.rest, "//"):
			_, r.rest, _ = strings.Cut(r.rest, "\n")
		case strings.HasPrefix(r.rest, "/*"):
			_, r.rest, _ = strings.Cut(r.rest, "*/")
		default:
			return
		}
	}
}

func (r *valueReader) unexpected() error { return fmt.Errorf("unexpected text at %.40q", r.rest) }

// encode returns a value as JSON, without the escapes for HTML that would make an approval card hard to read.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the values are strings, and lists and maps of valid JSON
	return bytes.TrimSpace(out.Bytes())
}
