package wire

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// errorBody holds the codes and messages of an error response, wherever in the JSON the provider put them.
type errorBody struct {
	codes      []string // machine-readable, in lower case
	messages   []string
	retryDelay time.Duration
}

func parseErrorBody(body []byte) errorBody {
	var b errorBody
	b.read(body)
	return b
}

func (b *errorBody) read(body []byte) {
	body = bytes.TrimSpace(body)
	if len(body) == 0 {
		return
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if !startsLikeJSON(body) || decoder.Decode(&value) != nil {
		value = string(body)
	}
	b.collect("message", value)
}

// startsLikeJSON reports whether text, which must not be empty, opens a JSON object or array.
func startsLikeJSON(text []byte) bool { return text[0] == '{' || text[0] == '[' }

func (b *errorBody) collect(field string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			// These fields repeat the request, whose text must not affect the classification or reach a log.
			if name != "input" && name != "choices" && name != "flagged_input" {
				b.collect(name, value[name])
			}
		}
	case []any:
		for _, item := range value {
			b.collect(field, item)
		}
	case json.Number:
		b.collect(field, value.String())
	case string:
		b.addField(field, value)
	}
}

func (b *errorBody) addField(field, value string) {
	switch field {
	case "code", "type", "status", "status_code", "error_code", "reason":
		if value != "" && value != "error" {
			b.codes = append(b.codes, strings.ToLower(value))
		}
	case "message", "msg", "status_msg", "error", "detail", "loc", "param", "quotaId":
		b.messages = append(b.messages, value)
	case "raw": // OpenRouter's copy of the upstream error
		b.read([]byte(value))
	case "retryDelay":
		b.retryDelay, _ = time.ParseDuration(value) // zero if invalid
	}
}

// status is the HTTP status that an error inside a 200 names as its code.
func (b *errorBody) status() int {
	for _, code := range b.codes {
		if n, err := strconv.Atoi(code); err == nil && n >= 400 && n < 600 {
			return n
		}
	}
	return http.StatusInternalServerError
}

func (b *errorBody) String() string {
	text := strings.Join(b.messages, " ")
	if len(b.codes) > 0 {
		text += " [" + strings.Join(slices.Compact(slices.Clone(b.codes)), " ") + "]"
	}
	return strings.TrimSpace(text)
}
