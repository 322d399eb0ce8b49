package erasure

import (
	"slices"

	"gatewayd/internal/transcript"
)

// An exposure records which entries of one transcript were written with the person's words in the model's view.
// It lasts from the entry that brings the words until a jump, such as /new, leads to a place before that entry.
// It outlasts summaries, since those and the answers in between may repeat the words.
type exposure struct {
	changes []exposureChange // in order
	// privateTurn is the latest turn that read the words privately. No later turn sees any of that one's output.
	privateTurn transcript.ID
}

type exposureChange struct {
	from    transcript.ID
	exposed bool
}

// begin starts an exposure at an entry that holds the person's words.
func (x *exposure) begin(entry transcript.Entry) {
	if entry.Privacy == transcript.Private {
		x.privateTurn = entry.Turn
	} else {
		x.set(entry.ID, true)
	}
}

// jump continues as things stood where a jump leads. A damaged jump may have led anywhere, and so changes nothing.
func (x *exposure) jump(entry transcript.Entry) {
	if !entry.Damaged {
		x.set(entry.ID, x.at(entry.Jump.To))
	}
}

// covers reports whether an entry was written with the person's words in view.
func (x *exposure) covers(entry transcript.Entry) bool {
	return x.at(entry.ID) || (x.privateTurn != 0 && entry.Turn == x.privateTurn)
}

// isEmpty reports whether the model never had the words in view.
func (x *exposure) isEmpty() bool { return len(x.changes) == 0 && x.privateTurn == 0 }

func (x *exposure) set(from transcript.ID, exposed bool) {
	if x.at(from) != exposed {
		x.changes = append(x.changes, exposureChange{from, exposed})
	}
}

func (x *exposure) at(id transcript.ID) bool {
	for _, change := range slices.Backward(x.changes) {
		if change.from <= id {
			return change.exposed
		}
	}
	return false
}
