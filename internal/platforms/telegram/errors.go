package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
)

// callError describes a failed call, without the token.
type callError struct {
	method      method
	status      int // 0 if there was no response
	text        string
	notTelegram bool // the response was not Telegram's
	unsent      bool // the request was never sent
	retryAfter  time.Duration
	movedTo     int64 // the supergroup that the chat has become
	cause       error // a result of sentinelIn
}

func (e *callError) Error() string {
	if e.status == 0 {
		return fmt.Sprintf("%s: %s", e.method, e.text)
	}
	return fmt.Sprintf("%s: %d %s", e.method, e.status, e.text)
}

func (e *callError) Unwrap() error { return e.cause }

// sentinelIn returns the well-known error that err wraps, if any. Unlike err, that cannot contain the token.
func sentinelIn(err error) error {
	for _, sentinel := range []error{chat.ErrTooLarge, executor.ErrShuttingDown, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, sentinel) {
			return sentinel
		}
	}
	return nil
}

// asCallError returns the callError in err. Any other error happened before a call, so it counts as unsent.
func asCallError(err error) *callError {
	if failure, ok := errors.AsType[*callError](err); ok {
		return failure
	}
	return &callError{text: err.Error(), unsent: true}
}

func (e *callError) reason() chat.SendReason {
	switch {
	case e.unsent:
		return chat.Unavailable
	case e.status == http.StatusTooManyRequests:
		return chat.RateLimited
	case e.status == http.StatusRequestEntityTooLarge, errors.Is(e.cause, chat.ErrTooLarge):
		return chat.Rejected
	case e.status < http.StatusMultipleChoices, e.status >= http.StatusInternalServerError:
		return chat.Ambiguous
	case !e.notTelegram && (e.status == http.StatusBadRequest || e.status == http.StatusForbidden):
		return chat.Rejected
	default:
		return chat.Unavailable
	}
}

// textContains reports whether Telegram's description contains any of substrings.
// The Bot API has no error codes finer than the status.
func (e *callError) textContains(substrings ...string) bool {
	text := strings.ToLower(e.text)
	return e.status != 0 && slices.ContainsFunc(substrings, func(s string) bool { return strings.Contains(text, s) })
}

// wrongToken reports whether the token is revoked (401) or malformed (404).
func (e *callError) wrongToken() bool {
	return !e.notTelegram && (e.status == http.StatusUnauthorized || e.status == http.StatusNotFound)
}

// cannotPost reports whether the bot may send nothing to the chat, in any form.
func (e *callError) cannotPost() bool {
	return e.status == http.StatusForbidden || e.textContains("chat not found", "topic_closed", "rights to send text", "no rights to send")
}

// uneditable reports whether the message to be edited is gone or can no longer be edited.
func (e *callError) uneditable() bool {
	return e.textContains("message to edit not found", "message can't be edited", "message_id_invalid", "no text in the message")
}
