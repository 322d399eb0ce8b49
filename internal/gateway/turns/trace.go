package turns

import (
	"context"

	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
)

// The outcomes of a turn's span that are not outcomes of the turn, which is still open.
const (
	spanWaiting = "waiting"
	spanCutOff  = "cut_off"
)

// startSpan begins the turn's span in the trace of its first message, and returns a context within it.
func (t *turn) startSpan(ctx context.Context) context.Context {
	described := tracing.Turn{
		Bot: string(t.bot.Name), Conversation: t.conversation.ID, ID: int64(t.conversation.Turn), Resumed: t.resumed, Task: t.isTask(),
	}
	if t.agent != nil {
		described.Agent = t.agent.Name()
	}
	if len(t.taken) > 0 {
		described.Parent = t.taken[0].Trace
	}
	t.span = t.bot.Tracer.StartTurn(ctx, described)
	t.span.SetOutcome(spanWaiting) // an ending replaces this
	return t.span.Within(ctx)
}

// traceEnding records on the turn's span how the turn ended.
func (t *turn) traceEnding(end transcript.End) {
	t.span.SetOutcome(string(end.Outcome))
	switch end.Outcome {
	case transcript.Answered, transcript.Compressed, transcript.Stopped:
	default:
		t.span.Fail(string(end.Outcome))
	}
}

// endSpan ends the turn's span, with a link to the trace of each message that joined the turn. err is what cut the work short, if anything.
func (t *turn) endSpan(err error) {
	for i := 1; i < len(t.taken); i++ {
		t.span.Link(t.taken[i].Trace)
	}
	if err != nil {
		t.span.SetOutcome(spanCutOff)
		t.span.Fail(spanCutOff)
	}
	t.span.End()
}
