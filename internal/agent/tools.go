package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/guardrails"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

const (
	maxParallel = 8
	// maxCallsPerRound is far above what a model asks for when it is not looping within one answer.
	maxCallsPerRound = 64
	// recordTimeout bounds the commit of results that came in as the turn was being cancelled.
	recordTimeout = 5 * time.Second
)

// A job is a call on its way to a result.
type job struct {
	step       transcript.Step
	key        string
	tool       tools.Tool // nil if the call is not to run
	approvedBy string

	result *transcript.Result
	wait   *tools.Wait
	took   time.Duration
}

func (j *job) refuse(format string, args ...any) *job {
	j.tool, j.result = nil, &transcript.Result{CallID: j.step.ID, Text: fmt.Sprintf(format, args...), Failed: true}
	return j
}

// harmless jobs may run beside others.
func (j *job) harmless() bool {
	return j.tool == nil || j.tool.Spec().Traits.ReadOnly && !j.tool.Spec().Approval
}

// runTools takes the round's next calls to their results: one, or several in a row that only read.
func (r *run) runTools(ctx context.Context, round transcript.Round) (*Ending, error) {
	var batch []*job
	blocks := r.blocked(ctx, round)
	for _, step := range round.Pending() {
		j := r.vet(ctx, round, step, blocks[step.ID])
		if len(batch) == maxParallel || len(batch) > 0 && (!j.harmless() || !batch[0].harmless()) {
			break
		}
		batch = append(batch, j)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if until, err := r.seekApproval(ctx, round, batch[0]); err != nil || !until.IsZero() {
		return waiting(until), err
	}
	if err := r.recordIntents(ctx, batch); err != nil {
		return nil, err
	}

	var wg sync.WaitGroup
	for _, j := range batch {
		if j.tool != nil {
			r.Progress.Using(j.step.Name)
			wg.Go(func() { r.execute(ctx, j) })
		}
	}
	wg.Wait()
	r.Progress.Using("")
	return r.recordResults(ctx, batch, blocks)
}

// vet decides whether a call may run, and gives it its result if not.
func (r *run) vet(ctx context.Context, round transcript.Round, step transcript.Step, block guardrails.Verdict) *job {
	j := &job{step: step, key: fmt.Sprintf("%s%d/%d/%s", r.KeyPrefix, r.Scope.Conversation, round.ID, step.ID)}
	tool, found := r.tools.Find(ctx, r.Scope, step.Name)
	switch j.tool = tool; {
	case step.Started && found && (step.Waiting != "" || tool.Spec().Traits.Idempotent):
		return j
	case step.Started:
		return j.refuse(transcript.OutcomeUnknown)
	case round.Incomplete:
		return j.refuse("Not run: your output reached its limit, which may have cut this call short. Work in smaller pieces.")
	case len(round.Steps) > maxCallsPerRound:
		return j.refuse("Not run: ask for at most %d calls at once.", maxCallsPerRound)
	case block.Action == guardrails.Block:
		j.refuse("%s", block.Note).result.Blocked = true
		return j
	case !found:
		return j.refuse("There is no tool named %q. Use only the tools that you were offered.", step.Name)
	}
	if err := r.tools.Check(tool.Spec(), json.RawMessage(step.Arguments)); err != nil {
		return j.refuse("Not run: %v.", err)
	}
	return j
}

// seekApproval returns a time if the job must wait for a person. One refusal stands for
// the rest of its round, which may have counted on that call, so nobody is asked over and over.
func (r *run) seekApproval(ctx context.Context, round transcript.Round, j *job) (until time.Time, err error) {
	if j.tool == nil || j.step.Started || !j.tool.Spec().NeedsApproval(json.RawMessage(j.step.Arguments)) {
		return time.Time{}, nil
	}
	if slices.ContainsFunc(round.Steps, func(s transcript.Step) bool { return s.Result != nil && s.Result.Denied }) {
		j.refuse("Not run: an earlier call of this batch was not approved.").result.Denied = true
		return time.Time{}, nil
	}
	approval, err := r.Approver.Approve(ctx, j.key, j.step.Call)
	if j.approvedBy = approval.By; err == nil && approval.By == "" && approval.Until.IsZero() {
		j.refuse("Not run: %s", approval.Refusal).result.Denied = true
	}
	return approval.Until, err
}

func (r *run) recordIntents(ctx context.Context, batch []*job) error {
	var intents []transcript.Entry
	for _, j := range batch {
		if j.tool != nil && !j.step.Started {
			intents = append(intents, transcript.Entry{Intent: &transcript.Intent{CallID: j.step.ID, ApprovedBy: j.approvedBy}})
		}
	}
	if intents == nil {
		return nil
	}
	return r.Append(ctx, intents...)
}

func (r *run) execute(ctx context.Context, j *job) {
	began := time.Now()
	result := j.tool.Run(ctx, tools.Call{Key: j.key, Arguments: json.RawMessage(j.step.Arguments), Scope: r.Scope, Resumed: j.step.Waiting})
	j.took, j.wait = time.Since(began), result.Wait
	if j.wait != nil || result.Failed && ctx.Err() != nil { // if we cut it off, its failure says nothing
		return
	}
	j.result = &transcript.Result{
		CallID: j.step.ID, Text: result.Text, Images: result.Images, Sent: result.Send, Failed: result.Failed, Throttled: result.Throttled,
		Provenance: &result.Provenance,
	}
	r.Log.Info("ran a tool", zap.String("tool", j.step.Name), zap.Bool("failed", result.Failed), zap.Duration("took", j.took))
}

// recordResults goes ahead even if ctx has ended: what a tool has done must not be forgotten.
func (r *run) recordResults(ctx context.Context, batch []*job, blocks map[string]guardrails.Verdict) (*Ending, error) {
	var entries []transcript.Entry
	var until time.Time
	for _, j := range batch {
		switch {
		case j.result != nil:
			entries = append(entries, transcript.Entry{Result: j.result, Took: j.took})
			r.metrics.countCall(r.name, r.toolLabel(ctx, j.step.Name), j.result)
			r.report(blocks[j.step.ID])
		case j.wait != nil:
			if until = j.wait.Deadline; j.wait.ID != j.step.Waiting {
				entries = append(entries, transcript.Entry{Wait: &transcript.Wait{CallID: j.step.ID, ID: j.wait.ID}, Took: j.took})
			}
		}
	}
	if entries != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
		defer cancel()
		if err := r.Append(ctx, append(entries, r.review(ctx, entries)...)...); err != nil {
			return nil, err
		}
	}
	return waiting(until), nil
}

// toolLabel keeps names that a model made up out of the metrics.
func (r *run) toolLabel(ctx context.Context, name string) string {
	for _, spec := range r.tools.List(ctx, r.Scope) {
		if spec.Name == name {
			return name
		}
	}
	return unknownTool
}

func waiting(until time.Time) *Ending {
	if until.IsZero() {
		return nil
	}
	return &Ending{Until: until}
}
