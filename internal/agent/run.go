package agent

import (
	"context"
	"errors"
	"slices"

	"gatewayd/internal/compressor"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// A run is one stretch of work on a turn. Nothing in it is needed to resume the turn.
type run struct {
	*Agent
	Turn
	model      Model
	guard      *guardrails.Guard
	compressor *compressor.Compressor

	interrupts int  // of model calls, in a row
	recoveries int  // from a model's refusal
	askedAgain bool // after a refusal of this very turn
	remarks    []Remark
}

var errOutOfTime = errors.New("the turn is out of time")

// Run takes a turn to its end, or to a wait. It returns an error only if ctx ended
// or the store failed; the turn is then still open, and another Run carries it on.
func (a *Agent) Run(ctx context.Context, turn Turn) (Ending, error) {
	r := a.newRun(turn)
	working, cancel := context.WithTimeoutCause(ctx, a.config.TurnTimeout-r.open().Worked(), errOutOfTime)
	defer cancel()
	for {
		act := next(r.open(), a.config)
		if working.Err() != nil {
			act = action{kind: stop, end: transcript.End{Outcome: transcript.OutOfTime}}
		}
		var ending *Ending
		var err error
		if act.kind != stop {
			ending, err = r.perform(working, act)
		}
		if budget, spent := errors.AsType[OverBudget](err); spent {
			act = action{kind: stop, end: transcript.End{Outcome: transcript.OutOfTokens, Cause: string(budget)}}
		}
		switch {
		case ending != nil:
			ending.Remarks = r.remarks
			return *ending, nil
		case ctx.Err() != nil:
			return Ending{}, context.Cause(ctx)
		case act.kind == stop:
			return r.close(ctx, act.end)
		case err != nil && working.Err() == nil:
			return Ending{}, err
		}
	}
}

func (a *Agent) newRun(turn Turn) *run {
	r := &run{Agent: a, Turn: turn, model: a.Model(turn.Model)}
	summarisers := []compressor.Model{r.model}
	if name := a.config.Compression.Model; name != "" && name != r.model.Name() {
		summarisers = []compressor.Model{a.models(name), r.model}
	}
	r.compressor = compressor.New(compressor.Options{
		Config: a.config.Compression, Journal: turn.Journal, Window: r.model.ContextWindow(), Summarisers: summarisers,
		Account: turn.Account, Save: r.save, Log: turn.Log, Metrics: a.metrics.compressor,
	})
	return r
}

// perform does one action. Unless that ends the run, it has added to the transcript or is worth trying again.
func (r *run) perform(ctx context.Context, act action) (*Ending, error) {
	switch act.kind {
	case runTools:
		return r.runTools(ctx, act.round)
	case consult:
		return nil, r.consult(ctx)
	case compress:
		return r.compress(ctx)
	default:
		return r.think(ctx)
	}
}

func (r *run) compress(ctx context.Context) (*Ending, error) {
	end := transcript.End{Outcome: transcript.Compressed}
	if slices.ContainsFunc(r.open(), func(e transcript.Entry) bool { return e.Summary != nil }) {
		return &Ending{End: end}, nil
	}
	switch err := r.compressor.Compress(ctx, r.open()[0].User.Text); {
	case errors.Is(err, compressor.ErrNothingToGain):
		end.Cause = NothingToCompress
	case errors.Is(err, compressor.ErrNoSummary):
		end.Cause = CompressionFailed
	case err != nil:
		return nil, err
	}
	return &Ending{End: end}, nil
}

func (r *run) open() transcript.Turn { return transcript.OpenTurn(r.Entries()) }

func (r *run) remark(remark Remark) {
	if !slices.Contains(r.remarks, remark) {
		r.remarks = append(r.remarks, remark)
	}
}

func (r *run) save(name string, content []byte) error {
	return workspace.Save(r.Scope.Workspace, name, content)
}
