package agent

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
)

// repairCalls repairs an answer's calls before they are stored, so that the guardrail, an approver and
// the audit log see each call as it runs. An answer that was cut short is left alone, since none of its calls runs.
func (l *turnLoop) repairCalls(ctx context.Context, answer *transcript.Assistant) {
	if answer.Incomplete || len(answer.Calls) > maxCallsPerRound {
		return
	}
	written := slices.Clone(answer.Calls)
	l.tools.RepairCalls(ctx, l.Scope, answer.Calls)
	for i, call := range answer.Calls {
		if call.Name != written[i].Name || call.Arguments != written[i].Arguments {
			l.Log.Info("repaired a tool call", zap.String("call_id", call.ID))
		}
	}
}
