package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/tools"
	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
)

const (
	// maxParallel is how many read-only tool calls of a round run at once.
	maxParallel = 8
	// maxCallsPerRound is far above what a model asks for, unless it repeats itself within one answer.
	maxCallsPerRound = 64
	// recordTimeout bounds the commit of tool results, which goes ahead even if the turn has been cancelled.
	recordTimeout = 5 * time.Second
)

// A toolRun follows one step from the check of its call to its result or its wait.
type toolRun struct {
	step       transcript.Step
	key        string     // identifies the call across restarts
	tool       tools.Tool // nil if the call has been refused
	approvedBy string
	review     *moderator.Review // nil unless the turn is moderated

	result     *transcript.Result
	privacy    transcript.Privacy     // of the result
	moderation *transcript.Moderation // of the result
	wait       *tools.Wait
	took       time.Duration
}

// refuse gives the step a failed result without running its tool.
func (t *toolRun) refuse(text string) {
	t.tool = nil
	t.result = &transcript.Result{CallID: t.step.ID, Text: text, Failed: true}
}

// deny refuses a step for lack of approval.
func (t *toolRun) deny(reason string) {
	t.refuse("Not run: " + reason)
	t.result.Denied = true
}

// canRunInParallel reports whether the step changes nothing and needs no approval.
func (t *toolRun) canRunInParallel() bool {
	if t.tool == nil {
		return true
	}
	spec := t.tool.Spec()
	return spec.Traits.ReadOnly && !spec.Approval
}

// runTools runs the round's next pending step, or several consecutive steps if they only read, and records the results.
func (l *turnLoop) runTools(ctx context.Context, round transcript.Round) (*Ending, error) {
	blocks := l.blockedSteps(ctx, round)
	batch := l.nextBatch(ctx, round, blocks)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	pendingUntil, err := l.checkApproval(ctx, round, batch[0])
	if err != nil {
		return nil, err
	}
	if !pendingUntil.IsZero() {
		return &Ending{WaitUntil: pendingUntil}, nil
	}
	if err := l.recordIntents(ctx, batch); err != nil {
		return nil, err
	}

	var wg sync.WaitGroup
	for _, t := range batch {
		if t.tool != nil {
			l.Progress.SetTool(t.step.Name)
			wg.Go(func() { l.execute(ctx, t) })
		}
	}
	wg.Wait()
	l.Progress.SetTool("")
	return l.recordResults(ctx, batch, blocks)
}

// nextBatch returns the round's first pending step, and those after it that can run beside it or are refused.
func (l *turnLoop) nextBatch(ctx context.Context, round transcript.Round, blocks map[string]guardrails.Verdict) []*toolRun {
	var batch []*toolRun
	running := 0
	for _, step := range round.Pending() {
		t := l.newToolRun(ctx, round, step, blocks[step.ID])
		if len(batch) > 0 && !t.canRunInParallel() {
			break
		}
		batch = append(batch, t)
		if t.tool != nil {
			running++
		}
		if running == maxParallel || !t.canRunInParallel() {
			break
		}
	}
	return batch
}

// newToolRun checks whether a step may run, and refuses it if not.
func (l *turnLoop) newToolRun(ctx context.Context, round transcript.Round, step transcript.Step, block guardrails.Verdict) *toolRun {
	tool, found := l.tools.Find(ctx, l.Scope, step.Name)
	key := l.KeyPrefix + transcript.CallKey(l.Scope.Conversation, round.ID, step.ID)
	t := &toolRun{step: step, key: key, tool: tool}
	if l.Moderator != nil {
		t.review = l.Moderator.NewReview()
	}
	switch {
	case step.Started:
		// A step that has started before runs again only to check on its wait, or if repeating it does no harm.
		repeatable := found && (step.WaitID != "" || tool.Spec().Traits.Idempotent || tool.Spec().Traits.Recovers)
		if !repeatable {
			t.refuse(transcript.OutcomeUnknown)
		}
	case round.Incomplete:
		t.refuse("Not run: your output reached its limit, which may have cut this call short. Work in smaller pieces.")
	case len(round.Steps) > maxCallsPerRound:
		t.refuse(fmt.Sprintf("Not run: ask for at most %d calls at once.", maxCallsPerRound))
	case block.Action == guardrails.Block:
		t.refuse(block.Note)
		t.result.Blocked = true
	case !found:
		t.refuse(tools.NoSuchTool(step.Name, l.tools.List(ctx, l.Scope)))
	default:
		if err := l.tools.CheckArguments(tool.Spec(), json.RawMessage(step.Arguments)); err != nil {
			t.refuse(fmt.Sprintf("Not run: %v.", err))
		}
	}
	return t
}

