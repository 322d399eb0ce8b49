package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	fastjson "github.com/go-json-experiment/json/v1"
	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
)

// MaxResponseBytes is the size limit of every response but a download.
const MaxResponseBytes = 4 << 20

// Error is any response other than Feishu's report of success.
type Error struct {
	Status     int // the HTTP status
	Code       int // Feishu's error code, or 0 if the response had none
	Msg        string
	Fields     []string // the fields of the request that failed validation
	LogID      string   // the request's id, which Feishu's support asks for
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	text := fmt.Sprintf("HTTP %d, code %d: %.300s", e.Status, e.Code, e.Msg)
	if len(e.Fields) > 0 {
		text += fmt.Sprintf(" (in %.200s)", strings.Join(e.Fields, ", "))
	}
	if e.LogID != "" {
		text += " (log id " + e.LogID + ")"
	}
	return text
}

// HasCode reports whether err is an [*Error] with one of the given codes.
func HasCode(err error, codes ...int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// unsentError is a failure that happened before the request could be sent.
type unsentError struct{ error }

func (e *unsentError) Unwrap() error { return e.error }

// bodyReader consumes the body of a response. It returns the bytes to hand on to the SDK, or the refusal that the body holds.
type bodyReader func(*http.Response) ([]byte, error)

// readJSON is the [bodyReader] of every call but a download.
func readJSON(resp *http.Response) ([]byte, error) {
	body, err := readLimited(resp)
	if err != nil {
		return nil, err
	}
	return body, checkResponse(resp, body)
}

func readLimited(resp *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResponseBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the answer: %w", err)
	}
	if len(body) > MaxResponseBytes {
		return nil, fmt.Errorf("the answer is over %d bytes long", MaxResponseBytes)
	}
	return body, nil
}

// checkResponse returns an [*Error] unless the response has both HTTP 200 and code 0.
// The status alone says little: a refusal may come with any status, and a proxy's page may come with 200.
func checkResponse(resp *http.Response, body []byte) error {
	refusal := &Error{
		Status: resp.StatusCode,
		Msg:    "not an answer of Feishu's API",
		LogID:  resp.Header.Get(larkcore.HttpHeaderKeyLogId),
	}
	var envelope struct {
		Code *int   `json:"code"`
		Msg  string `json:"msg"`
	}
	err := fastjson.Unmarshal(body, &envelope)
	if err == nil && envelope.Code != nil {
		if *envelope.Code == 0 && resp.StatusCode == http.StatusOK {
			return nil
		}
		refusal.Code = *envelope.Code
		refusal.Msg = envelope.Msg
		refusal.Fields = invalidFields(body)
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("X-Ogw-Ratelimit-Reset"), 10, 16); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	return refusal
}

// invalidFields returns the fields that a refusal names as invalid.
func invalidFields(body []byte) (fields []string) {
	var refusal struct {
		Error struct {
			Violations []struct {
				Field string `json:"field"`
			} `json:"field_violations"`
		} `json:"error"`
	}
	_ = fastjson.Unmarshal(body, &refusal) // in other refusals "error" is a string, and names no field
	for _, violation := range refusal.Error.Violations {
		fields = append(fields, violation.Field)
	}
	return fields
}
