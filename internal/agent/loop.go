package agent

import (
	"context"
	"errors"
	"slices"

	"gatewayd/internal/compressor"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// A turnLoop holds the working state of one call of [Agent.Run]. None of it is needed to resume the turn.
type turnLoop struct {
	*Agent
	Turn
	model      Model
	guard      *guardrails.Guard
	compressor *compressor.Compressor

	interrupts int    // model calls in a row that a new message interrupted
	recoveries int    // times that history was set aside because the model refused it
	visionDown bool   // the vision model is down
	askedAgain bool   // the model has refused the open turn once already
	reminder   string // sent as the last message until the model next answers
	remarks    []Remark
}

var errOutOfTime = errors.New("the turn is out of time")

// Run works on a turn until it ends or must wait. It returns an error only if ctx ended
// or the store failed. The turn is then still open, and a later Run continues it.
func (a *Agent) Run(ctx context.Context, turn Turn) (Ending, error) {
	l := a.newTurnLoop(turn)
	timeLeft := a.config.TurnTimeout - l.openTurn().WorkTime()
	if turn.TimeLeft != nil {
		timeLeft = min(timeLeft, *turn.TimeLeft)
	}
	workCtx, cancel := context.WithTimeoutCause(ctx, timeLeft, errOutOfTime)
	defer cancel()
	for {
		act := next(l.openTurn(), a.config)
		if workCtx.Err() != nil {
			act = action{kind: stop, end: transcript.End{Outcome: transcript.OutOfTime}}
		}
		var ending *Ending
		var err error
		if act.kind != stop {
			ending, err = l.perform(workCtx, act)
		}
		if budget, spent := errors.AsType[OverBudget](err); spent {
			act = action{kind: stop, end: transcript.End{Outcome: transcript.OutOfTokens, Cause: string(budget)}}
		}
		switch {
		case ending != nil:
			ending.Remarks = l.remarks
			return *ending, nil
		case ctx.Err() != nil:
			return Ending{}, context.Cause(ctx)
		case act.kind == stop:
			return l.stopEarly(ctx, act.end)
		case err != nil && workCtx.Err() == nil:
			return Ending{}, err
		}
	}
}

func (a *Agent) newTurnLoop(turn Turn) *turnLoop {
	a = a.withModerator(turn.Moderator)
	if turn.Texts == nil {
		turn.Texts = &llm.TextCache{}
	}
	l := &turnLoop{Agent: a, Turn: turn, model: a.Model(turn.Model)}
	summarisers := []compressor.Model{l.model}
	if name := a.config.Compression.Model; name != "" && name != l.model.Name() {
		summarisers = []compressor.Model{a.models(name), l.model}
	}
	l.compressor = compressor.New(compressor.Options{
		Config: a.config.Compression, Journal: turn.Journal, Window: l.model.ContextWindow(), Summarisers: summarisers,
		Account: turn.Account, CanWait: turn.WaitsForModel, Save: l.saveFile, Log: turn.Log, Metrics: a.metrics.compressor,
	})
	return l
}

// perform does one action. If it returns neither an ending nor an error, the
// action has extended the transcript or is worth trying again.
func (l *turnLoop) perform(ctx context.Context, act action) (*Ending, error) {
	switch act.kind {
	case runTools:
		return l.runTools(ctx, act.round)
	case askAdvisors:
		return nil, l.askAdvisors(ctx)
	case compress:
		return l.compress(ctx)
	case refuse:
		return &Ending{End: act.end}, nil
	default:
		return l.callModel(ctx)
	}
}

// compress runs a turn that the /compress command began.
func (l *turnLoop) compress(ctx context.Context) (*Ending, error) {
	end := transcript.End{Outcome: transcript.Compressed}
	if slices.ContainsFunc(l.openTurn(), func(e transcript.Entry) bool { return e.Summary != nil }) {
		return &Ending{End: end}, nil // the summary was stored before the turn was cut off
	}
	err := l.compressor.Compress(ctx, l.openTurn()[0].User.Text)
	switch {
	case errors.Is(err, compressor.ErrNothingToGain):
		end.Cause = NothingToCompress
	case errors.Is(err, compressor.ErrNoSummary):
		end.Cause = CompressionFailed
	case err != nil:
		return nil, err
	}
	return &Ending{End: end}, nil
}

func (l *turnLoop) openTurn() transcript.Turn { return transcript.OpenTurn(l.Entries()) }

func (l *turnLoop) lastEntry() transcript.ID {
	entries := l.Entries()
	return entries[len(entries)-1].ID
}

func (l *turnLoop) addRemark(remark Remark) {
	if !slices.Contains(l.remarks, remark) {
		l.remarks = append(l.remarks, remark)
	}
}

func (l *turnLoop) saveFile(name string, content []byte) error {
	return l.Scope.Disk.Save(l.Scope.Workspace, name, content)
}
