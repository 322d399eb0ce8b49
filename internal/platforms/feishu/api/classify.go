package api

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// Feishu's error codes that are tested for in more than one place.
const (
	codeAppRateLimited = 99991400
	codeScopeMissing   = 99991672
	codeNoPermission   = 230027
	codeFileTooLarge   = 234037
)

// Feishu's error codes that the adapter tests for.
const (
	CodeInternalError = 2200
	// CodeNoDirectSend means that the tenant does not let the app start a message to a person in this way.
	CodeNoDirectSend = 230101
	// CodeWrongDomain means that the app is Lark's and the domain Feishu's, or the reverse. Only a socket's URL is refused so.
	CodeWrongDomain = 1000040351
)

// Remedy is what a caller can do about a failed call, besides reporting it.
type Remedy int

// The remedies.
const (
	NoRemedy       Remedy = iota
	RenewToken            // the access token was refused; the client renews it by itself
	FixCredentials        // the operator must correct the app's id or secret
	FixAppSetup           // the operator must grant a scope, or enable the app or its bot
	DropTarget            // the message that the call names is gone, so do without it
	LeaveThread           // reply outside the topic
	SendSmaller           // cut the content into smaller messages
	SendPlain             // send the content in a plainer format
	EditAsPost            // the message is not a card, so edit it as a post
	RaiseSequence         // repeat the card update with a higher sequence number
	ReplaceCard           // the card takes no more updates, so use another message
	AlreadyApplied        // an earlier attempt worked, so count this one as a success
)

// Classification is what a failed call means.
type Classification struct {
	Reason     chat.SendReason
	Remedy     Remedy
	RetryAfter time.Duration // set only if the call was rate limited
}

func rejected(remedy Remedy) Classification {
	return Classification{Reason: chat.Rejected, Remedy: remedy}
}

// Classify says what the failure of a call of kind op means.
// It goes by Feishu's error code, and by the HTTP status only if the code is unknown.
func Classify(op Operation, err error) Classification {
	if _, unsent := errors.AsType[*unsentError](err); unsent {
		return Classification{Reason: chat.Unavailable}
	}
	if errors.Is(err, chat.ErrTooLarge) {
		return rejected(NoRemedy)
	}
	refusal, answered := errors.AsType[*Error](err)
	if !answered {
		return Classification{Reason: chat.Ambiguous}
	}
	class, known := classifyCode(op, refusal)
	if !known {
		class = classifyStatus(refusal)
	}
	if class.Reason == chat.RateLimited {
		class.RetryAfter = refusal.RetryAfter
	}
	return class
}

func classifyCode(op Operation, e *Error) (class Classification, known bool) {
	switch e.Code {
	case codeAppRateLimited, 230020, 11232, 11233, 11247: // the rate limit of the app, the chat or the tenant
		return Classification{Reason: chat.RateLimited}, true
	case 99991403:
		return Classification{Reason: chat.QuotaSpent}, true
	case 230049, 18121: // the message is still being sent
		return Classification{Reason: chat.Ambiguous}, true
	case 1500, CodeInternalError, 5000, 10101, 55001: // Feishu failed, whatever the HTTP status says
		return Classification{Reason: chat.Ambiguous}, true
	case 230022, 230028: // a content filter or a data-leak rule
		return Classification{Reason: chat.Filtered}, true
	case 99991661, 99991663, 99991664, 99991665, 99991671:
		return Classification{Reason: chat.Unavailable, Remedy: RenewToken}, true
	case 10003, 10014, 10015, 1000040345:
		if op.sendsSecret() {
			return rejected(FixCredentials), true
		}
	case codeScopeMissing, codeNoPermission, 230006, 99991662: // a scope is missing, or the bot or the app is disabled
		return rejected(FixAppSetup), true
	case 230011, 230110, 230019, 230050, 230111, 231003, 99992354: // the message is recalled, deleted, invisible or unknown
		return rejected(DropTarget), true
	case 230071, 230072: // a reply cannot be in a topic; on other calls, the message cannot be edited
		if op == OpReply {
			return rejected(LeaveThread), true
		}
		return rejected(NoRemedy), true
	case 230075, 230031: // the message cannot be edited
		return rejected(NoRemedy), true
	case 230025:
		return rejected(SendSmaller), true
	case 230001, 99992402:
		return rejected(remedyForBadParameter(op, e)), true
	case 230054, 230055, 234011, 234039: // this type of message, or this picture, is not accepted
		return rejected(SendPlain), true
	case 234006, 234010, 234003, codeFileTooLarge, 234038, 234043: // the file cannot be uploaded or downloaded
		return rejected(NoRemedy), true
	case 230002, 230013, 230018, 230029, 230034, 230035, 230038, 230053, 232009, 99992361, CodeNoDirectSend: // the bot cannot reach the receiver
		return rejected(NoRemedy), true
	}
	return classifyCardCode(e)
}

