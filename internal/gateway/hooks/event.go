package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"gatewayd/internal/chat"
)

// A source is what an event is parsed from.
type source struct {
	hook     string
	header   http.Header
	payload  []byte // valid JSON
	language chat.Language
}

// An event is a payload as the gateway understands it.
type event struct {
	// text is the readable message, in Markdown.
	text string
	// id is the same in every attempt at one delivery. It is empty if the sender gives none.
	id string
	// subject says what an event without an id is about. Only the latest event of a subject can be retried.
	subject string
	// content is equal for an event and its retry.
	content []byte
}

func parseEvent(format string, s source) (event, error) {
	e := event{id: cmp.Or(s.header.Get("Idempotency-Key"), s.header.Get("Webhook-Id")), content: s.payload}
	var err error
	switch format {
	case "alertmanager":
		return parseAlertmanager(s)
	case "gitlab":
		e.id = cmp.Or(e.id, s.header.Get("X-Gitlab-Event-UUID")) // older versions send only this
		e.text, err = describeGitLab(s)
	case "github":
		e.id = cmp.Or(s.header.Get("X-GitHub-Delivery"), e.id)
		e.text, err = describeGitHub(s)
	default:
		e.text, err = describeJSON(s)
	}
	return e, err
}

// readPayload returns the JSON in a request's body. By default GitHub sends it as the only field of a form.
func readPayload(body []byte) ([]byte, error) {
	if field, isForm := bytes.CutPrefix(body, []byte("payload=")); isForm {
		payload, err := url.QueryUnescape(string(field))
		if err != nil {
			return nil, fmt.Errorf("%w as a form: %w", ErrBadPayload, err)
		}
		body = []byte(payload)
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("%w as JSON: %w", ErrBadPayload, err)
	}
	return body, nil
}

// decodeKnownFields fills a struct from a JSON object. It skips a field of another
// type than expected, because GitLab and GitHub use one name differently in different events.
func decodeKnownFields(payload []byte, into any) error {
	err := json.Unmarshal(payload, into)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	if err == nil || (isMismatch && mismatch.Field != "") {
		return nil
	}
	return fmt.Errorf("%w: it is not a JSON object", ErrBadPayload)
}

// compactJSON returns a payload on one line, with characters in the place of the \u escapes that many senders write.
func compactJSON(payload []byte) (string, error) {
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return "", err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSpace(out.String()), err
}
