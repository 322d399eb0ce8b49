package store

import (
	"context"
	"slices"

	"gatewayd/internal/fulltext"
	"gatewayd/internal/outbound"
	"gatewayd/internal/transcript"
)

const (
	// historyUpdateLock is held for a whole update, so that one replica does it.
	historyUpdateLock = "history update"
	// historySegmentsLock is held by whoever changes the segments. An update releases
	// it after each segment, for historyStepPause, so that an erasure can take it.
	historySegmentsLock = "history segments"
	historyStepPause    = 2 * lockPoll
	// historyCommitRows is how many spans one commit adds, and how many deletions it applies.
	historyCommitRows = 64
)

// UpdateHistory brings the history index up to date. While fewer than minNew entries
// are missing from it and nothing else is to do, it only reads, and leaves those to be scanned.
func (ix Indexer) UpdateHistory(ctx context.Context, minNew int) error {
	due, err := ix.Read(ctx).historyUpdateIsDue(minNew)
	if err != nil || !due {
		return err
	}
	ctx, release, err := ix.store.AcquireLock(ctx, historyUpdateLock)
	if err != nil {
		return err
	}
	defer release()
	if err := ix.addSpans(ctx); err != nil {
		return err
	}
	for {
		more, err := ix.stepHistory(ctx)
		if err != nil || !more {
			return err
		}
		if ix.rests {
			outbound.Sleep(ctx, historyStepPause)
		}
	}
}

