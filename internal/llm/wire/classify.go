package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"gatewayd/internal/llm"
)

// Classify turns a server's error response into an [*llm.Error]. The body counts before the status, because
// providers disagree on statuses and a 200 may hold an error too.
func Classify(status int, header http.Header, body []byte) *llm.Error {
	c := parseErrorBody(body)
	failure := &llm.Error{
		Status:     status,
		Detail:     cmp.Or(c.String(), http.StatusText(status)),
		RetryAfter: cmp.Or(retryAfter(header), max(c.retryDelay, 0), c.untilReset()),
		Final:      header.Get(shouldRetryHeader) == "false",
	}
	if status == http.StatusOK {
		status = c.status()
	}
	failure.Kind = cmp.Or(firstMatch(kindRules, c), kindOfStatus(status))
	if failure.Kind != llm.BadRequest {
		return failure
	}
	switch {
	case header.Get(shouldRetryHeader) == "true":
		failure.Kind = llm.Overloaded
	case status == http.StatusRequestEntityTooLarge:
		failure.Objection = llm.ToSize
	case c.String() == "":
		failure.Objection = llm.Unexplained
	default:
		failure.Objection = firstMatch(objectionRules, c)
	}
	return failure
}

func kindOfStatus(status int) llm.ErrorKind {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return llm.Auth
	case status == http.StatusPaymentRequired:
		return llm.Quota
	case status == http.StatusTooManyRequests:
		return llm.RateLimit
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status < 400:
		return llm.ModelMissing // the name or the base URL is wrong
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500:
		return llm.Overloaded
	}
	return llm.BadRequest
}

// rule matches an error body that has one of its codes, exactly, or contains one of its phrases. In a phrase,
// "…" stands for any text. A number is matched only as a code, never as a phrase.
type rule[V any] struct {
	result  V
	codes   []string
	phrases []string
}

func firstMatch[V any](rules []rule[V], c errorBody) (none V) {
	text := strings.ToLower(c.String())
	for _, r := range rules {
		if slices.ContainsFunc(r.codes, func(code string) bool { return slices.Contains(c.codes, code) }) ||
			slices.ContainsFunc(r.phrases, func(phrase string) bool { return containsPhrase(text, phrase) }) {
			return r.result
		}
	}
	return none
}

func containsPhrase(text, phrase string) bool {
	for part := range strings.SplitSeq(phrase, "…") {
		_, rest, found := strings.Cut(text, part)
		if !found {
			return false
		}
		text = rest
	}
	return true
}
