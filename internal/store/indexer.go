package store

import (
	"context"
	"iter"
	"time"

	"gatewayd/internal/outbound"
)

const (
	// An indexer's commit holds about indexCommitBytes, with indexRowBytes counted for each row beside its content.
	indexCommitBytes = 48 << 10
	indexRowBytes    = 512
	// indexCommitRows is how many rows one commit deletes or updates.
	indexCommitRows = 16
	// A background indexer rests after a commit for indexRestFactor times as long as that took, up to maxIndexRest.
	indexRestFactor = 3
	maxIndexRest    = time.Second
)

// Indexer writes full-text indexes and knowledge bases, in commits so small that other writes hardly wait.
// The caller makes sure, with [Store.AcquireLock], that each index and base has one writer at a time.
type Indexer struct {
	store *Store
	rests bool
}

// Indexer returns an indexer that works as fast as it can.
func (s *Store) Indexer() Indexer { return Indexer{store: s} }

// BackgroundIndexer returns an indexer that leaves the database to others for most of the time.
func (s *Store) BackgroundIndexer() Indexer { return Indexer{store: s, rests: true} }

// Read is [Store.Read].
func (ix Indexer) Read(ctx context.Context) Queries { return ix.store.Read(ctx) }

func (ix Indexer) write(ctx context.Context, fn func(*Tx) error) error {
	began := time.Now()
	err := ix.store.Write(ctx, fn)
	if err == nil && ix.rests {
		outbound.Sleep(ctx, min(indexRestFactor*time.Since(began), maxIndexRest))
	}
	return err
}

// writeUntilDone commits fn again and again, until it reports that it has changed nothing.
func (ix Indexer) writeUntilDone(ctx context.Context, fn func(*Tx) (changed bool, err error)) error {
	for changed := true; changed; {
		err := ix.write(ctx, func(tx *Tx) (err error) {
			changed, err = fn(tx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inCommits cuts rows into groups that each fill one commit. It yields at least one group.
func inCommits[T any](rows []T, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		start, bytes := 0, 0
		for i, row := range rows {
			if bytes >= indexCommitBytes {
				if !yield(rows[start:i]) {
					return
				}
				start, bytes = i, 0
			}
			bytes += size(row) + indexRowBytes
		}
		yield(rows[start:])
	}
}

// writeRows runs insert for each row, in as many commits as that takes.
func writeRows[T any](ctx context.Context, ix Indexer, rows []T, size func(T) int, insert func(*Tx, T) error) error {
	for group := range inCommits(rows, size) {
		err := ix.write(ctx, func(tx *Tx) error {
			for _, row := range group {
				if err := insert(tx, row); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