func (q Queries) historyUpdateIsDue(minNew int) (bool, error) {
	unfinished, err := queryOne(q, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM history_deletions WHERE id > 0)
		OR EXISTS (SELECT 1 FROM index_segments WHERE name = $1 AND (stale OR NOT live))`, historyIndex.name)
	if err != nil || unfinished {
		return unfinished, err
	}
	_, pending, err := q.nextHistoryStep()
	if err != nil || pending {
		return pending, err
	}
	missing := 0
	for tail, err := range paged(q.unspannedAfter) {
		if err != nil {
			return false, err
		}
		missing += int(tail.last - tail.first + 1)
		if missing >= minNew {
			return true, nil
		}
	}
	return false, nil
}

// unspannedAfter returns, for the next conversations that have any, the range of their entries that are in no span.
func (q Queries) unspannedAfter(last span) ([]span, error) {
	return queryAll(q, scanSpan, `SELECT 0, id, `+lastSpanned+` + 1, (SELECT max(e.id) FROM entries e WHERE e.conversation = conversations.id)
		FROM conversations WHERE id > $1
			AND (SELECT max(e.id) FROM entries e WHERE e.conversation = conversations.id) > `+lastSpanned+`
		ORDER BY id LIMIT 200`, last.conversation)
}

// addSpans puts into spans all entries that are in none.
func (ix Indexer) addSpans(ctx context.Context) error {
	q := ix.Read(ctx)
	var spans []span
	for tail, err := range paged(q.unspannedAfter) {
		if err != nil {
			return err
		}
		ids, err := queryAll(q, scanValue[transcript.ID], `SELECT id FROM entries WHERE conversation = $1 AND id >= $2 ORDER BY id`,
			tail.conversation, tail.first)
		if err != nil {
			return err
		}
		for group := range slices.Chunk(ids, spanEntries) {
			spans = append(spans, span{conversation: tail.conversation, entryRange: entryRange{group[0], group[len(group)-1]}})
		}
		if len(spans) < historyCommitRows {
			continue
		}
		if err := ix.writeSpans(ctx, spans); err != nil {
			return err
		}
		spans = nil
	}
	return ix.writeSpans(ctx, spans)
}

func (ix Indexer) writeSpans(ctx context.Context, spans []span) error {
	return writeRows(ctx, ix, spans, func(span) int { return 0 }, func(tx *Tx, s span) error {
		return tx.exec(`INSERT INTO history_spans (conversation, first_entry, last_entry) VALUES ($1, $2, $3)`, s.conversation, s.first, s.last)
	})
}

// stepHistory builds about one segment, and reports whether more are to be built.
func (ix Indexer) stepHistory(ctx context.Context) (more bool, err error) {
	ctx, release, err := ix.store.AcquireLock(ctx, historySegmentsLock)
	if err != nil {
		return false, err
	}
	defer release()
	if err := ix.applyHistoryDeletions(ctx); err != nil {
		return false, err
	}
	step, pending, err := ix.Read(ctx).nextHistoryStep()
	if err != nil {
		return false, err
	}
	if !pending {
		return false, ix.purgeSegments(ctx, historyIndex.name)
	}
	if err := ix.rebuild(ctx, historyIndex, step); err != nil {
		return false, err
	}
	_, more, err = ix.Read(ctx).nextHistoryStep()
	return more, err
}

// nextHistoryStep returns what to build next, if anything: first the spans that no segment covers, then stale segments.
func (q Queries) nextHistoryStep() (step fulltext.Rebuild, pending bool, err error) {
	segments, err := q.indexSegments(historyIndex.name)
	if err != nil {
		return step, false, err
	}
	lastSpan, err := queryOne(q, scanValue[int64], `SELECT coalesce(max(id), 0) FROM history_spans`)
	if err != nil {
		return step, false, err
	}
	var lastCovered int64
	if len(segments) > 0 {
		lastCovered = segments[len(segments)-1].Last
	}
	if lastSpan > lastCovered {
		step = fulltext.PlanAppend(segments)
		step.CoverAtLeast = lastCovered + 1
		return step, true, nil
	}
	steps := fulltext.PlanCompaction(segments)
	if len(steps) == 0 {
		return step, false, nil
	}
	return steps[0], true, nil
}

// recordDeletion notes that entries were deleted or overwritten. It does not mark their segments
// itself, because it could not mark one that is being built from the entries as they were.
func (tx *Tx) recordDeletion(conversation int64, r entryRange) error {
	return tx.exec(`INSERT INTO history_deletions (conversation, first_entry, last_entry) VALUES ($1, $2, $3)`, conversation, r.first, r.last)
}

// applyHistoryDeletions makes stale the segments that cover deleted entries. The caller holds historySegmentsLock.
func (ix Indexer) applyHistoryDeletions(ctx context.Context) error {
	return ix.writeUntilDone(ctx, func(tx *Tx) (bool, error) {
		deletions, err := queryAll(tx.Queries, scanSpan, `DELETE FROM history_deletions
			WHERE id IN (SELECT id FROM history_deletions WHERE id > 0 ORDER BY id LIMIT $1) RETURNING `+spanColumns, historyCommitRows)
		if err != nil {
			return false, err
		}
		for _, deleted := range deletions {
			if err := tx.applyHistoryDeletion(deleted.conversation, deleted.entryRange); err != nil {
				return false, err
			}
		}
		return len(deletions) == historyCommitRows, nil
	})
}

// applyHistoryDeletion marks the segments of the spans that overlap a range, and deletes those spans that have no entry left.
func (tx *Tx) applyHistoryDeletion(conversation int64, r entryRange) error {
	const overlapping = `FROM history_spans WHERE conversation = $1 AND last_entry >= $2 AND first_entry <= $3`
	ids, err := queryAll(tx.Queries, scanValue[int64], `SELECT id `+overlapping, conversation, r.first, r.last)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.markItemsDeleted(historyIndex.name, id, id); err != nil {
			return err
		}
	}
	return tx.exec(`DELETE `+overlapping+` AND NOT EXISTS (SELECT 1 FROM entries e
		WHERE e.conversation = $1 AND e.id >= history_spans.first_entry AND e.id <= history_spans.last_entry)`, conversation, r.first, r.last)
}

// EraseFromHistoryIndex removes the terms of all deleted entries from the history index. It empties their
// segments, which is much quicker than building them again. Until an update has done that, their spans are scanned.
func (s *Store) EraseFromHistoryIndex(ctx context.Context) error {
	ctx, release, err := s.AcquireLock(ctx, historySegmentsLock)
	if err != nil {
		return err
	}
	defer release()
	if err := s.Indexer().applyHistoryDeletions(ctx); err != nil {
		return err
	}
	ids, err := queryAll(s.Read(ctx), scanValue[int64], `SELECT id FROM index_segments WHERE name = $1 AND (stale OR NOT live)`, historyIndex.name)
	if err != nil {
		return err
	}
	for _, id := range ids {
		// One commit takes all buckets, because a search would read a missing one as the absence of its terms.
		err := s.Write(ctx, func(tx *Tx) error { return tx.exec(`DELETE FROM index_buckets WHERE segment = $1`, id) })
		if err != nil {
			return err
		}
	}
	return nil
}
