package api

import (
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
func positionAround(read transcript.Reader, head, at transcript.ID, following int) (position, error) {
	var p position
	for {
		ends, jump, err := turnEndsDownTo(read, head, at)
		if err != nil {
			return position{}, err
		}
		if jump != nil {
			head = jump.ID - 1
			p.leftBy = jump.Jump.Reason
			continue
		}
		if len(ends) == 0 {
			return p, nil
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
}

// turnEndsDownTo lists the last entry of each turn from head back to the entry at, newest first. If it meets a jump over that entry, it returns the jump.
func turnEndsDownTo(read transcript.Reader, head, at transcript.ID) (ends []transcript.ID, jump *transcript.Entry, err error) {
	var turn transcript.ID
	for e, err := range transcript.Backward(read, head) {
		if err != nil {
			return nil, nil, err
		}
		if len(ends) == 0 || e.Turn != turn {
			ends = append(ends, e.ID)
			turn = e.Turn
		}
		if e.ID <= at {
			break
		}
		if e.Jump != nil && e.Jump.To < at {
			return nil, &e, nil
		}
	}
	return ends, nil, nil
}
