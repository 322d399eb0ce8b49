package slack

import (
	"errors"
	"net/http"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
)

// errNotSlackResponse reports a body that the library took for success but that is not Slack's, such as a proxy's page.
var errNotSlackResponse = errors.New("not an answer of Slack's API")

// unsentError is a failure that happened before anything could appear in the chat.
type unsentError struct{ error }

func (e *unsentError) Unwrap() error { return e.error }

// pacedError reports that a call was not made, because its context would end before the rate limit allowed it.
type pacedError struct{ error }

func (e *pacedError) Error() string { return "wait for a turn to call: " + e.error.Error() }

func (e *pacedError) Unwrap() error { return e.error }

// remedy is what could make a failed call succeed.
type remedy int

const (
	noRemedy   remedy = iota
	fixToken          // the operator must replace the token
	grantScope        // the operator must grant a scope
	sendOutsideThread
	sendAsNewMessage
	sendSmaller
	sendPlain
)

// diagnosis is what a failed call means for the outbox and the adapter.
type diagnosis struct {
	reason     chat.SendReason
	remedy     remedy
	retryAfter time.Duration
}

func classify(err error) diagnosis {
	if _, paced := errors.AsType[*pacedError](err); paced {
		return diagnosis{reason: chat.RateLimited}
	}
	if limit, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		return diagnosis{reason: chat.RateLimited, retryAfter: limit.RetryAfter}
	}
	d := diagnosis{reason: chat.Ambiguous}
	if refusal, ok := errors.AsType[slackapi.SlackErrorResponse](err); ok {
		d = classifyCode(refusal.Err)
	} else if status, ok := errors.AsType[slackapi.StatusCodeError](err); ok {
		d = classifyStatus(status.Code)
	}
	if _, unsent := errors.AsType[*unsentError](err); unsent && d.reason == chat.Ambiguous {
		d.reason = chat.Unavailable
	}
	return d
}

func classifyCode(code string) diagnosis {
	rejected := func(r remedy) diagnosis { return diagnosis{reason: chat.Rejected, remedy: r} }
	switch code {
	case "ratelimited", "rate_limited":
		return diagnosis{reason: chat.RateLimited}
	case "message_limit_exceeded":
		return diagnosis{reason: chat.QuotaSpent}
	case "internal_error", "fatal_error": // Slack documents that the call may have partly succeeded
		return diagnosis{reason: chat.Ambiguous}
	case "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required":
		return diagnosis{reason: chat.Unavailable}
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return diagnosis{reason: chat.Unavailable, remedy: fixToken}
	case "missing_scope":
		return rejected(grantScope)
	case "thread_not_found", "cannot_reply_to_message", "restricted_action_non_threadable_channel", "restricted_action_thread_locked":
		return rejected(sendOutsideThread)
	case "message_not_found", "cant_update_message", "edit_window_closed":
		return rejected(sendAsNewMessage)
	case "msg_too_long", "msg_blocks_too_long":
		return rejected(sendSmaller)
	case "channel_not_found", "not_in_channel", "is_archived", "user_not_found", "user_disabled", "cannot_dm_bot",
		"messages_tab_disabled", "no_permission", "access_denied", "ekm_access_denied", "team_access_not_granted",
		"restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_only_channel":
		return rejected(noRemedy)
	default: // invalid_blocks or an unknown code, for which plain text is the most likely to succeed
		return rejected(sendPlain)
	}
}

func classifyStatus(status int) diagnosis {
	switch {
	case status == http.StatusTooManyRequests:
		return diagnosis{reason: chat.RateLimited}
	case status == http.StatusRequestEntityTooLarge:
		return diagnosis{reason: chat.Rejected, remedy: sendSmaller}
	case status >= http.StatusInternalServerError, status < http.StatusMultipleChoices:
		return diagnosis{reason: chat.Ambiguous}
	default: // a proxy or firewall refused the call
		return diagnosis{reason: chat.Unavailable}
	}
}

// needsOperator reports whether err will last until the operator acts, so that an early retry is useless.
func needsOperator(err error) bool {
	d := classify(err)
	return d.reason == chat.Rejected || d.remedy == fixToken
}

// ignoreRejection returns nil for an error that a retry would not cure. It is for optional calls.
func ignoreRejection(err error) error {
	if err != nil && classify(err).reason == chat.Rejected {
		return nil
	}
	return err
}
