package accounts

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/connections"
	"gatewayd/internal/store"
)

// maxReasonBytes bounds the stored reason for one target's failure.
const maxReasonBytes = 300

// An attemptResult is what one call of a connector found out about a target.
type attemptResult struct {
	target      connections.TargetStatus // as it was before the call
	state       connections.State
	link        connections.Link    // if the state is Initiated
	failure     connections.Failure // if the state is Failed
	sealedGrant string              // if the state is Connected
}

// attempt calls the connector for a target, if a call is due. It reports false if there is nothing to store.
func (s *Service) attempt(
	ctx context.Context, o store.Operation, t connections.TargetStatus, connector connections.Connector,
) (attemptResult, bool) {
	s.secrets.Add(t.Link.URL, t.Link.Nonce) // in case the person quotes the card
	now := s.store.Now()
	var result attemptResult
	var err error
	switch {
	case t.NeedsLink() && !o.ContinuePressed && now.Before(o.Deadline):
		result, err = s.prepare(ctx, o, t, connector)
	case t.HasLink() && (o.ContinuePressed || !now.Before(t.Link.NextPoll)):
		result, err = s.observe(ctx, o, t, connector)
	default:
		return attemptResult{}, false
	}
	if err == nil {
		return result, true
	}
	if ctx.Err() != nil {
		return attemptResult{}, false
	}

	s.log.Warn("an attempt to connect went wrong", zap.String("bot", string(o.Bot)), zap.String("target", t.Name), zap.Error(err))
	failure, isFailure := errors.AsType[connections.Failure](err)
	if !isFailure && t.HasLink() { // the error may pass, so observe again later
		link := t.Link
		link.NextPoll = now.Add(pollInterval)
		return attemptResult{target: t, state: connections.Initiated, link: link}, true
	}
	reason := s.secrets.String(cmp.Or(failure.Reason, err.Error()))
	failure.Reason = strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "")
	return attemptResult{target: t, state: connections.Failed, failure: failure}, true
}

func (s *Service) prepare(
	ctx context.Context, o store.Operation, t connections.TargetStatus, connector connections.Connector,
) (attemptResult, error) {
	nonce := newNonce(o.ID)
	progress, err := connector.Prepare(ctx, connections.Attempt{Person: personOf(o), Name: t.Name, Kind: t.Kind, Scopes: t.Scopes, Nonce: nonce})
	if err != nil {
		return attemptResult{}, err
	}
	s.secrets.Add(progress.URL)
	link := connections.Link{URL: progress.URL, Nonce: nonce, Expires: s.store.Now().Add(progress.ValidFor)}
	return s.sealProgress(o, t, progress, link)
}

func (s *Service) observe(
	ctx context.Context, o store.Operation, t connections.TargetStatus, connector connections.Connector,
) (attemptResult, error) {
	attempt := connections.Attempt{Person: personOf(o), Name: t.Name, Kind: t.Kind, Scopes: t.Scopes, Callback: t.Link.Callback}
	if t.Link.SealedFlowState != "" {
		flowState, err := s.sealer.unseal(t.Link.SealedFlowState, rowID(attempt.Person, o.ID))
		if err != nil {
			return attemptResult{}, connections.Failure{Reason: err.Error()}
		}
		attempt.FlowState = flowState
	}
	progress, err := connector.Observe(ctx, attempt)
	if err != nil {
		return attemptResult{}, err
	}
	return s.sealProgress(o, t, progress, t.Link)
}

// sealProgress turns what a connector returned into a result that can be stored, with its secrets encrypted.
func (s *Service) sealProgress(
	o store.Operation, t connections.TargetStatus, progress connections.Progress, link connections.Link,
) (attemptResult, error) {
	if progress.Grant != nil {
		sealed, err := s.sealGrant(personOf(o), t.Name, *progress.Grant)
		return attemptResult{target: t, state: connections.Connected, sealedGrant: sealed}, err
	}
	link.NextPoll = time.Time{}
	if progress.PollAfter > 0 {
		link.NextPoll = s.store.Now().Add(progress.PollAfter)
	}
	if progress.FlowState != nil {
		sealed, err := s.sealer.seal(progress.FlowState, rowID(personOf(o), o.ID))
		if err != nil {
			return attemptResult{}, err
		}
		link.SealedFlowState = sealed
	}
	return attemptResult{target: t, state: connections.Initiated, link: link}, nil
}
