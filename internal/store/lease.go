package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// LeaseTerm is how long a claim lasts unless it is renewed.
const LeaseTerm = 8 * time.Second

// ErrLeaseLost means that a row has been claimed again, so its former holder must stop.
var ErrLeaseLost = errors.New("the lease was lost")

// A Lease is one claim on a row of a queue: a conversation, a reply or a job.
// Every claim raises the row's epoch, so a write that names an older epoch is refused (fenced).
type Lease struct {
	ID    int64
	Epoch int64
}

// Held returns l. It lets generic code get the Lease of any type that embeds one.
func (l Lease) Held() Lease { return l }

func (tx *Tx) leaseEnd() millis { return millis(tx.now.Add(LeaseTerm)) }

// renewBatch is how many leases one statement renews.
const renewBatch = 32

// renew extends leases on a table's rows and returns those that are still held, in the order given.
// It never waits for one row while it has locked another, so it cannot deadlock.
func (s *Store) renew(ctx context.Context, table string, leases []Lease) ([]Lease, error) {
	renewed := map[Lease]bool{}
	err := s.Write(ctx, func(tx *Tx) error {
		for batch := range slices.Chunk(leases, renewBatch) {
			unlocked, err := tx.renewUnlocked(table, batch)
			if err != nil {
				return err
			}
			for _, l := range unlocked {
				renewed[l] = true
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var held []Lease
	for _, l := range leases {
		if !renewed[l] {
			renewed[l], err = s.renewOne(ctx, table, l)
			if err != nil {
				return nil, err
			}
		}
		if renewed[l] {
			held = append(held, l)
		}
	}
	return held, nil
}

// renewOne extends one lease in a transaction of its own, waiting for the row if it is locked.
func (s *Store) renewOne(ctx context.Context, table string, l Lease) (held bool, err error) {
	return writeAndReturn(ctx, s, func(tx *Tx) (bool, error) {
		return tx.execChanged(`UPDATE `+table+` SET due_at = $3 WHERE id = $1 AND epoch = $2 AND owner IS NOT NULL`,
			l.ID, l.Epoch, tx.leaseEnd())
	})
}

func scanLease(l *Lease) []any { return []any{&l.ID, &l.Epoch} }

// renewUnlocked extends the leases of batch whose rows no other transaction has locked, and returns them.
// It pads the batch to renewBatch, so that the text of its statement never varies.
func (tx *Tx) renewUnlocked(table string, batch []Lease) ([]Lease, error) {
	args := []any{tx.leaseEnd()}
	matches := make([]string, renewBatch)
	for i := range matches {
		l := batch[min(i, len(batch)-1)]
		args = append(args, l.ID, l.Epoch)
		matches[i] = fmt.Sprintf("id = $%d AND epoch = $%d", len(args)-1, len(args))
	}
	return queryAll(tx.Queries, scanLease, `UPDATE `+table+` SET due_at = $1
		WHERE id IN (SELECT id FROM `+table+` WHERE owner IS NOT NULL AND (`+strings.Join(matches, " OR ")+`) {skip})
		RETURNING id, epoch`, args...)
}

// untilDue runs a query for the earliest due_at, and returns the time left until then.
func (q Queries) untilDue(query string, args ...any) (wait time.Duration, ok bool, err error) {
	due, err := optional(queryOne(q, scanTime, query, args...))
	return due.Sub(q.now), !due.IsZero(), err
}

// expireLeases makes every lease run out now.
func (tx *Tx) expireLeases() error {
	for _, table := range []string{"conversations", "outbox", "schedules"} {
		err := tx.exec(`UPDATE `+table+` SET due_at = $1 WHERE due_at IS NOT NULL AND owner IS NOT NULL`, millis(tx.now))
		if err != nil {
			return err
		}
	}
	return nil
}

// requireLease takes the result of a statement that matches a row by its lease, and returns ErrLeaseLost if none matched.
func requireLease(held bool, err error) error {
	if err == nil && !held {
		return ErrLeaseLost
	}
	return err
}
