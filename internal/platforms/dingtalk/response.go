package dingtalk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const maxResponseBytes = 1 << 20

// response is what a reader of answers needs of an HTTP response.
type response struct {
	status int
	length int64 // -1 if unknown
	body   io.Reader
}

// apiError is a refusal by DingTalk, or by a proxy before it.
type apiError struct {
	status  int
	code    string // a name in the current API, a number in the older one, and empty from a proxy
	message string
}

func (e *apiError) Error() string {
	if e.code == "" {
		return fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status))
	}
	return fmt.Sprintf("DingTalk answered %.100s: %.400s", e.code, e.message)
}

// errorFields are the fields in which either API reports a failure.
type errorFields struct {
	Code    json.RawMessage `json:"code"`
	Message string          `json:"message"`
	// Success is false if a call about a card has failed, even with status 200.
	Success *bool `json:"success"`
	// The older API answers with status 200 and these. Its code 88 stands for the one in SubCode.
	ErrCode    json.Number     `json:"errcode"`
	ErrMsg     string          `json:"errmsg"`
	SubCode    json.RawMessage `json:"sub_code"`
	SubMessage string          `json:"sub_msg"`
}

// readInto returns a reader of answers that decodes a success into result, unless result is nil.
func readInto(result any) func(response) error {
	return func(resp response) error {
		body, err := io.ReadAll(io.LimitReader(resp.body, maxResponseBytes))
		if err != nil {
			return fmt.Errorf("read the answer: %w", err)
		}
		var fields errorFields
		decodeErr := json.Unmarshal(body, &fields)
		switch {
		case fields.ErrCode != "" && fields.ErrCode != "0":
			code := cmp.Or(unquoted(fields.SubCode), fields.ErrCode.String())
			return &apiError{status: resp.status, code: code, message: cmp.Or(fields.SubMessage, fields.ErrMsg)}
		case resp.status != http.StatusOK:
			return &apiError{status: resp.status, code: unquoted(fields.Code), message: fields.Message}
		case decodeErr != nil:
			return errNotDingTalkResponse
		case fields.Success != nil && !*fields.Success:
			return &apiError{status: resp.status, code: cmp.Or(unquoted(fields.Code), "success=false"), message: fields.Message}
		case result == nil:
			return nil
		}
		if err := json.Unmarshal(body, result); err != nil {
			return fmt.Errorf("%w: %w", errNotDingTalkResponse, err)
		}
		return nil
	}
}

// unquoted returns the text of a JSON value that DingTalk writes sometimes as a string and sometimes as a number.
func unquoted(value json.RawMessage) string { return strings.Trim(string(value), `"`) }
