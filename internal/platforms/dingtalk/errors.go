package dingtalk

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

const (
	// appLimitPause is the wait after the app's limit of calls a second, and chatLimitPause after a chat's limit of messages a minute.
	appLimitPause  = 2 * time.Second
	chatLimitPause = 10 * time.Second
)

var (
	errNotDingTalkResponse = errors.New("not an answer of DingTalk's API")
	errNoRoute             = errors.New("DingTalk reaches a person without a user id in this company only by a reply to their recent message")
)

// unsentError is a failure that happened before anything could appear in the chat.
type unsentError struct{ error }

func (e *unsentError) Unwrap() error { return e.error }

// tokenError reports that a call was not made, because no access token could be fetched.
type tokenError struct{ error }

func (e *tokenError) Unwrap() error { return e.error }

// pacedError reports that a call was not made, because the rate limit did not allow it in time.
type pacedError struct{ error }

func (e *pacedError) Error() string { return "wait for the rate limit: " + e.error.Error() }

func (e *pacedError) Unwrap() error { return e.error }

// remedy is what could make a failed call succeed.
type remedy int

const (
	noRemedy remedy = iota
	renewToken
	fixCredentials  // the operator must correct client_id or client_secret
	grantPermission // the operator must grant the app a permission
	enableRobot     // the operator must add a robot to the app, or turn it on
	allowAddress    // the operator must add this machine to the app's list of allowed addresses
	sendSmaller
	sendOtherForm // the code is unknown, so another form of the content may be accepted
)

// diagnosis is what a failed call means for the outbox and the adapter.
type diagnosis struct {
	reason     chat.SendReason
	remedy     remedy
	retryAfter time.Duration
}

// isPermanent reports whether the same call will fail again until the operator acts, if not for ever.
func (d diagnosis) isPermanent() bool {
	return d.reason == chat.Rejected || d.reason == chat.Filtered || d.needsOperator()
}

func (d diagnosis) needsOperator() bool {
	return d.remedy == fixCredentials || d.remedy == grantPermission || d.remedy == enableRobot || d.remedy == allowAddress
}

func classify(err error) diagnosis {
	if _, paced := errors.AsType[*pacedError](err); paced {
		return diagnosis{reason: chat.RateLimited}
	}
	if errors.Is(err, errNoRoute) {
		return diagnosis{reason: chat.Rejected}
	}
	d := diagnosis{reason: chat.Ambiguous}
	if refusal, ok := errors.AsType[*apiError](err); ok {
		d = refusal.classify()
	}
	if _, noToken := errors.AsType[*tokenError](err); noToken {
		d = d.ofSignIn()
	}
	if _, unsent := errors.AsType[*unsentError](err); unsent && d.reason == chat.Ambiguous {
		d.reason = chat.Unavailable
	}
	return d
}

// ofSignIn corrects the diagnosis of a call that carried only the credentials. If DingTalk refuses that call, it refuses them.
func (d diagnosis) ofSignIn() diagnosis {
	switch {
	case d.reason == chat.Rejected, d.remedy == renewToken:
		return diagnosis{reason: chat.Unavailable, remedy: fixCredentials}
	case d.reason == chat.Ambiguous:
		return diagnosis{reason: chat.Unavailable}
	}
	return d
}

// classify knows the codes of both APIs. They are listed at https://open.dingtalk.com/document/development/server-api-error-codes-1.
func (e *apiError) classify() diagnosis {
	switch e.code {
	case "InvalidAuthentication", "invalidParameter.token.invalid", "token.notExisted", "40001", "40014", "42001":
		return diagnosis{reason: chat.Unavailable, remedy: renewToken}
	case "invalidClientIdOrSecret", "40089":
		return diagnosis{reason: chat.Unavailable, remedy: fixCredentials}
	case "Forbidden.AccessDenied.AccessTokenPermissionDenied", "60011":
		return diagnosis{reason: chat.Unavailable, remedy: grantPermission}
	case "invalidParameter.robotCode.notExsit", "invalidParameter.robotCode.invalid", "template.not.existed", "template.stopped":
		return diagnosis{reason: chat.Unavailable, remedy: enableRobot}
	case "Forbidden.AccessDenied.IpNotInWhiteList", "ip.not.match", "60020":
		return diagnosis{reason: chat.Unavailable, remedy: allowAddress}
	case "Forbidden.AccessDenied.ApiCountLimitForOrg", "90020":
		return diagnosis{reason: chat.QuotaSpent}
	case "90001", "90002", "90003", "90004", "90005", "90006", "90018":
		return diagnosis{reason: chat.RateLimited, retryAfter: appLimitPause}
	case "send.too.fast", "send.byToken.tooFast", "too.many.group", "too.many.people", "130101", "410100":
		return diagnosis{reason: chat.RateLimited, retryAfter: chatLimitPause}
	case "460101", "invalidParameter.msgParam.tooLong", "param.stream.content":
		return diagnosis{reason: chat.Rejected, remedy: sendSmaller}
	case "contain.unsafe.url", "param.contentUnsafe", "430101", "430102", "430103", "430104":
		return diagnosis{reason: chat.Filtered}
	case "group.disbanded", "bot.stopped", "staffId.notExisted", "robot.oto.notExist", "invalid.openConversationId",
		"chatbotId.notAllow.sendOTO", "send.forbidden", "bot.forbidden.sendMessage":
		return diagnosis{reason: chat.Rejected}
	case "unknown.send.result", "system.error", "-1":
		return diagnosis{reason: chat.Ambiguous}
	}
	switch {
	case strings.HasPrefix(e.code, "Forbidden.AccessDenied.QpsLimit"), e.status == http.StatusTooManyRequests:
		return diagnosis{reason: chat.RateLimited, retryAfter: appLimitPause}
	case strings.HasPrefix(e.code, "contain.notAllowed."):
		return diagnosis{reason: chat.Filtered}
	case strings.HasPrefix(e.code, "Forbidden."):
		return diagnosis{reason: chat.Unavailable, remedy: grantPermission}
	case e.status == http.StatusUnauthorized:
		return diagnosis{reason: chat.Unavailable, remedy: renewToken}
	case e.status == http.StatusRequestEntityTooLarge:
		return diagnosis{reason: chat.Rejected, remedy: sendSmaller}
	case e.status >= http.StatusInternalServerError:
		return diagnosis{reason: chat.Ambiguous}
	case e.code == "": // a proxy or firewall refused the call
		return diagnosis{reason: chat.Unavailable}
	}
	return diagnosis{reason: chat.Rejected, remedy: sendOtherForm}
}

// hasCode reports whether err is DingTalk's refusal with this code.
func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*apiError](err)
	return ok && refusal.code == code
}
