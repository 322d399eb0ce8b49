package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/semaphore"

	"gatewayd/internal/documents"
	"gatewayd/internal/store"
)

const (
	// Documents are published in batches, because each batch rebuilds the index's last segment.
	// A batch ends at either of these limits, which so bound the work that a crash undoes.
	batchBytes = 8 << 20
	batchTime  = 20 * time.Second

	maxProblems = 20
)

// Sync brings what is stored of a base up to date with its sources, once, and without embeddings. It fails only
// if the store does: what a source could not give is in the base's [Status]. Nothing else may sync the base meanwhile.
func Sync(ctx context.Context, indexer store.Indexer, base *Base) error {
	s := syncer{indexer: indexer, base: base, busy: semaphore.NewWeighted(1), redact: strings.Clone}
	return s.run(ctx)
}

// A syncer runs one sync of a base. It keeps no position: a document whose live version is the source's is
// passed over, so the sync that follows a crash goes on where that one stopped.
type syncer struct {
	indexer store.Indexer
	base    *Base
	// busy is held while a document or a segment is in memory. All syncs of a process share it.
	busy   *semaphore.Weighted
	redact func(string) string

	problems []string
	changes  int

	batch      []store.Replacement
	batchBytes int
	batchBegan time.Time
}

// storedVersion is the live version of a document.
type storedVersion struct {
	id      int64
	version string
}

// storedSource holds the live documents of a source by key.
type storedSource map[string]storedVersion

// run returns an error only if the store fails or ctx ends.
func (s *syncer) run(ctx context.Context) error {
	record, err := s.indexer.Read(ctx).KnowledgeBase(s.base.Name)
	if err != nil {
		return err
	}
	record.Started = s.indexer.Read(ctx).Now()
	if err := s.indexer.SaveKnowledgeBase(ctx, record); err != nil {
		return err
	}
	if err := s.indexer.PurgeKnowledge(ctx, s.base.Name); err != nil {
		return err
	}
	stored, err := s.loadStored(ctx)
	if err != nil {
		return err
	}
	for _, source := range s.base.Sources {
		if err := s.syncSource(ctx, source, stored[source.Name()], &record); err != nil {
			return err
		}
	}
	if err := s.publish(ctx); err != nil {
		return err
	}
	if err := s.whileBusy(ctx, func() error { return s.indexer.CompactKnowledge(ctx, s.base.Name) }); err != nil {
		return err
	}
	record.Synced = s.indexer.Read(ctx).Now()
	record.Report.Problems = s.problems
	return s.indexer.SaveKnowledgeBase(ctx, record)
}

// loadStored returns the live documents by source. It has those removed whose source has left the base.
func (s *syncer) loadStored(ctx context.Context) (map[string]storedSource, error) {
	stored := map[string]storedSource{}
	for _, source := range s.base.Sources {
		stored[source.Name()] = storedSource{}
	}
	for document, err := range s.indexer.Read(ctx).KnowledgeDocuments(s.base.Name) {
		if err != nil {
			return nil, err
		}
		source, configured := stored[document.Source]
		if _, twice := source[document.Key]; twice || !configured {
			s.queue(store.Replacement{Old: document.ID})
			continue
		}
		source[document.Key] = storedVersion{document.ID, document.Version}
	}
	return stored, nil
}

func (s *syncer) syncSource(ctx context.Context, source Source, stored storedSource, record *store.KnowledgeBase) error {
	listing, err := source.List(ctx, record.Report.Memos[source.Name()])
	if err != nil {
		s.report(source, err)
		return ctx.Err()
	}
	if err := s.saveMemo(ctx, record, source, listing.Memo); err != nil {
		return err
	}
	for _, gap := range listing.Gaps {
		s.report(source, gap.Err)
	}
	listed := make(map[string]bool, len(listing.Entries))
	var changed []Entry
	for _, entry := range listing.Entries {
		if old, known := stored[entry.Key]; !listed[entry.Key] && (!known || old.version != versionOf(entry)) {
			changed = append(changed, entry)
		}
		listed[entry.Key] = true
	}
	for key, old := range stored {
		inGap := slices.ContainsFunc(listing.Gaps, func(gap Gap) bool { return strings.HasPrefix(key, gap.Prefix) })
		if !listed[key] && !inGap {
			s.queue(store.Replacement{Old: old.id})
		}
	}
	for _, entry := range changed {
		if err := s.whileBusy(ctx, func() error { return s.stage(ctx, source, entry, stored[entry.Key].id) }); err != nil {
			return err
		}
		if s.batchBytes < batchBytes && time.Since(s.batchBegan) < batchTime {
			continue
		}
		if err := s.publish(ctx); err != nil {
			return err
		}
	}
	return nil
}

// saveMemo stores a source's memo before any document of that listing is stored.
func (s *syncer) saveMemo(ctx context.Context, record *store.KnowledgeBase, source Source, memo string) error {
	if record.Report.Memos[source.Name()] == memo {
		return nil
	}
	if record.Report.Memos == nil {
		record.Report.Memos = map[string]string{}
	}
	record.Report.Memos[source.Name()] = memo
	return s.indexer.SaveKnowledgeBase(ctx, *record)
}

// versionOf includes what is stored of an entry, since a document can be renamed or moved without being edited.
func versionOf(entry Entry) string {
	return fmt.Sprintf("%s %x", entry.Version, xxhash.Sum64String(entry.Path+"\n"+entry.Title+"\n"+entry.Link))
}

// stage reads a document and stores it, to replace the version with the id old when the batch is published.
func (s *syncer) stage(ctx context.Context, source Source, entry Entry, old int64) error {
	document := store.KnowledgeDocument{
		Base: s.base.Name, Source: source.Name(), Key: entry.Key, Version: versionOf(entry),
		Path: entry.Path, Title: entry.Title, Link: entry.Link,
	}
	text, err := source.Read(ctx, entry)
	var chunks []store.KnowledgeChunk
	if err == nil {
		chunks, err = split(text)
	}
	if refusal, ok := errors.AsType[documents.Refusal](err); ok {
		document.Skipped = string(refusal)
	} else if err != nil {
		s.report(source, fmt.Errorf("%s: %w", entry.Path, err))
		return ctx.Err()
	}
	id, err := s.indexer.StageKnowledge(ctx, document, chunks)
	if err != nil {
		return err
	}
	s.queue(store.Replacement{Old: old, New: id})
	s.batchBytes += len(text)
	return nil
}

func (s *syncer) queue(replacement store.Replacement) {
	if len(s.batch) == 0 {
		s.batchBegan = time.Now()
	}
	s.batch = append(s.batch, replacement)
	s.changes++
}

func (s *syncer) publish(ctx context.Context) error {
	batch := s.batch
	s.batch = nil
	s.batchBytes = 0
	if len(batch) == 0 {
		return nil
	}
	return s.whileBusy(ctx, func() error { return s.indexer.PublishKnowledge(ctx, s.base.Name, batch) })
}

func (s *syncer) whileBusy(ctx context.Context, work func() error) error {
	if err := s.busy.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.busy.Release(1)
	return work()
}

func (s *syncer) report(source Source, err error) {
	switch {
	case len(s.problems) < maxProblems:
		s.problems = append(s.problems, s.redact(source.Name()+": "+err.Error()))
	case len(s.problems) == maxProblems:
		s.problems = append(s.problems, "there are more problems than these")
	}
}
