package store

import (
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/assistant"
)

const (
	jobColumns = `id, bot, person, name, conversation, chat, thread, direct, anchor, prompt, timetable, next_at, paused, failures,
		answers_in_chat`
	// visibleJobs selects the jobs that a caller may see and change. In a direct chat those are all the caller's own.
	// In a group they are the caller's own in that group, or for an admin everyone's in that group.
	// Its arguments come from callerArgs, with Admin as $5.
	visibleJobs = `bot = $1 AND (person = $3 AND ($4 OR chat = $2) OR chat = $2 AND $5)`
)

func scanJob(j *assistant.Job) []any {
	o := &j.Owner
	return []any{&j.ID, &o.Bot, &o.Person, &o.Name, &o.Conversation, &o.Chat, &j.Thread, &o.Direct, &j.ReplyTo,
		&j.Prompt, jsonColumn{&j.Timetable}, (*millis)(&j.Next), &j.Paused, &j.Failures, &j.AnswersInChat}
}

func oneJob(q Queries, query string, args ...any) (assistant.Job, error) {
	j, err := queryOne(q, scanJob, query, args...)
	if errors.Is(err, ErrNotFound) {
		err = assistant.ErrNotFound
	}
	return j, err
}

// Jobs lists the jobs that are visible to the caller, oldest first.
func (q Queries) Jobs(caller assistant.Caller) ([]assistant.Job, error) {
	return queryAll(q, scanJob, `SELECT `+jobColumns+` FROM schedules WHERE `+visibleJobs+` ORDER BY id`, callerArgs(caller, caller.Admin)...)
}

// ChangeJob pauses, resumes or removes a job that is visible to the caller, and returns the changed job,
// or [assistant.ErrNotFound]. A one-time job that is resumed after its time runs at once.
func (tx *Tx) ChangeJob(caller assistant.Caller, id int64, change assistant.Change) (assistant.Job, error) {
	j, err := oneJob(tx.Queries, `UPDATE schedules SET epoch = epoch WHERE `+visibleJobs+` AND id = $6 RETURNING `+jobColumns,
		callerArgs(caller, caller.Admin, id)...)
	switch {
	case err != nil:
		return j, err
	case change == assistant.RemoveJob:
		return j, tx.DeleteJob(j)
	case change == assistant.PauseJob && j.Paused == "":
		j.Paused = assistant.PausedOnRequest
		j.Next = time.Time{}
	case change == assistant.ResumeJob && j.Paused != "" && !j.Damaged:
		j.Paused = ""
		j.Failures = 0
		j.Next = j.Timetable.Next(tx.now)
		if j.Next.IsZero() {
			j.Next = tx.now
		}
	default:
		return j, nil
	}
	return j, tx.SaveJob(j)
}

// Job returns a job, or [assistant.ErrNotFound].
func (q Queries) Job(id int64) (assistant.Job, error) {
	return oneJob(q, `SELECT `+jobColumns+` FROM schedules WHERE id = $1`, id)
}

// LetJobAnswerInChat sets a job's AnswersInChat. It does nothing if there is no such job.
func (tx *Tx) LetJobAnswerInChat(id int64) error {
	return tx.exec(`UPDATE schedules SET answers_in_chat = TRUE WHERE id = $1`, id)
}

// LockJob returns a job and locks it until the transaction ends, or returns [assistant.ErrNotFound].
func (tx *Tx) LockJob(id int64) (assistant.Job, error) {
	return oneJob(tx.Queries, `UPDATE schedules SET epoch = epoch WHERE id = $1 RETURNING `+jobColumns, id)
}

// LockClaimedJob is LockJob for the holder of a lease. It returns ErrLeaseLost if the job has been changed or claimed since.
func (tx *Tx) LockClaimedJob(l Lease) (assistant.Job, error) {
	j, err := queryOne(tx.Queries, scanJob, `UPDATE schedules SET epoch = epoch WHERE id = $1 AND epoch = $2 RETURNING `+jobColumns,
		l.ID, l.Epoch)
	if errors.Is(err, ErrNotFound) {
		err = ErrLeaseLost
	}
	return j, err
}

