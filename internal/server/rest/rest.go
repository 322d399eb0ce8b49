// Package rest reads and writes the JSON of the HTTP routes, refusals included.
package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"
)

// Refusal is an error whose message is safe to show to the client.
type Refusal struct {
	Status  int
	Message string
}

// Refuse returns a [Refusal].
func Refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{Status: status, Message: fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return r.Message }

// MarshalJSON writes the refusal in the error format that OpenAI's clients also read.
func (r *Refusal) MarshalJSON() ([]byte, error) {
	type reason struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	code := strings.ToLower(strings.ReplaceAll(http.StatusText(r.Status), " ", "_"))
	return json.Marshal(map[string]reason{"error": {Code: code, Message: r.Message}})
}

// ServeHTTP answers with the refusal.
func (r *Refusal) ServeHTTP(w http.ResponseWriter, _ *http.Request) { Write(w, r.Status, r) }

// Write answers with body as JSON.
func Write(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}

// Read fills body from a request that holds one JSON value of at most limit bytes, with no unknown field.
func Read(w http.ResponseWriter, r *http.Request, limit int64, body any) *Refusal {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, limit))
	decoder.DisallowUnknownFields()
	return decode(r, decoder, limit, body)
}

// ReadOpen is Read for a protocol that others extend: it ignores unknown fields.
func ReadOpen(w http.ResponseWriter, r *http.Request, limit int64, body any) *Refusal {
	return decode(r, json.NewDecoder(http.MaxBytesReader(w, r.Body, limit)), limit, body)
}

func decode(r *http.Request, decoder *json.Decoder, limit int64, body any) *Refusal {
	tooLarge := Refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", limit)
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "application/json" {
		return Refuse(http.StatusUnsupportedMediaType, "send the body as Content-Type: application/json")
	}
	if r.ContentLength > limit {
		return tooLarge
	}
	err := decodeOnlyValue(decoder, body)
	if err == nil {
		return nil
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return Refuse(http.StatusRequestTimeout, "the body took too long to arrive")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return Refuse(http.StatusBadRequest, "%s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return Refuse(http.StatusBadRequest, "the body is not the JSON object that this route takes: %s", strings.TrimPrefix(err.Error(), "json: "))
}

// decodeOnlyValue decodes one JSON value into body, and fails if anything follows it.
func decodeOnlyValue(decoder *json.Decoder, body any) error {
	if err := decoder.Decode(body); err != nil {
		return err
	}
	_, err := decoder.Token()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	return errors.New("more follows the first value")
}
