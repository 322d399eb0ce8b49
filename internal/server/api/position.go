package api

import (
	"slices"

	"gatewayd/internal/transcript"
)

// A position says where a page of a transcript ends, so that it holds a given entry.
type position struct {
	// head is the page's last entry.
	head transcript.ID
	// later is an entry of the turn after the page, or zero if the branch ends with the page.
	later transcript.ID
	// leftBy is the reason of the jump that left the entry behind, or "" if the entry is on the current branch.
	leftBy string
}

// positionAround returns the position of a page that has the turn of the entry at, and up to following turns after it.
// If the conversation has left that entry behind, the page is of the last branch that had it.
// jumps holds the conversation's jumps after that entry, newest first.
func positionAround(read transcript.Reader, jumps []transcript.Entry, head, at transcript.ID, following int) (position, error) {
	path, leftBy := pathFrom(at, head, jumps)
	p := position{leftBy: leftBy}
	ends, err := turnEndsDownTo(read, advance(path, lookAhead), at)
	if err != nil || len(ends) == 0 {
		return p, err
	}
	own := len(ends) - 1
	last := max(0, own-following)
	for last < own && ends[last]-at > maxPageEntries/2 { // long turns after it must not push the entry off the page
		last++
	}
	p.head = ends[last]
	if last > 0 {
		p.later = ends[last-1]
	}
	return p, nil
}

// lookAhead is how many entries after a given one are read to find the end of its page.
const lookAhead = 2 * maxPageEntries

// A stretch is the entries from first to last, which follow each other on a branch.
type stretch struct{ first, last transcript.ID }

// pathFrom returns, in order, the stretches from the entry at to the end of the last
// branch that had it. It also returns the reason of the jump that left that branch, if one did.
func pathFrom(at, head transcript.ID, jumps []transcript.Entry) (path []stretch, leftBy string) {
	for _, e := range jumps {
		switch {
		case e.Jump == nil || e.ID > head: // a later jump has passed over it
		case e.Jump.To < at:
			path = nil
			head = e.ID - 1
			leftBy = e.Jump.Reason
		default:
			path = append(path, stretch{e.ID, head})
			head = min(e.Jump.To, e.ID-1)
		}
	}
	path = append(path, stretch{at, head})
	slices.Reverse(path)
	return path, leftBy
}

// advance returns the entry that lies some steps along a path, or the path's last.
func advance(path []stretch, steps transcript.ID) transcript.ID {
	for _, s := range path {
		if s.first+steps <= s.last {
			return s.first + steps
		}
		steps -= s.last - s.first + 1
	}
	return path[len(path)-1].last
}

// turnEndsDownTo lists the last entry of each turn from head back to the entry at, newest first.
func turnEndsDownTo(read transcript.Reader, head, at transcript.ID) (ends []transcript.ID, err error) {
	var turn transcript.ID
	for e, err := range transcript.Backward(read, head) {
		if err != nil {
			return nil, err
		}
		if len(ends) == 0 || e.Turn != turn {
			ends = append(ends, e.ID)
			turn = e.Turn
		}
		if e.ID <= at {
			break
		}
	}
	return ends, nil
}
