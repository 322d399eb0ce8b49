package agent

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// checkApproval gets approval for a step that needs it, and returns the deadline if the answer is still pending.
// Once a step is denied, the round's later steps that need approval are denied without asking:
// they may depend on the denied step, and the approver should not be asked over and over.
func (l *turnLoop) checkApproval(ctx context.Context, round transcript.Round, t *toolRun) (pendingUntil time.Time, err error) {
	request, needed := l.approvalRequest(t)
	if !needed {
		return time.Time{}, nil
	}
	if slices.ContainsFunc(round.Steps, func(s transcript.Step) bool { return s.Result != nil && s.Result.Denied }) {
		t.deny("an earlier call of this batch was not approved.")
		return time.Time{}, nil
	}
	request.Description, err = l.describe(ctx, t)
	if err != nil || t.tool == nil {
		return time.Time{}, err
	}
	approval, err := l.Approver.Approve(ctx, request)
	if err != nil {
		return time.Time{}, err
	}
	t.approvedBy = approval.ApprovedBy
	if approval.ApprovedBy == "" && approval.PendingUntil.IsZero() {
		t.deny(approval.Refusal)
	}
	return approval.PendingUntil, nil
}

// approvalRequest returns the request for a step's approval, and whether the step needs one.
func (l *turnLoop) approvalRequest(t *toolRun) (request ApprovalRequest, needed bool) {
	if t.tool == nil || t.step.Started {
		return ApprovalRequest{}, false
	}
	spec := t.tool.Spec()
	request = ApprovalRequest{Key: t.key, Call: t.step.Call, ByAsker: spec.AskerApproves}
	request.Discloses = spec.Traits.Stores && l.openTurn().Privacy() == transcript.Private
	if spec.NeedsApproval(json.RawMessage(t.step.Arguments)) {
		return request, true
	}
	request.ByAsker = true
	return request, request.Discloses
}

// describe returns the tool's own description of a call that nobody has been asked about yet, or nil.
// If the tool gives a result or a wait instead, that becomes the step's outcome, and the tool does not run.
func (l *turnLoop) describe(ctx context.Context, t *toolRun) (*tools.Description, error) {
	describe := t.tool.Spec().Describe
	if describe == nil {
		return nil, nil
	}
	asked, err := l.Approver.HasAsked(ctx, t.key)
	if err != nil || asked {
		return nil, err
	}
	began := time.Now()
	description, result := describe(ctx, l.callOf(t))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if result == nil {
		return &description, nil
	}
	t.tool = nil
	t.took = time.Since(began)
	l.setOutcome(t, *result)
	l.moderateResult(ctx, t)
	return nil, nil
}
