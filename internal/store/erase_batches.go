package store

import "context"

// Erasure and retention change many rows. They do it in small writes, so that turns never wait long for the writer.

// batchLimit ends a subquery that picks as many rows as one write should change.
const batchLimit = ` LIMIT 500`

// A batchWrite changes some rows and returns how many.
type batchWrite func(*Tx) (int, error)

// statement returns a batchWrite that runs one query.
func statement(query string, args ...any) batchWrite {
	return func(tx *Tx) (int, error) { return tx.execCount(query, args...) }
}

// inBatches repeats write, each time in a transaction of its own, until it changes nothing. It returns the number of rows changed.
func (s *Store) inBatches(ctx context.Context, write batchWrite) (total int, err error) {
	for {
		var changed int
		err := s.Write(ctx, func(tx *Tx) (err error) {
			changed, err = write(tx)
			return err
		})
		if err != nil || changed == 0 {
			return total, err
		}
		total += changed
	}
}

// execInBatches runs one query in batches, until it changes nothing.
func (s *Store) execInBatches(ctx context.Context, query string, args ...any) (int, error) {
	return s.inBatches(ctx, statement(query, args...))
}

// eachInBatches runs each of the writes in batches, one after the other.
func (s *Store) eachInBatches(ctx context.Context, writes ...batchWrite) (total int, err error) {
	for _, write := range writes {
		changed, err := s.inBatches(ctx, write)
		total += changed
		if err != nil {
			return total, err
		}
	}
	return total, nil
}
