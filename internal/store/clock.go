package store

import (
	"context"
	"time"

	"gatewayd/internal/assistant"
)

// A clock that ran ahead and is set back leaves stored times in the future, and the work behind them would wait for
// the difference. No row is allowed to: whatever is paused is tried again now, and leases and waits start anew.

// ClockTolerance is how far in the future a stored time of the past may lie before it shows that the
// clock has been set back. It allows for concurrent transactions, and for replicas' estimates of the server's clock.
const ClockTolerance = 2 * time.Second

const (
	// MaxReplyPause is the longest that a reply is ever postponed.
	MaxReplyPause = time.Hour
	// maxShortPause is the longest that a job, or a conversation with no open turn, is usually postponed.
	maxShortPause = time.Minute
)

// HasFutureTimes reports whether a row holds a time that only a clock ahead of the present one can have written.
func (q Queries) HasFutureTimes() (bool, error) {
	present := q.now.Add(ClockTolerance)
	return queryOne(q, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM conversations WHERE active_at > $1)
		OR EXISTS (SELECT 1 FROM conversations WHERE due_at > $2 AND (owner IS NOT NULL OR (turn = 0 AND due_at > $3)))
		OR EXISTS (SELECT 1 FROM outbox WHERE due_at > $1 AND (created_at > $1 OR due_at > $4 OR (owner IS NOT NULL AND due_at > $2)))
		OR EXISTS (SELECT 1 FROM schedules WHERE due_at > $2 AND (owner IS NOT NULL OR (due_at > next_at AND due_at > $3)))
		OR EXISTS (SELECT 1 FROM approvals WHERE state = 'pending' AND created_at > $1)
		OR EXISTS (SELECT 1 FROM questions WHERE created_at > $1)
		OR EXISTS (SELECT 1 FROM model_waits WHERE since > $1)
		OR EXISTS (SELECT 1 FROM reservations WHERE expires_at > $3)
		OR EXISTS (SELECT 1 FROM locks WHERE due_at > $2)`,
		millis(present), millis(present.Add(LeaseTerm)), millis(present.Add(maxShortPause)), millis(present.Add(MaxReplyPause)))
}

// CorrectFutureTimes brings the stored times back to the present after the clock has been set back. It does no harm at
// any other time: work that is woken early only finds that it must wait longer. It skips the rows that others have locked.
func (s *Store) CorrectFutureTimes(ctx context.Context) error {
	corrections := []func(*Tx) error{
		(*Tx).shortenLeases, (*Tx).restartApprovals, (*Tx).restartOperations, (*Tx).restartModelWaits, (*Tx).restartDelegations,
		(*Tx).restartQuestions, (*Tx).correctReplies, (*Tx).correctJobs, (*Tx).correctConversations,
	}
	for _, correct := range corrections {
		if err := s.Write(ctx, correct); err != nil {
			return err
		}
	}
	return nil
}

// shortenLeases leaves no lease or reservation more than a term. Its holder, who counts on a clock that cannot be set, relies on less.
func (tx *Tx) shortenLeases() error {
	end := millis(tx.now.Add(LeaseTerm + ClockTolerance))
	for _, table := range []string{"conversations", "outbox", "schedules"} {
		err := tx.exec(`UPDATE `+table+` SET due_at = $1
			WHERE id IN (SELECT id FROM `+table+` WHERE due_at > $1 AND owner IS NOT NULL {skip})`, end)
		if err != nil {
			return err
		}
	}
	err := tx.exec(`UPDATE reservations SET expires_at = $1 WHERE id IN (SELECT id FROM reservations WHERE expires_at > $1 {skip})`,
		tx.reservationEnd())
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE locks SET due_at = $1 WHERE name IN (SELECT name FROM locks WHERE due_at > $1 {skip})`, end)
}

// restartApprovals makes the approvals that were requested in the future wait their usual time from now.
func (tx *Tx) restartApprovals() error {
	return tx.exec(`UPDATE approvals SET expires_at = expires_at - created_at + $1, created_at = $1
		WHERE id IN (SELECT id FROM approvals WHERE state = 'pending' AND created_at > $1 {skip})`, millis(tx.now))
}

// restartOperations does the same for connection operations.
func (tx *Tx) restartOperations() error {
	waiting, err := queryAll(tx.Queries, scanValue[int64], `SELECT id FROM conversations WHERE due_at IS NOT NULL AND turn <> 0
		AND EXISTS (SELECT 1 FROM connection_operations WHERE conversation = conversations.id) {skip}`)
	if err != nil {
		return err
	}
	for _, conversation := range waiting {
		o, err := optional(tx.OperationIn(conversation))
		if err != nil {
			return err
		}
		ahead := o.Created.Sub(tx.now)
		if ahead <= 0 || !o.Open() {
			continue
		}
		o.Created = tx.now
		o.Deadline = o.Deadline.Add(-ahead)
		for i := range o.Targets {
			o.Targets[i].Link.NextPoll = time.Time{}
		}
		if err := tx.SaveOperation(o); err != nil {
			return err
		}
	}
	return nil
}

// restartModelWaits does the same for the turns that wait for a model, and lets the next probe start now.
func (tx *Tx) restartModelWaits() error {
	return tx.exec(`UPDATE model_waits SET since = CASE WHEN since > $1 THEN CAST($1 AS BIGINT) ELSE since END, probe_at = $1
		WHERE conversation IN (SELECT conversation FROM model_waits WHERE probe_at > $1 {skip})`, millis(tx.now))
}

func (tx *Tx) correctReplies() error {
	now := millis(tx.now)
	err := tx.exec(`UPDATE outbox SET created_at = $1, unsure_since = CASE WHEN unsure_since > $1 THEN CAST($1 AS BIGINT) ELSE unsure_since END
		WHERE id IN (SELECT id FROM outbox WHERE failed_at IS NULL AND created_at > $1 {skip})`, now)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE outbox SET due_at = $1 WHERE id IN (SELECT id FROM outbox WHERE due_at > $1 AND owner IS NULL {skip})`, now)
}

func (tx *Tx) correctConversations() error {
	now := millis(tx.now)
	err := tx.exec(`UPDATE conversations SET due_at = $1
		WHERE id IN (SELECT id FROM conversations WHERE due_at > $1 AND owner IS NULL {skip})`, now)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE conversations SET active_at = $1 WHERE id IN (SELECT id FROM conversations WHERE active_at > $1 {skip})`, now)
}

// correctJobs ends the pauses of postponed jobs, and gives a job that would miss several runs the first of them.
// A job that would miss only one keeps its time, since it has just had that run by the earlier clock.
func (tx *Tx) correctJobs() error {
	err := tx.exec(`UPDATE schedules SET due_at = next_at
		WHERE id IN (SELECT id FROM schedules WHERE due_at > $1 AND due_at > next_at AND owner IS NULL {skip})`, millis(tx.now))
	if err != nil {
		return err
	}
	jobs, err := queryAll(tx.Queries, scanJob, `SELECT `+jobColumns+` FROM schedules WHERE due_at > $1 AND owner IS NULL {skip}`, millis(tx.now))
	if err != nil {
		return err
	}
	for _, j := range jobs {
		if !missesSeveralRuns(j, tx.now) {
			continue
		}
		j.Next = j.Timetable.Next(tx.now)
		if err := tx.SaveJob(j); err != nil {
			return err
		}
	}
	return nil
}

func missesSeveralRuns(j assistant.Job, now time.Time) bool {
	if j.Timetable.Once() {
		return false
	}
	second := j.Timetable.Next(j.Timetable.Next(now))
	return second.After(now) && second.Before(j.Next)
}
