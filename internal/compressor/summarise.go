package compressor

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
)

// summariseIfDue summarises the older part of the view, unless the turn has had too many
// summaries, there is too little to gain, or an attempt has failed recently.
func (c *Compressor) summariseIfDue(ctx context.Context) error {
	entries := c.Journal.Entries()
	summaries := 0
	for _, e := range transcript.OpenTurn(entries) {
		if e.Summary != nil {
			summaries++
		}
	}
	through := cutPoint(entries, c.view(), c.recentTokens())
	switch {
	case summaries >= c.Config.MaxPerTurn:
		return ErrNoRoom
	case c.unsummarisedTokens(through) < c.Window/10: // the rest of the view would stay, whatever the summary
		return ErrNothingToGain
	case backingOff(entries) && !inOutage(entries):
		return ErrNoSummary
	}
	return c.summarise(ctx, through, "")
}

// backingOff reports whether it is too soon for another attempt at a summary. The wait is counted in the
// model's answers, and doubles with each consecutive failure, from 2 up to 16. It ends after 15 minutes in any case.
func backingOff(entries []transcript.Entry) bool {
	const maxWait = 15 * time.Minute
	var lastFailure time.Time
	var failures, answers int
	for _, e := range slices.Backward(entries) {
		if e.Summary != nil {
			break
		}
		if e.Assistant != nil && failures == 0 {
			answers++
		}
		if e.SummaryFailure != nil {
			if failures == 0 {
				lastFailure = e.At
			}
			failures++
		}
	}
	if failures == 0 {
		return false
	}
	waited := entries[len(entries)-1].At.Sub(lastFailure)
	return answers < 1<<min(failures, 4) && waited < maxWait
}

// causeOutage is the cause of a [transcript.SummaryFailure] that found the turn's own model down.
const causeOutage = "outage"

// inOutage reports whether the last attempt at a summary found the model down, and the model has not answered since.
// A turn that waits for the model then tries again, so that it is not answered from a shortened history when the model is back.
func inOutage(entries []transcript.Entry) bool {
	for _, e := range slices.Backward(entries) {
		if e.Assistant != nil || e.Summary != nil {
			return false
		}
		if e.SummaryFailure != nil {
			return e.SummaryFailure.Cause == causeOutage
		}
	}
	return false
}

// summarise records a summary of the entries up to through. If it cannot finish, it records a
// summary of the part that it did cover, if any, and the failure, so that the next turn
// does not repeat the same attempt at once.
func (c *Compressor) summarise(ctx context.Context, through transcript.ID, focus string) error {
	previous, older := c.splitView(c.view(), through)
	began := time.Now()
	whole := plainText(older)
	c.summaryUsage = transcript.Usage{}
	b, err := c.writeSummary(ctx, summaryInput{previous: previous, record: whole, focus: focus})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		through = c.cutPointWithin(older, len(whole)-len(b.record))
		_, older = c.splitView(c.view(), through)
	}

	var entries []transcript.Entry
	before := transcript.EstimateTokens(previous) + transcript.EstimateMessages(older)
	after := transcript.EstimateTokens(b.previous)
	if through > c.summarisedThrough() && after <= before*9/10 {
		c.Metrics.count(summarised)
		c.Log.Info("summarised the older part", zap.Int("tokens_before", before), zap.Int("tokens_after", after))
		entries = append(entries, transcript.Entry{Summary: &transcript.Summary{Through: through, Text: b.previous, Usage: c.summaryUsage}})
	} else if err == nil {
		err = ErrNothingToGain
	}
	if err != nil {
		if entries == nil && errors.Is(err, errOutage) && inOutage(c.Journal.Entries()) {
			return err // one outage is one failure, however often it is probed
		}
		entries = append(entries, c.countFailure(err))
	}
	entries[0].Took = time.Since(began)
	if failure := entries[0].SummaryFailure; failure != nil {
		failure.Usage = c.summaryUsage
	}
	if appendErr := c.Journal.Append(ctx, entries...); appendErr != nil {
		return appendErr
	}
	return err
}

// countFailure counts a failed attempt at a summary, and returns the entry that records it.
func (c *Compressor) countFailure(err error) transcript.Entry {
	outcome := failed
	if errors.Is(err, ErrNothingToGain) {
		outcome = savedLittle
	}
	c.Metrics.count(outcome)
	failure := &transcript.SummaryFailure{Cause: string(outcome)}
	if errors.Is(err, errOutage) {
		failure.Cause = causeOutage
	}
	return transcript.Entry{SummaryFailure: failure}
}

// cutPointWithin returns the last id at which the view can be cut, given that only the
// first bytes of the messages' plain text have been summarised.
func (c *Compressor) cutPointWithin(messages []transcript.Message, bytes int) (through transcript.ID) {
	unread := transcript.ID(math.MaxInt64)
	for i, m := range messages {
		bytes -= len(plainText(messages[i : i+1]))
		if bytes < 0 {
			unread = min(unread, m.Source)
		}
	}
	entries := c.Journal.Entries()
	for i := 1; i < len(entries) && entries[i].ID <= unread; i++ {
		if startsGroup(entries, i) {
			through = entries[i-1].ID
		}
	}
	return through
}

// splitView returns the summary that the view shows, and its other messages up to through.
func (c *Compressor) splitView(view []transcript.Message, through transcript.ID) (previous string, older []transcript.Message) {
	last := transcript.SummaryInForce(c.Journal.Entries())
	for _, m := range view {
		if last.Summary != nil && m.Source == last.ID {
			previous = last.Summary.Text
		} else if m.Source <= through {
			older = append(older, m)
		}
	}
	return previous, older
}

// unsummarisedTokens returns the tokens that a summary up to through would newly remove from the view.
func (c *Compressor) unsummarisedTokens(through transcript.ID) (size int) {
	_, older := c.splitView(c.view(), through)
	covered := c.summarisedThrough()
	open := transcript.OpenTurn(c.Journal.Entries())[0].Turn
	for _, m := range older {
		staysVerbatim := m.Role == transcript.RoleUser && m.Source >= open
		if m.Source > covered && !staysVerbatim {
			size += messageTokens(m)
		}
	}
	return size
}

func (c *Compressor) summarisedThrough() transcript.ID {
	if last := transcript.SummaryInForce(c.Journal.Entries()); last.Summary != nil {
		return last.Summary.Through
	}
	return 0
}
