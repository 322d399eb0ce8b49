package dingtalk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const maxResponseBytes = 1 << 20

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
	// The older API answers with status 200 and these. Its code 88 stands for the one in SubCode.
	ErrCode    int             `json:"errcode"`
	ErrMsg     string          `json:"errmsg"`
	SubCode    json.RawMessage `json:"sub_code"`
	SubMessage string          `json:"sub_msg"`
}

// readInto returns a reader of answers that decodes a success into result, unless result is nil.
func readInto(result any) func(*http.Response) error {
	return func(resp *http.Response) error {
		body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
		if err != nil {
			return fmt.Errorf("read the answer: %w", err)
		}
		var fields errorFields
		decodeErr := json.Unmarshal(body, &fields)
		switch {
		case fields.ErrCode != 0:
			code := cmp.Or(unquoted(fields.SubCode), strconv.Itoa(fields.ErrCode))
			return &apiError{status: resp.StatusCode, code: code, message: cmp.Or(fields.SubMessage, fields.ErrMsg)}
		case resp.StatusCode != http.StatusOK:
			return &apiError{status: resp.StatusCode, code: unquoted(fields.Code), message: fields.Message}
		case decodeErr != nil:
			return errNotDingTalkResponse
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