// recordIntents commits that the batch's tools are about to start, so that after a crash it is known which may have run.
func (l *turnLoop) recordIntents(ctx context.Context, batch []*toolRun) error {
	var intents []transcript.Entry
	for _, t := range batch {
		if t.tool != nil && !t.step.Started {
			intents = append(intents, transcript.Entry{Intent: &transcript.Intent{CallID: t.step.ID, ApprovedBy: t.approvedBy}})
		}
	}
	if intents == nil {
		return nil
	}
	return l.Append(ctx, intents...)
}

// execute runs a step's tool, and sets the step's result or its wait.
func (l *turnLoop) execute(ctx context.Context, t *toolRun) {
	if !t.step.Started {
		t.step.WaitID = "" // any wait so far belonged to the call's description
	}
	began := time.Now()
	span := tracing.StartTool(ctx, t.step.Call)
	defer span.End()
	result := l.callTool(span.Within(ctx), t)
	t.took = time.Since(began)
	traceOutcome(span, result)
	if result.Wait == nil && result.Failed && ctx.Err() != nil {
		return // the cancellation caused the failure, so what the call did is unknown
	}
	l.setOutcome(t, result)
	l.moderateResult(span.Within(ctx), t)
	if t.result != nil {
		span.SetToolResult(t.result.Text)
		l.Log.Info("ran a tool", zap.String("tool", t.step.Name), zap.Bool("failed", result.Failed), zap.Duration("took", t.took))
	}
}

func traceOutcome(span *tracing.Span, result tools.Result) {
	switch {
	case result.Wait != nil:
		span.SetOutcome("waiting")
	case result.Failed:
		span.Fail("tool_error")
	}
}

func (l *turnLoop) callOf(t *toolRun) tools.Call {
	call := tools.Call{
		Key: t.key, Arguments: json.RawMessage(t.step.Arguments), Scope: l.Scope,
		Resumed: t.step.WaitID, Interrupted: t.step.Started && t.step.WaitID == "", Started: t.step.StartedAt,
	}
	if t.review != nil {
		call.Mask = t.review.Mask
	}
	return call
}

// setOutcome gives a step the wait or the result that its tool returned.
func (l *turnLoop) setOutcome(t *toolRun, result tools.Result) {
	if result.Wait != nil {
		t.wait = result.Wait
		return
	}
	t.result = &transcript.Result{
		CallID: t.step.ID, Text: result.Text, Images: result.Images, Sent: result.Send, Failed: result.Failed, Throttled: result.Throttled,
		Provenance: &result.Provenance, Loaded: result.Loaded,
	}
	switch {
	case !result.Personal || l.Scope.Direct:
	case result.ChatMaySee || l.Scope.AnswersInChat:
		t.privacy = transcript.Personal
	default:
		t.privacy = transcript.Private
	}
}

// callTool runs a step's tool. If the tool reports that its wait is over, callTool records that and runs it again.
func (l *turnLoop) callTool(ctx context.Context, t *toolRun) tools.Result {
	call := l.callOf(t)
	result := t.tool.Run(ctx, call)
	if !result.WaitOver {
		return result
	}
	if err := l.Append(ctx, transcript.Entry{Wait: &transcript.Wait{CallID: t.step.ID}}); err != nil {
		return tools.Failure("Not run: %v.", err)
	}
	t.step.WaitID = ""
	call.Resumed = ""
	return t.tool.Run(ctx, call)
}

// recordResults commits the batch's results and new waits, and returns an ending if a step must wait.
// It commits even if ctx has ended, because what a tool has done must not be forgotten.
func (l *turnLoop) recordResults(ctx context.Context, batch []*toolRun, blocks map[string]guardrails.Verdict) (*Ending, error) {
	var entries []transcript.Entry
	var waitUntil time.Time
	offered := l.tools.List(ctx, l.Scope)
	for _, t := range batch {
		switch {
		case t.result != nil:
			entries = append(entries, transcript.Entry{Result: t.result, Privacy: t.privacy, Moderation: t.moderation, Took: t.took})
			l.metrics.countCall(l.name, toolLabel(offered, t.step.Name), t.result)
			l.logVerdict(blocks[t.step.ID])
		case t.wait != nil:
			waitUntil = t.wait.Deadline
			if t.wait.ID != t.step.WaitID {
				entries = append(entries, transcript.Entry{Wait: &transcript.Wait{CallID: t.step.ID, ID: t.wait.ID}, Took: t.took})
			}
		}
	}
	if entries != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
		defer cancel()
		entries = append(entries, l.review(ctx, entries)...)
		if err := l.Append(ctx, entries...); err != nil {
			return nil, err
		}
	}
	if waitUntil.IsZero() {
		return nil, nil
	}
	return &Ending{WaitUntil: waitUntil}, nil
}

// toolLabel returns the metric label for a tool. Names that a model made up share one label.
func toolLabel(offered []tools.Spec, name string) string {
	for _, spec := range offered {
		if spec.Name == name {
			return name
		}
	}
	return unknownTool
}
