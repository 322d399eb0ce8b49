package agent

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
)

// closingTimeout bounds the model call for a closing answer, which does not count against turn_timeout.
const closingTimeout = 3 * time.Minute

// stopEarly ends a turn that has reached a limit. One last model call, without tools, asks for
// a closing answer that says how far the turn got. If that call fails, or the turn has called
// no tool, the ending has no answer and the gateway sends a fixed phrase instead.
func (l *turnLoop) stopEarly(ctx context.Context, end transcript.End) (Ending, error) {
	l.Log.Warn("stopping the turn", zap.String("outcome", string(end.Outcome)), zap.String("cause", end.Cause))
	if l.openTurn().CountRounds() == 0 {
		return Ending{End: end}, nil
	}

	if err := l.KeepShownText(ctx, transcript.CutByFailure); err != nil {
		return Ending{}, err
	}
	closingCtx, cancel := context.WithTimeout(ctx, closingTimeout)
	defer cancel()
	l.Account = l.Account.ForClosing()
	answer, err := l.askModel(closingCtx, closingPrompt(end.Outcome))
	if blocked := blockedEnding(err); blocked != nil {
		return Ending{End: end, Blocked: blocked.Blocked}, nil
	}
	switch {
	case ctx.Err() != nil:
		return Ending{}, context.Cause(ctx)
	case err != nil:
		l.Log.Warn("the model gave no closing words", zap.Error(err))
		return Ending{End: end}, nil
	}
	return Ending{Answer: textOnly(answer), End: end, Remarks: l.remarks}, nil
}

func closingPrompt(outcome transcript.Outcome) string {
	why := map[transcript.Outcome]string{
		transcript.Halted:      "your tool calls are not getting anywhere",
		transcript.OutOfSteps:  "this request has used all the steps that it may",
		transcript.OutOfTime:   "this request has used all the time that it may",
		transcript.OutOfTokens: "a token budget is spent",
	}[outcome]
	return "[From the gateway, not the person] You must stop here, because " + why + ". No more tools can run. " +
		"Tell the person briefly, in their language, what you did and found, what is unfinished, and what is in the way."
}
