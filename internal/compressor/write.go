package compressor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// writeSummary has the summarisers add b.record to b.previous. It returns b with the new summary in previous,
// and with whatever is still unsummarised in record. Each summariser continues where the one before it
// failed, and together they get at most half of the turn's remaining time. A new message does not
// interrupt their calls, because a summary is slow and is needed whatever the person says next.
func (c *Compressor) writeSummary(ctx context.Context, b summaryInput) (summaryInput, error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	var err error
	for _, model := range c.Summarisers {
		b, err = c.writeInPieces(llm.WithoutInterrupt(ctx), model, b)
		if llm.KindOf(err) == "" { // done, or refused by the account
			return b, err
		}
		c.Log.Warn("a model failed to summarise; the history stays whole", zap.Error(err))
		if ctx.Err() != nil {
			break
		}
	}
	if llm.OutageOf(err) != nil {
		return b, errOutage
	}
	return b, ErrNoSummary
}

// writeInPieces sends the record to the model in pieces as large as its window allows, and updates the summary after each.
func (c *Compressor) writeInPieces(ctx context.Context, model Model, b summaryInput) (summaryInput, error) {
	const smallestPiece = 256
	b.maxWords = min(c.Window, model.ContextWindow(), 64000) / 32
	maxTokens := model.ContextWindow() * 2 / 3
	for b.record != "" {
		piece := b
		piece.record = prefixWithin(b.record, max(smallestPiece, maxTokens-transcript.EstimateTokens(b.previous)))
		text, err := c.ask(ctx, model, piece)
		size := transcript.EstimateTokens(piece.record)
		switch {
		case llm.KindOf(err) == llm.Overflow && size > smallestPiece:
			maxTokens = size / 2
		case err != nil:
			return b, err
		default:
			b.previous = text
			b.record = b.record[len(piece.record):]
		}
	}
	return b, nil
}

func (c *Compressor) ask(ctx context.Context, model Model, b summaryInput) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Config.Timeout)
	defer cancel()
	req := b.request()
	req.Account = c.Account
	req.CanWait = c.CanWait
	answer, err := llm.Ask(ctx, model, req)
	c.summaryUsage = c.summaryUsage.Plus(answer.Usage)
	text := strings.TrimSpace(answer.Text)
	switch {
	case err != nil && ctx.Err() != nil:
		return "", &llm.Error{Kind: llm.Timeout, Detail: fmt.Sprint("no summary in time; the timeout is ", c.Config.Timeout)}
	case err == nil && (text == "" || answer.Incomplete):
		return "", &llm.Error{Kind: llm.NoResponse, Detail: "the summary was empty or cut short"}
	case err == nil && !isSummary(text):
		return "", &llm.Error{Kind: llm.NoResponse, Detail: "the answer lacks the headings of a summary, so it may be a refusal"}
	}
	return text, err
}
