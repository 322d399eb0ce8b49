package llm

import (
	"errors"
	"time"
)

// An Outage is a failure that time may cure: the model could not be reached, was overloaded or
// rate limited, or stayed silent. A refusal is none, nor is an answer that was empty or broke off.
type Outage struct {
	Model string // the model's name in the configuration
	// RetryAfter is how long the server asked callers to stay away, if it did.
	RetryAfter time.Duration
}

// OutageOf returns the outage that err reports, or nil.
func OutageOf(err error) *Outage {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Outage
	}
	return nil
}

// outageShownBy returns the outage that a request shows by failing before any output, or nil.
func (c *Client) outageShownBy(failure *Error) *Outage {
	if failure.Final || failure.Objection != "" {
		return nil
	}
	switch failure.Kind {
	case Overloaded, RateLimit, NoResponse, Timeout:
		return &Outage{Model: c.name, RetryAfter: failure.RetryAfter}
	default:
		return nil
	}
}
