package llm

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gatewayd/internal/redact"
)

// ErrorKind says why a model call failed. It is also a metric label.
type ErrorKind string

// The ways for a model call to fail.
const (
	Auth         ErrorKind = "auth"
	NoUsableKey  ErrorKind = "no_usable_key"
	Quota        ErrorKind = "quota"
	RateLimit    ErrorKind = "rate_limit"
	Overloaded   ErrorKind = "overloaded" // also any other failure of the server
	Overflow     ErrorKind = "overflow"   // the prompt does not fit the window
	OutputCap    ErrorKind = "output_cap"
	Runaway      ErrorKind = "runaway" // the model wrote one passage over and over
	Moderation   ErrorKind = "moderation"
	BadRequest   ErrorKind = "bad_request"
	ModelMissing ErrorKind = "model_missing"
	Timeout      ErrorKind = "timeout"
	Cancelled    ErrorKind = "cancelled"
	NoResponse   ErrorKind = "no_response" // unreachable, cut short or empty
)

// Error is a failed model call.
type Error struct {
	Kind   ErrorKind
	Status int // the HTTP status, if there was one
	// Detail is for the log and for operators, never for other people's chats. It holds no key.
	Detail     string
	RetryAfter time.Duration
	// Final is set if the server said that the same request would fail again at any later time.
	Final bool
	// Objection is the reason for which the server refused the request, if it gave one.
	Objection Objection
	// Outage is set if the model is down, so that the same request may well succeed later.
	Outage *Outage
}

// Objection names the part of a request that a server refused.
type Objection string

// The objections to which a [Client] can adapt a request.
const (
	ToImages             Objection = "images"
	ToSize               Objection = "size" // the request has too many bytes
	ToReasoning          Objection = "reasoning"
	ToMissingReasoning   Objection = "missing_reasoning"
	ToSignature          Objection = "signature"
	ToMissingSignature   Objection = "missing_signature"
	ToMaxTokensName      Objection = "max_tokens_name"
	ToTemperature        Objection = "temperature"
	ToStreamOptions      Objection = "stream_options"
	ToEffortWithTools    Objection = "effort_with_tools"
	ToEncryptedReasoning Objection = "encrypted_reasoning" // the model has none to give
	ToCallIDs            Objection = "call_ids"
	ToOneImage           Objection = "one_image" // a particular image; the model does take others
	ToSchemas            Objection = "schemas"
	ToRoleOrder          Objection = "role_order"
	ToCacheMarks         Objection = "cache_marks"
	Unexplained          Objection = "unexplained" // the refusal had no body
)

func (e *Error) Error() string {
	if e.Status != 0 {
		return fmt.Sprintf("%s (HTTP %d): %s", e.Kind, e.Status, e.Detail)
	}
	return fmt.Sprintf("%s: %s", e.Kind, e.Detail)
}

// KindOf returns the kind of the [*Error] in err's chain, or "" if there is none.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

// credentialPattern matches the keys and account IDs that providers echo, whole or partly masked.
var credentialPattern = regexp.MustCompile(
	`\b(?:sk|ak|org|proj|gsk|xai)[-_][\w*.-]{6,}|\bAIza[\w-]{10,}|\b[Bb]earer [\w.~+/=-]{12,}|\w*\*{4,}\w*`)

// sanitizeDetail turns a server's error message into one short line without credentials, for the log.
func sanitizeDetail(detail string, secrets []string) string {
	const maxLength = 600
	for _, secret := range secrets {
		if secret != "" {
			detail = strings.ReplaceAll(detail, secret, redact.Mask)
		}
	}
	detail = credentialPattern.ReplaceAllString(detail, redact.Mask)
	detail = strings.Join(strings.Fields(detail), " ")
	if len(detail) > maxLength {
		detail = detail[:maxLength] + "…"
	}
	return strings.ToValidUTF8(detail, "")
}
