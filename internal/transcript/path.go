package transcript

import (
	"iter"
	"slices"
)

// A Reader returns one page of the entries with ids from newest down to oldest, in that order.
// It returns an empty page only if the range has no entries.
type Reader func(newest, oldest ID) ([]Entry, error)

// Backward iterates from head to the start of the conversation, and follows jumps. The entries
// that it yields are the path. The model and the console both see that path, so they agree on what was undone.
func Backward(read Reader, head ID) iter.Seq2[Entry, error] {
	return backward(read, head, new(ID(1)))
}

// backward is [Backward] down to the id *oldest, which the caller may raise during the iteration.
func backward(read Reader, head ID, oldest *ID) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var page []Entry
		for head >= *oldest {
			if len(page) == 0 {
				var err error
				page, err = read(head, *oldest)
				if err != nil {
					yield(Entry{}, err)
					return
				}
				if len(page) == 0 {
					return
				}
			}
			e := page[0]
			if e.ID < *oldest || !yield(e, nil) {
				return
			}
			head = e.ID - 1
			page = page[1:]
			if e.Jump != nil {
				head = min(e.Jump.To, head)
				page = nil
			}
		}
	}
}

// usualEntries is the initial capacity of the result of [Recent]. It fits a short conversation.
const usualEntries = 32

// Recent returns the entries that a turn needs, in order: those that the last summary does not
// cover, and the whole of the open turn. Its cost does not grow with the length of the conversation.
// It withholds what ended turns hold that is not [Public], and trims results as [TrimResults] does.
func Recent(read Reader, head ID) ([]Entry, error) { return recent(read, head, true) }

// RecentBetweenTurns is [Recent] for a conversation that is known to have no open turn.
// It takes the last turn as ended even if the entry that ended it is damaged.
func RecentBetweenTurns(read Reader, head ID) ([]Entry, error) { return recent(read, head, false) }

func recent(read Reader, head ID, mayBeOpen bool) ([]Entry, error) {
	entries := make([]Entry, 0, min(max(head, 0), usualEntries))
	var search summarySearch
	var trimmer trimmer
	oldest := ID(1)
	foundSummary := false
	for e, err := range backward(read, head, &oldest) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
		newest := entries[0]
		isOpen := mayBeOpen && newest.End == nil
		inOpenTurn := isOpen && e.Turn == newest.Turn
		if e.Privacy != Public && !inOpenTurn {
			if e.Result != nil { // its text will be withheld, and need not wait in memory for that
				entries[len(entries)-1].Result = &Result{CallID: e.Result.CallID}
			}
			continue
		}
		entries[len(entries)-1] = trimmer.next(e)
		if foundSummary {
			continue
		}
		foundSummary = search.next(e)
		if foundSummary {
			oldest = e.Summary.Through + 1
			if isOpen && newest.Turn != 0 {
				oldest = min(oldest, newest.Turn)
			}
		}
	}
	slices.Reverse(entries)
	if !mayBeOpen {
		return withholdEnded(entries, nil), nil
	}
	return withholdEnded(entries, OpenTurn(entries)), nil
}

// LastRequests returns the last n turns on the path that hold a request to the model, newest first.
// It withholds what is not [Public].
func LastRequests(read Reader, head ID, n int) ([]Turn, error) {
	var found []Turn
	var turn Turn
	for e, err := range Backward(read, head) {
		if err != nil {
			return nil, err
		}
		if e.Turn == 0 {
			continue
		}
		turn = append(turn, e)
		if e.ID != e.Turn {
			continue
		}
		slices.Reverse(turn)
		if len(turn.Requests()) > 0 {
			found = append(found, turn.withheld())
		}
		if len(found) == n {
			break
		}
		turn = nil
	}
	return found, nil
}
