package store

import (
	"context"
	"time"

	"gatewayd/internal/assistant"
)

// Schedules reads and writes jobs for code that is not in a transaction. It is also the queue of the jobs that are due.
type Schedules struct{ store *Store }

// Schedules returns the storage of all bots' jobs.
func (s *Store) Schedules() Schedules { return Schedules{s} }

// Now is [Store.Now].
func (s Schedules) Now() time.Time { return s.store.Now() }

// Jobs is [Queries.Jobs].
func (s Schedules) Jobs(ctx context.Context, caller assistant.Caller) ([]assistant.Job, error) {
	return s.store.Read(ctx).Jobs(caller)
}

// Added returns the job that was added under key, [assistant.ErrJobGone] if that job has been deleted, or [assistant.ErrNotFound].
func (s Schedules) Added(ctx context.Context, key string) (assistant.Job, error) {
	return s.store.Read(ctx).jobByKey(key)
}

// Add stores a job and returns it with its id. If a job already has this key, Add returns that job.
// It fails with [assistant.ErrFull] once the owner has limit jobs.
func (s Schedules) Add(ctx context.Context, key string, j assistant.Job, limit int) (added assistant.Job, err error) {
	err = s.store.WriteForTool(ctx, j.Owner.Conversation, j.Owner.Epoch, func(tx *Tx) (err error) {
		added, err = tx.addJob(key, j, limit)
		return err
	})
	return added, err
}

// Change is [Tx.ChangeJob].
func (s Schedules) Change(ctx context.Context, caller assistant.Caller, id int64, change assistant.Change) (j assistant.Job, err error) {
	err = s.store.WriteForTool(ctx, caller.Conversation, caller.Epoch, func(tx *Tx) (err error) {
		j, err = tx.ChangeJob(caller, id, change)
		return err
	})
	return j, err
}

// DueJob is a job that has been claimed.
type DueJob struct {
	Lease
	Job assistant.Job
}

func scanDueJob(d *DueJob) []any { return append([]any{&d.ID, &d.Epoch}, scanJob(&d.Job)...) }

// UntilDue returns the time until the next job can be claimed, and false if none is due at any time.
func (s Schedules) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	return s.store.Read(ctx).untilDue(`SELECT due_at FROM schedules WHERE due_at IS NOT NULL ORDER BY due_at LIMIT 1`)
}

// Claim leases up to limit jobs, those that have been due longest.
func (s Schedules) Claim(ctx context.Context, limit int) ([]DueJob, error) {
	return writeAndReturn(ctx, s.store, func(tx *Tx) ([]DueJob, error) {
		return queryAll(tx.Queries, scanDueJob, `
			UPDATE schedules SET owner = $1, epoch = epoch + 1, due_at = $2
			WHERE id IN (WITH due AS MATERIALIZED (
				SELECT id FROM schedules WHERE due_at <= $3 ORDER BY due_at LIMIT $4 {skip}) SELECT id FROM due)
			RETURNING id, epoch, `+jobColumns,
			s.store.owner, tx.leaseEnd(), millis(tx.now), limit)
	})
}

// Renew extends leases and returns those that are still held.
func (s Schedules) Renew(ctx context.Context, leases []Lease) ([]Lease, error) {
	return s.store.renew(ctx, "schedules", leases)
}
