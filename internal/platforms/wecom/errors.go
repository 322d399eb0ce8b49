package wecom

import (
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
)

// WeCom's error codes.
const (
	codeSystemBusy     = -1
	codeFramesRaced    = 6000
	codeTooLong        = 40058
	codeTooFrequent    = 45009
	codeTooConcurrent  = 45033
	codeChatTooFast    = 846607
	codeNotSubscribed  = 846609
	codeBadCredentials = 853000
)

// rateLimitPause is the wait after a rate limit, for which WeCom gives no advice.
const rateLimitPause = 10 * time.Second

var (
	errNotConnected = errors.New("this process does not have the bot's socket")
	errEvicted      = errors.New("another program has connected with this bot_id and takes its messages: stop it, or reset the secret")
	errTakenOver    = errors.New("another replica has taken over the bot's socket")
	// errNoAnswer marks a frame that was written, and may have been applied.
	errNoAnswer = errors.New("WeCom did not answer")
	// errHandleBlocked means that a frame was not written, because an earlier one under its request id has had no answer.
	errHandleBlocked = errors.New("an earlier reply to this message has had no answer")
)

// A refusal is an answer with an error code.
type refusal struct {
	code int
	text string
}

func (r *refusal) Error() string {
	if r.code == codeBadCredentials {
		return fmt.Sprintf("WeCom refuses the bot's credentials (error %d): check bot_id and secret", r.code)
	}
	return fmt.Sprintf("WeCom error %d: %s", r.code, r.text)
}

// codeOf returns the code of a refusal, or zero for any other error.
func codeOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.code
	}
	return 0
}

// reasonOf classifies the failure of a call.
func reasonOf(err error) chat.SendReason {
	if errors.Is(err, errNoAnswer) {
		return chat.Ambiguous
	}
	switch codeOf(err) {
	case 0, codeNotSubscribed, codeBadCredentials:
		return chat.Unavailable
	case codeSystemBusy, codeFramesRaced:
		return chat.Ambiguous
	case codeTooFrequent, codeTooConcurrent, codeChatTooFast:
		return chat.RateLimited
	}
	return chat.Rejected
}

// shouldPushInstead reports whether a reply by a handle has surely failed in a way that a push may not.
// That is so when the handle or its stream has expired (846604, 846605, 846608), and is worth a try after any other rejection.
func shouldPushInstead(err error) bool {
	return err != nil && (errors.Is(err, errHandleBlocked) || reasonOf(err) == chat.Rejected)
}
