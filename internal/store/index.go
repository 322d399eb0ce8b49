package store

import (
	"context"
	"iter"

	"gatewayd/internal/fulltext"
)

// A textIndex is one full-text index, together with the rows that it covers.
type textIndex struct {
	name string
	// substrings is the kind of its terms, as in [fulltext.Builder].
	substrings bool
	// items yields the items whose ids are above after and at most through, in order.
	items func(q Queries, after, through int64) iter.Seq2[fulltext.Item, error]
}

// indexBuckets returns the buckets with these numbers of each segment of an index. One statement
// reads all of them, so it sees either the old segments of a rebuild or the new.
func (q Queries) indexBuckets(name string, numbers []int) ([]fulltext.Bucket, error) {
	list, args := parameterList(numbers, name)
	return queryAll(q, func(b *fulltext.Bucket) []any { return []any{&b.Segment, &b.Number, &b.Data} },
		`SELECT b.segment, b.number, b.data FROM index_segments s JOIN index_buckets b ON b.segment = s.id
		WHERE s.name = $1 AND s.live = TRUE AND b.number IN (`+list+`)`, args...)
}

func (q Queries) indexSegments(name string) ([]fulltext.Segment, error) {
	return queryAll(q, func(s *fulltext.Segment) []any { return []any{&s.ID, &s.First, &s.Last, &s.Size, &s.Stale} },
		`SELECT id, first_item, last_item, size, stale FROM index_segments WHERE name = $1 AND live = TRUE ORDER BY first_item`, name)
}

// markItemsDeleted makes stale the segments that cover any id from first to last.
func (tx *Tx) markItemsDeleted(name string, first, last int64) error {
	return tx.exec(`UPDATE index_segments SET stale = TRUE
		WHERE name = $1 AND live = TRUE AND last_item >= $2 AND first_item <= $3 AND NOT stale`, name, first, last)
}

// MarkSegmentDamaged has a segment built again when its index is next compacted.
func (tx *Tx) MarkSegmentDamaged(id int64) error {
	return tx.exec(`UPDATE index_segments SET stale = TRUE WHERE id = $1`, id)
}

// appendToIndex indexes the items that no segment covers yet.
func (ix Indexer) appendToIndex(ctx context.Context, index textIndex) error {
	segments, err := ix.Read(ctx).indexSegments(index.name)
	if err != nil {
		return err
	}
	return ix.rebuild(ctx, index, fulltext.PlanAppend(segments))
}

// compactIndex takes deleted items out of an index, joins small segments, and deletes what a crash has left.
func (ix Indexer) compactIndex(ctx context.Context, index textIndex) error {
	segments, err := ix.Read(ctx).indexSegments(index.name)
	if err != nil {
		return err
	}
	for _, step := range fulltext.PlanCompaction(segments) {
		if err := ix.rebuild(ctx, index, step); err != nil {
			return err
		}
	}
	return ix.purgeSegments(ctx, index.name)
}

// rebuild writes new segments in many commits, and then puts them in place of the old ones in a single commit.
func (ix Indexer) rebuild(ctx context.Context, index textIndex, step fulltext.Rebuild) error {
	built, err := ix.buildSegments(ctx, index, step)
	if err != nil {
		return err
	}
	err = ix.write(ctx, func(tx *Tx) error {
		if err := tx.setSegmentsLive(step.Replaces, false); err != nil {
			return err
		}
		return tx.setSegmentsLive(built, true)
	})
	if err != nil {
		return err
	}
	return ix.purgeSegments(ctx, index.name)
}

func (tx *Tx) setSegmentsLive(ids []int64, live bool) error {
	for _, id := range ids {
		if err := tx.exec(`UPDATE index_segments SET live = $2 WHERE id = $1`, id, live); err != nil {
			return err
		}
	}
	return nil
}

// buildSegments stores the segments of a step, not yet live, and returns their ids.
func (ix Indexer) buildSegments(ctx context.Context, index textIndex, step fulltext.Rebuild) ([]int64, error) {
	var built []int64
	builder := fulltext.Builder{Substrings: index.substrings}
	for item, err := range index.items(ix.Read(ctx), step.After, step.Through) {
		if err != nil {
			return nil, err
		}
		if builder.Full() {
			id, err := ix.writeSegment(ctx, index.name, &builder)
			if err != nil {
				return nil, err
			}
			built = append(built, id)
		}
		builder.Add(item)
		if step.EndsWith(&builder) {
			break
		}
	}
	if builder.Empty() {
		return built, nil
	}
	id, err := ix.writeSegment(ctx, index.name, &builder)
	return append(built, id), err
}

func (ix Indexer) writeSegment(ctx context.Context, name string, builder *fulltext.Builder) (id int64, err error) {
	segment, buckets := builder.Finish()
	err = ix.write(ctx, func(tx *Tx) (err error) {
		id, err = queryOne(tx.Queries, scanValue[int64], `INSERT INTO index_segments (name, first_item, last_item, size)
			VALUES ($1, $2, $3, $4) RETURNING id`, name, segment.First, segment.Last, segment.Size)
		return err
	})
	if err != nil {
		return 0, err
	}
	size := func(b fulltext.Bucket) int { return len(b.Data) }
	return id, writeRows(ctx, ix, buckets, size, func(tx *Tx, b fulltext.Bucket) error {
		return tx.exec(`INSERT INTO index_buckets (segment, number, data) VALUES ($1, $2, $3)`, id, b.Number, b.Data)
	})
}

// purgeSegments deletes the segments of an index that are not live.
func (ix Indexer) purgeSegments(ctx context.Context, name string) error {
	ids, err := queryAll(ix.Read(ctx), scanValue[int64], `SELECT id FROM index_segments WHERE name = $1 AND live = FALSE`, name)
	if err != nil {
		return err
	}
	for _, id := range ids {
		err := ix.writeUntilDone(ctx, func(tx *Tx) (bool, error) {
			count, err := tx.execCount(`DELETE FROM index_buckets WHERE segment = $1 AND number IN
				(SELECT number FROM index_buckets WHERE segment = $1 ORDER BY number LIMIT $2)`, id, indexCommitRows)
			if err != nil || count == indexCommitRows {
				return true, err
			}
			return false, tx.exec(`DELETE FROM index_segments WHERE id = $1`, id)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
