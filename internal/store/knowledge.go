package store

import (
	"iter"
	"time"

	"gatewayd/internal/fulltext"
)

// knowledgePage is how many documents or chunks one query reads.
const knowledgePage = 256

// KnowledgeBase is what the syncs of a base have recorded.
type KnowledgeBase struct {
	Name string
	// Started is when the latest sync began, and Synced when one last reached its end.
	Started, Synced time.Time
	Report          SyncReport
}

// SyncReport is what a sync leaves for the operator and for the next sync.
type SyncReport struct {
	// Problems says what could not be listed, read or embedded, and will be tried again.
	Problems []string `json:"problems,omitempty"`
	// Memos holds what each source wants to be told at its next listing.
	Memos map[string]string `json:"memos,omitempty"`
}

// KnowledgeDocument is one version of a document.
type KnowledgeDocument struct {
	ID      int64
	Base    string
	Source  string
	Key     string // identifies the document within Source
	Version string
	Path    string
	Title   string
	Link    string
	Skipped string // why the document has no chunks; empty if it was read
}

// KnowledgeChunk is a piece of a document's text.
type KnowledgeChunk struct {
	ID       int64
	Document KnowledgeDocument // filled by queries, and ignored by writes
	Section  string
	Page     int // zero if the document has no pages
	Text     string
}

// SearchText returns the text by which the chunk is found: its own, under its document's title and its headings.
func (c KnowledgeChunk) SearchText() string {
	return c.Document.Title + "\n" + c.Section + "\n" + c.Text
}

// KnowledgeCounts says how much a base holds.
type KnowledgeCounts struct{ Documents, Skipped, Chunks int }

const (
	knowledgeDocumentColumns = `d.id, d.base, d.source, d.source_key, d.version, d.path, d.title, d.link, d.skipped`
	selectKnowledgeChunks    = `SELECT c.id, c.section, c.page, c.text, ` + knowledgeDocumentColumns + `
		FROM knowledge_chunks c JOIN knowledge_documents d ON d.id = c.document `
)

func scanKnowledgeDocument(d *KnowledgeDocument) []any {
	return []any{&d.ID, &d.Base, &d.Source, &d.Key, &d.Version, &d.Path, &d.Title, &d.Link, &d.Skipped}
}

func scanKnowledgeChunk(c *KnowledgeChunk) []any {
	return append([]any{&c.ID, &c.Section, &c.Page, &c.Text}, scanKnowledgeDocument(&c.Document)...)
}

func scanKnowledgeBase(b *KnowledgeBase) []any {
	return []any{&b.Name, (*millis)(&b.Started), (*millis)(&b.Synced), jsonColumn{&b.Report}}
}

// KnowledgeBase returns the record of a base, which is empty if no sync of it has begun.
func (q Queries) KnowledgeBase(name string) (KnowledgeBase, error) {
	base, err := optional(queryOne(q, scanKnowledgeBase, `SELECT name, started_at, synced_at, report FROM knowledge_bases WHERE name = $1`, name))
	base.Name = name
	return base, err
}

// KnowledgeBaseNames lists the bases of which a sync has begun.
func (q Queries) KnowledgeBaseNames() ([]string, error) {
	return queryAll(q, scanValue[string], `SELECT name FROM knowledge_bases WHERE name > '' ORDER BY name`)
}

// KnowledgeCounts counts the live documents of a base, and their chunks.
func (q Queries) KnowledgeCounts(base string) (KnowledgeCounts, error) {
	return queryOne(q, func(c *KnowledgeCounts) []any { return []any{&c.Documents, &c.Skipped, &c.Chunks} },
		`SELECT count(*) FILTER (WHERE skipped = ''), count(*) FILTER (WHERE skipped <> ''), coalesce(sum(chunks), 0)
		FROM knowledge_documents WHERE base = $1 AND live = TRUE`, base)
}

// KnowledgeDocuments yields the live documents of a base, oldest first.
func (q Queries) KnowledgeDocuments(base string) iter.Seq2[KnowledgeDocument, error] {
	return paged(func(last KnowledgeDocument) ([]KnowledgeDocument, error) {
		return queryAll(q, scanKnowledgeDocument, `SELECT `+knowledgeDocumentColumns+` FROM knowledge_documents d
			WHERE base = $1 AND live = TRUE AND id > $2 ORDER BY id LIMIT $3`, base, last.ID, knowledgePage)
	})
}

// SkippedKnowledge returns up to limit of the documents of a base that were not read, oldest first.
func (q Queries) SkippedKnowledge(base string, limit int) ([]KnowledgeDocument, error) {
	return queryAll(q, scanKnowledgeDocument, `SELECT `+knowledgeDocumentColumns+` FROM knowledge_documents d
		WHERE base = $1 AND live = TRUE AND skipped <> '' ORDER BY id LIMIT $2`, base, limit)
}

// KnowledgeChunk returns a chunk of a live document, or [ErrNotFound].
func (q Queries) KnowledgeChunk(id int64) (KnowledgeChunk, error) {
	return queryOne(q, scanKnowledgeChunk, selectKnowledgeChunks+`WHERE c.id = $1 AND d.live`, id)
}

// KnowledgeChunksAround returns up to limit chunks of c's document in order, starting with the one before c.
func (q Queries) KnowledgeChunksAround(c KnowledgeChunk, limit int) ([]KnowledgeChunk, error) {
	return queryAll(q, scanKnowledgeChunk, selectKnowledgeChunks+`WHERE c.document = $1 AND d.live
		AND c.id >= coalesce((SELECT max(id) FROM knowledge_chunks WHERE document = $1 AND id < $2), 0)
		ORDER BY c.id LIMIT $3`, c.Document.ID, c.ID, limit)
}

// KnowledgeBuckets returns what a query needs of a base's index. The ids that it ranks are those of chunks.
func (q Queries) KnowledgeBuckets(base string, query fulltext.Query) ([]fulltext.Bucket, error) {
	return q.indexBuckets(knowledgeIndex(base).name, query.Buckets())
}

func knowledgeIndex(base string) textIndex {
	return textIndex{name: "knowledge/" + base, items: func(q Queries, after, through int64) iter.Seq2[fulltext.Item, error] {
		return paged(func(last fulltext.Item) ([]fulltext.Item, error) {
			chunks, err := queryAll(q, scanKnowledgeChunk, selectKnowledgeChunks+`WHERE c.base = $1 AND c.id > $2 AND c.id <= $3
				ORDER BY c.id LIMIT $4`, base, max(after, last.ID), through, knowledgePage)
			items := make([]fulltext.Item, len(chunks))
			for i, chunk := range chunks {
				items[i] = fulltext.Item{ID: chunk.ID, Text: chunk.SearchText()}
			}
			return items, err
		})
	}}
}