func classifyCardCode(e *Error) (class Classification, known bool) {
	switch e.Code {
	case 230099: // the message gives the real cause after "ErrCode:"
		if strings.Contains(e.Msg, "card action is lock") || strings.Contains(e.Msg, "ErrCode: 200810") {
			return Classification{Reason: chat.Unavailable}, true
		}
		if strings.Contains(e.Msg, "ErrCode: 200780") { // the card entity has been sent before
			return rejected(AlreadyApplied), true
		}
		return rejected(SendPlain), true
	case 200810: // a press on the card is being handled
		return Classification{Reason: chat.Unavailable}, true
	case 300120:
		return Classification{Reason: chat.Ambiguous}, true
	case 300317:
		return rejected(RaiseSequence), true
	case 200770:
		return rejected(AlreadyApplied), true
	case 200850, 300309, 200860, 300305, 200740, 200750, 300311: // the card is closed, full, missing, expired or another app's
		return rejected(ReplaceCard), true
	}
	return Classification{}, false
}

// remedyForBadParameter reads Feishu's answer, which names the parameter in a list of fields or after "ext=" in its message.
func remedyForBadParameter(op Operation, e *Error) Remedy {
	if op == OpPatch && strings.Contains(strings.ToLower(e.Msg), "not a card") {
		return EditAsPost
	}
	_, detail, _ := strings.Cut(e.Msg, "ext=")
	detail += strings.Join(e.Fields, " ")
	if strings.Contains(detail, "receive_id") || strings.Contains(detail, "uuid") {
		return NoRemedy // other content would be refused too
	}
	return SendPlain
}

func classifyStatus(e *Error) Classification {
	switch {
	case e.Status == http.StatusTooManyRequests:
		return Classification{Reason: chat.RateLimited}
	case e.Status == http.StatusRequestEntityTooLarge:
		return rejected(SendSmaller)
	case e.Status >= http.StatusInternalServerError:
		return Classification{Reason: chat.Ambiguous}
	case e.Code != 0: // after an unknown refusal, the plainest format has the best chance
		return rejected(SendPlain)
	case e.Status < http.StatusMultipleChoices: // the call may have worked, but the response is garbled
		return Classification{Reason: chat.Ambiguous}
	default: // a proxy or firewall refused the call before it reached Feishu
		return Classification{Reason: chat.Unavailable}
	}
}

// IfTemporary returns err if repeating the call may help, and nil otherwise.
func IfTemporary(op Operation, err error) error {
	if err == nil {
		return nil
	}
	switch Classify(op, err).Reason {
	case chat.RateLimited, chat.Unavailable, chat.Ambiguous:
		return err
	default:
		return nil
	}
}

// IsWrongCredentials reports whether err was caused by a wrong app id or secret.
func IsWrongCredentials(err error) bool {
	refusal, answered := errors.AsType[*Error](err)
	return answered && Classify(OpToken, refusal).Remedy == FixCredentials
}

// NeedsOperator reports whether err will last until the operator acts, so that an early retry is useless.
func NeedsOperator(op Operation, err error) bool {
	reason := Classify(op, err).Reason
	return reason == chat.Rejected || reason == chat.QuotaSpent || IsWrongCredentials(err)
}