// SaveJob stores the state of a locked job. That ends any lease on the job, and makes it due at j.Next.
func (tx *Tx) SaveJob(j assistant.Job) error {
	return tx.exec(`UPDATE schedules SET conversation = $2, next_at = $3, due_at = $3, paused = $4, failures = $5,
		owner = NULL, epoch = epoch + 1 WHERE id = $1`, j.ID, j.Owner.Conversation, millis(j.Next), j.Paused, j.Failures)
}

// PostponeJob releases a claimed job unchanged, and makes it due again after a pause.
func (tx *Tx) PostponeJob(l Lease, pause time.Duration) error {
	return requireLease(tx.execChanged(`UPDATE schedules SET owner = NULL, due_at = $3 WHERE id = $1 AND epoch = $2`,
		l.ID, l.Epoch, millis(tx.now.Add(pause))))
}

// DeleteJob deletes a locked job, and cancels a run of it that has not begun.
func (tx *Tx) DeleteJob(j assistant.Job) error {
	err := tx.exec(`UPDATE inbox SET state = $3, reason = 'unscheduled', settled_at = $4
		WHERE conversation = $1 AND settled_at IS NULL AND job = $2 AND state = $5`,
		j.Owner.Conversation, j.ID, Cancelled, millis(tx.now), Waiting)
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM schedules WHERE id = $1`, j.ID)
}

// HasOpenRun reports whether a job has a run that is still waiting or running.
func (q Queries) HasOpenRun(j assistant.Job) (bool, error) {
	count, err := queryOne(q, scanValue[int], `SELECT count(*) FROM inbox WHERE conversation = $1 AND settled_at IS NULL AND job = $2`,
		j.Owner.Conversation, j.ID)
	return count > 0, err
}

// jobRequestKey is the idempotency key that records that a call has added a job. It outlives a one-time
// job, which can run and be deleted before a crashed turn repeats the call.
func jobRequestKey(callKey string) string { return "schedule\n" + callKey }

// jobByKey returns the job that a call has added, [assistant.ErrJobGone], or [assistant.ErrNotFound] if it has added none.
func (q Queries) jobByKey(key string) (assistant.Job, error) {
	j, err := oneJob(q, `SELECT `+jobColumns+` FROM schedules WHERE call_key = $1`, sanitizeText(key))
	if !errors.Is(err, assistant.ErrNotFound) {
		return j, err
	}
	added, err := q.HasRequest(jobRequestKey(key))
	if err != nil {
		return j, err
	}
	if added {
		return j, assistant.ErrJobGone
	}
	return j, assistant.ErrNotFound
}

func (tx *Tx) addJob(key string, j assistant.Job, limit int) (assistant.Job, error) {
	o := j.Owner
	if err := tx.serialize(fmt.Sprintf("schedules %s %s", o.Bot, o.Person)); err != nil {
		return j, err
	}
	if earlier, err := tx.jobByKey(key); !errors.Is(err, assistant.ErrNotFound) {
		return earlier, err
	}
	count, err := queryOne(tx.Queries, scanValue[int], `SELECT count(*) FROM schedules WHERE bot = $1 AND person = $2`, o.Bot, o.Person)
	if err != nil {
		return j, err
	}
	if count >= limit {
		return j, assistant.ErrFull
	}
	if _, _, err := tx.RecordRequest(jobRequestKey(key), nil); err != nil {
		return j, err
	}
	return oneJob(tx.Queries, `
		INSERT INTO schedules (bot, person, name, conversation, chat, thread, direct, anchor, call_key, prompt, timetable, next_at, due_at,
			answers_in_chat)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12, $13) RETURNING `+jobColumns,
		o.Bot, o.Person, sanitizeText(o.Name), o.Conversation, o.Chat, j.Thread, o.Direct, j.ReplyTo, sanitizeText(key),
		sanitizeText(j.Prompt), jsonColumn{j.Timetable}, millis(j.Next), j.AnswersInChat)
}
