package store

import (
	"context"
	"time"

	"gatewayd/internal/assistant"
)

// Schedules is the jobs, for a caller that is in no transaction, and the queue that hands out those that are due.
type Schedules struct{ store *Store }

// Schedules returns all bots' jobs.
func (s *Store) Schedules() Schedules { return Schedules{s} }

// Now is [Store.Now].
func (s Schedules) Now() time.Time { return s.store.Now() }

// Jobs is [Queries.Jobs].
func (s Schedules) Jobs(ctx context.Context, a assistant.Caller) ([]assistant.Job, error) {
	return s.store.Read(ctx).Jobs(a)
}

// Added returns the job that was added under key, or assistant.ErrNotFound.
func (s Schedules) Added(ctx context.Context, key string) (assistant.Job, error) {
	return s.store.Read(ctx).jobByKey(key)
}

// Add stores a job, unless one has this key, and returns it with its id. Once its owner has most, it returns assistant.ErrFull.
func (s Schedules) Add(ctx context.Context, key string, j assistant.Job, most int) (added assistant.Job, err error) {
	err = s.store.WriteFor(ctx, j.Owner.Conversation, j.Owner.Epoch, func(tx *Tx) (err error) {
		added, err = tx.addJob(key, j, most)
		return err
	})
	return added, err
}

// Change is [Tx.ChangeJob].
func (s Schedules) Change(ctx context.Context, a assistant.Caller, id int64, change assistant.Change) (j assistant.Job, err error) {
	err = s.store.WriteFor(ctx, a.Conversation, a.Epoch, func(tx *Tx) (err error) {
		j, err = tx.ChangeJob(a, id, change)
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

// UntilDue returns the time until a job can be claimed, if there is any to wait for.
func (s Schedules) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	return s.store.Read(ctx).untilDue(`SELECT due_at FROM schedules WHERE due_at IS NOT NULL ORDER BY due_at LIMIT 1`)
}

// Claim leases up to limit jobs, those that have been due longest.
func (s Schedules) Claim(ctx context.Context, limit int) (claimed []DueJob, err error) {
	err = s.store.Write(ctx, func(tx *Tx) (err error) {
		claimed, err = all(tx.Queries, scanDueJob, `
			UPDATE schedules SET owner = $1, epoch = epoch + 1, due_at = $2
			WHERE id IN (WITH due AS MATERIALIZED (SELECT id FROM schedules WHERE due_at <= $3 ORDER BY due_at LIMIT $4 {skip}) SELECT id FROM due)
			RETURNING id, epoch, `+jobColumns,
			s.store.owner, tx.leaseEnd(), millis(tx.now), limit)
		return err
	})
	return claimed, err
}

// Renew extends leases and returns those that are still held.
func (s Schedules) Renew(ctx context.Context, leases []Lease) ([]Lease, error) {
	return s.store.renew(ctx, "schedules", leases)
}
