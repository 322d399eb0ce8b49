package agent

import (
	"context"

	"gatewayd/internal/compressor"
	"gatewayd/internal/transcript"
)

// updateNotes appends the tools' notes for the model, such as remembered facts, where they
// differ from those that the model's view already shows. It reports whether it appended any.
func (l *turnLoop) updateNotes(ctx context.Context) (bool, error) {
	if !l.openTurn().NeedsNotes() {
		return false, nil
	}
	notes, err := l.tools.Notes(ctx, l.Scope)
	if err != nil {
		return false, err
	}
	changes := transcript.NoteChanges(l.Entries(), notes)
	if len(changes) == 0 {
		return false, nil
	}
	return true, l.Append(ctx, changes...)
}

// viewThatFits returns a view that has the current notes and leaves overhead tokens of the window free.
// A summary replaces the notes before it, so the notes are appended again after each new summary.
func (l *turnLoop) viewThatFits(ctx context.Context, overhead int) (compressor.View, error) {
	if _, err := l.updateNotes(ctx); err != nil {
		return compressor.View{}, err
	}
	for {
		before := l.lastEntry()
		view, err := l.compressor.Fit(ctx, overhead)
		if err != nil || l.lastEntry() == before {
			return view, err
		}
		changed, err := l.updateNotes(ctx)
		if err != nil || !changed {
			return view, err
		}
	}
}
