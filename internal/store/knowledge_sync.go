package store

import (
	"context"
	"slices"
)

// Replacement puts one version of a document in the place of another. Either may be zero, for none.
type Replacement struct{ Old, New int64 }

// SaveKnowledgeBase stores the record of a base.
func (ix Indexer) SaveKnowledgeBase(ctx context.Context, base KnowledgeBase) error {
	return ix.write(ctx, func(tx *Tx) error {
		return tx.exec(`INSERT INTO knowledge_bases (name, started_at, synced_at, report) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET started_at = excluded.started_at, synced_at = excluded.synced_at, report = excluded.report`,
			base.Name, millis(base.Started), millis(base.Synced), jsonColumn{base.Report})
	})
}

// StageKnowledge stores a version of a document and returns its id. No search finds it before [Indexer.PublishKnowledge].
func (ix Indexer) StageKnowledge(ctx context.Context, d KnowledgeDocument, chunks []KnowledgeChunk) (id int64, err error) {
	for group := range inCommits(chunks, func(c KnowledgeChunk) int { return len(c.Section) + len(c.Text) }) {
		err := ix.write(ctx, func(tx *Tx) (err error) {
			if d.ID == 0 {
				d.ID, err = tx.insertKnowledgeDocument(d, len(chunks))
			}
			if err != nil {
				return err
			}
			return tx.insertKnowledgeChunks(d, group)
		})
		if err != nil {
			return 0, err
		}
	}
	return d.ID, nil
}

func (tx *Tx) insertKnowledgeDocument(d KnowledgeDocument, chunks int) (int64, error) {
	return queryOne(tx.Queries, scanValue[int64], `INSERT INTO knowledge_documents
		(base, source, source_key, version, path, title, link, skipped, chunks) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		d.Base, d.Source, d.Key, d.Version, sanitizeText(d.Path), sanitizeText(d.Title), d.Link, sanitizeText(d.Skipped), chunks)
}

func (tx *Tx) insertKnowledgeChunks(d KnowledgeDocument, chunks []KnowledgeChunk) error {
	for _, c := range chunks {
		err := tx.exec(`INSERT INTO knowledge_chunks (base, document, section, page, text) VALUES ($1, $2, $3, $4, $5)`,
			d.Base, d.ID, sanitizeText(c.Section), c.Page, sanitizeText(c.Text))
		if err != nil {
			return err
		}
	}
	return nil
}

// PublishKnowledge indexes the staged documents of a base and makes the replacements, each in one step, so a document
// that is edited can be found at every moment. It then deletes the old versions, and any staged one that was not named.
func (ix Indexer) PublishKnowledge(ctx context.Context, base string, replacements []Replacement) error {
	if slices.ContainsFunc(replacements, func(r Replacement) bool { return r.New != 0 }) {
		if err := ix.appendToIndex(ctx, knowledgeIndex(base)); err != nil {
			return err
		}
	}
	for group := range slices.Chunk(replacements, indexCommitRows) {
		err := ix.write(ctx, func(tx *Tx) error {
			for _, r := range group {
				if err := tx.exec(`UPDATE knowledge_documents SET live = (id = $2) WHERE id IN ($1, $2)`, r.Old, r.New); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return ix.PurgeKnowledge(ctx, base)
}

// PurgeKnowledge deletes the documents of a base that are not live: old versions, and those that a crash left staged.
func (ix Indexer) PurgeKnowledge(ctx context.Context, base string) error {
	ids, err := queryAll(ix.Read(ctx), scanValue[int64], `SELECT id FROM knowledge_documents WHERE base = $1 AND live = FALSE`, base)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := ix.writeUntilDone(ctx, func(tx *Tx) (bool, error) { return tx.purgeKnowledgeDocument(base, id) }); err != nil {
			return err
		}
	}
	return nil
}

// purgeKnowledgeDocument deletes some chunks of a document, and with the last of them the document.
func (tx *Tx) purgeKnowledgeDocument(base string, id int64) (more bool, err error) {
	chunks, err := queryAll(tx.Queries, scanValue[int64], `SELECT id FROM knowledge_chunks WHERE document = $1 ORDER BY id LIMIT $2`,
		id, indexCommitRows)
	if err != nil {
		return false, err
	}
	for _, chunk := range chunks {
		if err := tx.exec(`DELETE FROM knowledge_vectors WHERE chunk = $1`, chunk); err != nil {
			return false, err
		}
		if err := tx.exec(`DELETE FROM knowledge_chunks WHERE id = $1`, chunk); err != nil {
			return false, err
		}
	}
	if len(chunks) > 0 {
		if err := tx.markItemsDeleted(knowledgeIndex(base).name, chunks[0], chunks[len(chunks)-1]); err != nil {
			return false, err
		}
	}
	if len(chunks) == indexCommitRows {
		return true, nil
	}
	return false, tx.exec(`DELETE FROM knowledge_documents WHERE id = $1`, id)
}

// CompactKnowledge takes the terms of deleted documents out of a base's index, and repairs its damaged segments.
func (ix Indexer) CompactKnowledge(ctx context.Context, base string) error {
	return ix.compactIndex(ctx, knowledgeIndex(base))
}

// DeleteKnowledgeBase deletes all that is stored of a base.
func (ix Indexer) DeleteKnowledgeBase(ctx context.Context, base string) error {
	var removals []Replacement
	for document, err := range ix.Read(ctx).KnowledgeDocuments(base) {
		if err != nil {
			return err
		}
		removals = append(removals, Replacement{Old: document.ID})
	}
	if err := ix.PublishKnowledge(ctx, base, removals); err != nil {
		return err
	}
	if err := ix.CompactKnowledge(ctx, base); err != nil {
		return err
	}
	return ix.write(ctx, func(tx *Tx) error { return tx.exec(`DELETE FROM knowledge_bases WHERE name = $1`, base) })
}
