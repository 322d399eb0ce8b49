package agent

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"go.uber.org/zap"

	"gatewayd/internal/guardrails"
	"gatewayd/internal/transcript"
)

// currentGuard returns a guard that has recorded every round before the open one. The guard is
// rebuilt from the transcript, so neither a restart nor a compression resets it.
func (l *turnLoop) currentGuard(ctx context.Context) *guardrails.Guard {
	if l.guard == nil {
		l.guard = guardrails.New(l.config.Guardrails, l.Watched && !l.Scope.Unattended)
		l.addGuardContext(ctx)
		rounds := l.openTurn().Rounds()
		for _, round := range rounds[:len(rounds)-1] {
			l.guard.Record(l.guardedCalls(ctx, round), l.guardedResults(ctx, round))
		}
	}
	return l.guard
}

// addGuardContext gives the guard the requests of the open turn and the latest text of the turns before it.
func (l *turnLoop) addGuardContext(ctx context.Context) {
	openTurn := l.openTurn()[0].Turn
	for _, e := range slices.Backward(l.Entries()) {
		var text string
		switch {
		case e.User != nil:
			text = e.User.Text + "\n" + e.User.Context
		case e.Turn == openTurn: // the guard records its results, and the model's own words give nothing
		case e.Result != nil:
			text = l.WholeText(ctx, e.ID, e.Result)
		case e.Assistant != nil:
			text = e.Assistant.Text
		}
		if !l.guard.AddContext(text) {
			return
		}
	}
}

// blockedSteps returns the guardrail's verdicts that block steps of the round, by call id.
func (l *turnLoop) blockedSteps(ctx context.Context, round transcript.Round) map[string]guardrails.Verdict {
	blocks := map[string]guardrails.Verdict{}
	for i, verdict := range l.currentGuard(ctx).Check(l.guardedCalls(ctx, round)) {
		if verdict.Action == guardrails.Block {
			blocks[round.Steps[i].ID] = verdict
		}
	}
	return blocks
}

// review has the guardrail judge the open round, if these results complete it. It returns
// the entry with the verdicts, if there are any, to be committed together with the results.
func (l *turnLoop) review(ctx context.Context, results []transcript.Entry) []transcript.Entry {
	round, _ := l.openTurn().LastRound()
	finished := 0
	for _, e := range results {
		if e.Result != nil {
			finished++
		}
	}
	if finished < len(round.Pending()) {
		return nil
	}
	turn := slices.Concat(l.openTurn(), results)
	for i := len(turn) - len(results); i < len(turn); i++ {
		turn[i].ID = turn[i-1].ID + 1
	}
	round, _ = turn.LastRound()
	allSteps := sync.OnceValue(func() (steps []transcript.Step) {
		for _, r := range turn.Rounds() {
			steps = append(steps, r.Steps...)
		}
		return steps
	})

	var review transcript.Review
	for i, v := range l.currentGuard(ctx).Record(l.guardedCalls(ctx, round), l.guardedResults(ctx, round)) {
		verdict := transcript.Verdict{
			CallID: round.Steps[i].ID, Detector: string(v.Detector), Note: v.Note, Halt: v.Action == guardrails.Halt,
		}
		if v.SameAs > 0 {
			verdict.SameAs = allSteps()[v.SameAs-1].ResultID
		}
		if v.Action != guardrails.Allow || v.SameAs > 0 {
			review.Verdicts = append(review.Verdicts, verdict)
		}
		l.logVerdict(v)
	}
	if review.Verdicts == nil {
		return nil
	}
	return []transcript.Entry{{Review: &review}}
}

// logVerdict logs and counts a verdict, unless it simply allows the call.
func (l *turnLoop) logVerdict(v guardrails.Verdict) {
	if v.Action != guardrails.Allow {
		l.metrics.countVerdict(v)
		l.Log.Info("guardrail", zap.Stringer("action", v.Action), zap.String("detector", string(v.Detector)), zap.String("call", v.Hash))
	}
}

func (l *turnLoop) guardedCalls(ctx context.Context, round transcript.Round) []guardrails.Call {
	specs := l.tools.List(ctx, l.Scope)
	calls := make([]guardrails.Call, len(round.Steps))
	for i, step := range round.Steps {
		calls[i] = guardrails.Call{Tool: step.Name, Arguments: step.Arguments, At: round.At}
		calls[i].Traits.Repeatable = true // a tool that does not exist writes nothing
		for _, spec := range specs {
			if spec.Name != step.Name {
				continue
			}
			t := spec.Traits
			if spec.OnlyReads != nil && spec.OnlyReads(json.RawMessage(step.Arguments)) {
				t.ReadOnly = true
			}
			calls[i].Traits = guardrails.Traits{ReadOnly: t.ReadOnly, Idempotent: t.Idempotent, Poller: t.Poller, Sends: t.Sends}
			if spec.Target != nil {
				calls[i].Target = spec.Target(json.RawMessage(step.Arguments))
			}
		}
	}
	return calls
}

func (l *turnLoop) guardedResults(ctx context.Context, round transcript.Round) []guardrails.Result {
	results := make([]guardrails.Result, len(round.Steps))
	for i, step := range round.Steps {
		result := step.Result
		results[i] = guardrails.Result{
			Text:   l.WholeText(ctx, step.ResultID, result),
			Failed: result.Failed, Throttled: result.Throttled, Denied: result.Denied, Blocked: result.Blocked,
		}
	}
	return results
}
