package wire

import (
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// shouldRetryHeader is the header by which a server overrules what its status says of retrying.
const shouldRetryHeader = "X-Should-Retry"

// resetTime matches GLM's message, in English or Chinese, about when an exhausted quota renews.
var resetTime = regexp.MustCompile(`(?:will reset at|限额将在)\W{0,2}(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)`)

// retryAfter is the wait that the headers ask for, or zero.
func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil && wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		wait, _ := time.ParseDuration(value + "s") // zero if invalid
		return max(wait, 0)
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// untilReset returns the time until the quota reset that the body names, or zero. GLM gives Beijing time
// without a zone.
func (b *errorBody) untilReset() time.Duration {
	found := resetTime.FindStringSubmatch(b.String())
	if found == nil {
		return 0
	}
	reset, _ := time.Parse(time.DateTime+"Z07", found[1]+"+08") // long past if invalid
	return max(time.Until(reset), 0)
}
