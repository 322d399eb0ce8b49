package store

import (
	"context"
	"slices"
	"time"

	"gatewayd/internal/chat"
)

// A TimeRange is the time from From to To, with both ends.
type TimeRange struct{ From, To time.Time }

func (r TimeRange) contains(t time.Time) bool { return !t.Before(r.From) && !t.After(r.To) }

// hasOwnDetail is the SQL condition that an audit row has a detail which is its person's own. The detail of a
// decision is the call, which belongs to whoever asked for it in the request's row before it.
const hasOwnDetail = `detail <> '' AND (action NOT IN ('approval.approved', 'approval.denied') OR person = coalesce((
	SELECT request.person FROM audit request WHERE request.conversation = audit.conversation AND request.detail <> ''
		AND request.action = 'approval.pending' AND request.id < audit.id ORDER BY request.id DESC LIMIT 1), person))`

// BlankApprovalsOf blanks the arguments in a conversation's audit rows about the approval of a person's calls.
// turns holds the times of the person's turns there. The rows about other people's calls stay as they are.
func (s *Store) BlankApprovalsOf(ctx context.Context, conversation int64, person chat.UserID, turns []TimeRange) error {
	rows, err := queryAll(s.Read(ctx), scanAudit, `SELECT id, at, bot, conversation, person, action, subject, '' FROM audit
		WHERE conversation = $1 AND detail <> '' AND action LIKE 'approval.%' ORDER BY id`, conversation)
	if err != nil {
		return err
	}
	// A decision's row names who decided. A conversation has one approval open at a time, so the request's row before it names who asked.
	var requester chat.UserID
	var theirs []int64
	for _, row := range rows {
		switch row.Action {
		case "approval.pending":
			requester = row.Person
		case "approval.no_approver": // it follows no request, and names nobody
			if slices.ContainsFunc(turns, func(turn TimeRange) bool { return turn.contains(row.At) }) {
				theirs = append(theirs, row.ID)
			}
		default:
			if requester == person {
				theirs = append(theirs, row.ID)
			}
		}
	}
	for _, id := range theirs {
		if _, err := s.execInBatches(ctx, `UPDATE audit SET detail = '' WHERE id = $1 AND detail <> ''`, id); err != nil {
			return err
		}
	}
	return nil
}
