package agent

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// maxRecoveries is how many earlier turns one call of [Agent.Run] sets aside one at a time.
// At the next refusal it sets aside all history from the refused turn onwards.
const maxRecoveries = 3

// recoverFromRefusal handles a request that the model refuses for its content, even in its
// plainest form. It finds the turn that causes the refusal and removes it from the model's
// view, so that one bad entry cannot make every later turn fail.
func (l *turnLoop) recoverFromRefusal(ctx context.Context, refused error) (*Ending, error) {
	history := l.historySections()
	first, err := l.firstRefused(ctx, history)
	switch {
	case ctx.Err() != nil || (err != nil && llm.KindOf(err) == ""):
		return nil, err
	case err != nil || first < 0: // the cause is the model or the configuration, not the conversation
		return l.fail(transcript.Entry{}, refused), nil
	case first == len(history) && !l.askedAgain: // a single refusal may be a passing fault
		l.askedAgain = true
		return nil, nil
	case first == len(history):
		l.Log.Warn("the model refuses this turn, which is set aside", zap.Error(refused))
		end := transcript.End{Outcome: transcript.SetAside, Cause: string(llm.KindOf(refused)), Error: refused.Error()}
		return &Ending{End: end}, nil
	}

	setAside := history[first : first+1]
	l.recoveries++
	if l.recoveries > maxRecoveries {
		setAside = history[first:]
	}
	var omissions []transcript.Entry
	for _, part := range setAside {
		l.Log.Warn("the model refuses an earlier turn, which is set aside", zap.Int64("from", int64(part.span.From)), zap.Error(refused))
		omissions = append(omissions, transcript.Entry{Omit: &part.span})
		if part.summary {
			// The turns that the summary covered return to the view. The setback delays summarising them again.
			omissions = append(omissions, transcript.Entry{SummaryFailure: &transcript.SummaryFailure{Cause: "refused"}})
		}
	}
	l.addRemark(HistorySetAside)
	return nil, l.Append(ctx, omissions...)
}

// A section is the part of the model's view that shows either the summary or one earlier turn.
type section struct {
	span     transcript.Omit
	summary  bool
	messages []transcript.Message
}

// historySections divides the model's view, up to the open turn, into sections.
func (l *turnLoop) historySections() (sections []section) {
	entries := l.Entries()
	openTurn := l.openTurn()[0].Turn
	summary := transcript.SummaryInForce(entries).ID
	spans := map[transcript.ID]transcript.Omit{}
	for _, turn := range transcript.SplitTurns(entries) {
		for _, e := range turn {
			if e.Summary != nil {
				spans[e.ID] = transcript.Omit{From: e.ID, To: e.ID}
			} else if e.Turn != openTurn {
				spans[e.ID] = transcript.Omit{From: turn[0].ID, To: turn[len(turn)-1].ID}
			}
		}
	}
	for _, m := range l.adaptImages(transcript.ModelView(entries)) {
		span, earlier := spans[m.Source]
		if !earlier {
			continue
		}
		if len(sections) == 0 || sections[len(sections)-1].span != span {
			sections = append(sections, section{span: span, summary: m.Source == summary})
		}
		last := &sections[len(sections)-1]
		last.messages = append(last.messages, m)
	}
	return sections
}

// firstRefused finds by bisection the index of the first section that the model refuses. It returns
// len(history) if the model accepts all of them, and -1 if it refuses even a request without history.
func (l *turnLoop) firstRefused(ctx context.Context, history []section) (int, error) {
	accepted, refused := -1, len(history)+1 // the longest prefix known to be accepted, and the shortest known to be refused
	for probe := len(history); refused-accepted > 1; probe = (accepted + refused) / 2 {
		ok, err := l.accepts(ctx, history[:probe])
		if err != nil {
			return 0, err
		}
		if ok {
			accepted = probe
		} else {
			refused = probe
		}
	}
	return accepted, nil
}

// accepts reports whether the model accepts a trivial request that follows these sections.
func (l *turnLoop) accepts(ctx context.Context, history []section) (bool, error) {
	req := l.baseRequest(ctx)
	for _, part := range history {
		req.Messages = append(req.Messages, part.messages...)
	}
	req.Messages = append(req.Messages, transcript.Message{Role: transcript.RoleUser, Text: "Reply with just: OK"})
	_, err := llm.Ask(ctx, l.model, req)
	if err == nil || slices.Contains([]llm.ErrorKind{llm.OutputCap, llm.Overflow}, llm.KindOf(err)) {
		return true, nil
	}
	if isRefusal(err) {
		return false, nil
	}
	return false, err
}
