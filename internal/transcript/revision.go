package transcript

import "slices"

// Summary replaces, in the model's view, every entry up to Through, including earlier summaries.
type Summary struct {
	Through ID     `json:"through"`
	Text    string `json:"text"`
	Usage   Usage  `json:"usage,omitzero"`
	// KeepsNotes leaves the current notes in view. It is for a summary that is never stored, and so is not followed by new notes.
	KeepsNotes bool `json:"-"`
}

// Shrink shows only the start and the end of each tool result up to Through.
type Shrink struct {
	Through ID `json:"through"`
}

// Clip shows only the start and the end of the oversized entry Of.
type Clip struct {
	Of    ID  `json:"of"`
	Bytes int `json:"bytes"` // how much of the text is shown
	// Path is the workspace file that holds the whole text. It is empty if saving failed.
	Path string `json:"path,omitempty"`
}

// SummaryFailure records that an attempt at a summary failed or saved too little, so that the next attempt is delayed.
type SummaryFailure struct {
	Cause string `json:"cause"`
	// Usage is zero if the attempt also gave a Summary of a part, which then has it.
	Usage Usage `json:"usage,omitzero"`
}

// Omit leaves entries that a model refuses out of its view.
type Omit struct {
	From ID `json:"from"`
	To   ID `json:"to"`
}

// Jump continues the conversation from right after entry To, or from the start if To is
// zero. The entries in between leave every view, but a later Jump can return to them.
type Jump struct {
	To     ID     `json:"to"`
	Reason string `json:"reason"` // the command that asked for it
}

// revisions is the combined effect of the entries that change how other entries are seen.
type revisions struct {
	summary       Entry // the summary in force, or the zero Entry
	shrunkThrough ID    // results up to this id are shrunk
	clips         map[ID]*Clip
	omits         []*Omit
	lastRevision  ID // the last entry at which the view of earlier ones changed
}

func revisionsOf(entries []Entry) revisions {
	r := revisions{summary: SummaryInForce(entries), clips: map[ID]*Clip{}}
	var transientTurn ID // the latest turn with advice or a steer, whose view changes when it ends
	for _, e := range entries {
		if e.Advice != nil || (e.User != nil && e.User.Steer) {
			transientTurn = e.Turn
		}
		if e.Revises() || (e.End != nil && e.Turn == transientTurn) {
			r.lastRevision = e.ID
		}
		switch {
		case e.Shrink != nil:
			r.shrunkThrough = max(r.shrunkThrough, e.Shrink.Through)
		case e.Clip != nil:
			r.clips[e.Clip.Of] = e.Clip
		case e.Omit != nil:
			r.omits = append(r.omits, e.Omit)
		case e.omitsItsTurn():
			r.omits = append(r.omits, &Omit{From: e.Turn, To: e.ID})
		}
	}
	return r
}

func (r revisions) summarised(id ID) bool {
	return r.summary.Summary != nil && id <= r.summary.Summary.Through
}

// keepsNotes reports whether notes stay in view although the summary covers them.
func (r revisions) keepsNotes() bool { return r.summary.Summary != nil && r.summary.Summary.KeepsNotes }

func (r revisions) omitted(id ID) bool {
	for _, o := range r.omits {
		if o.From <= id && id <= o.To {
			return true
		}
	}
	return false
}

// SummaryInForce returns the latest summary that is not omitted, or the zero Entry.
func SummaryInForce(entries []Entry) Entry {
	var search summarySearch
	for _, e := range slices.Backward(entries) {
		inForce := search.next(e)
		if inForce {
			return e
		}
	}
	return Entry{}
}

// A summarySearch looks for the summary in force. Only an Omit of exactly that entry removes a summary:
// a summary stands for all earlier turns, so it stays even if the turn that wrote it is omitted.
type summarySearch struct{ omitted []ID }

// next takes the entries one by one, newest first, and reports whether e is a summary that is not omitted.
func (s *summarySearch) next(e Entry) bool {
	if e.Omit != nil && e.Omit.From == e.Omit.To {
		s.omitted = append(s.omitted, e.Omit.From)
	}
	return e.Summary != nil && !slices.Contains(s.omitted, e.ID)
}

// Revises reports whether e changes the model's view of the entries before it.
func (e Entry) Revises() bool {
	dropsLines := e.Note != nil && e.Note.DropsLines
	return e.Summary != nil || e.Shrink != nil || e.Clip != nil || e.Omit != nil || dropsLines || e.omitsItsTurn()
}

// omitsItsTurn reports whether e ends its turn in a way that leaves the whole turn out of the model's view.
func (e Entry) omitsItsTurn() bool {
	return e.End != nil && (e.End.Outcome == Crashed || e.End.Outcome == SetAside || e.IsRefused())
}
