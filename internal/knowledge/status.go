package knowledge

import (
	"context"
	"time"
)

// MaxSkipped is the most skipped documents that a [Status] lists.
const MaxSkipped = 1000

// Status is the state of a base.
type Status struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Documents counts those that were read, and Skipped those that were not.
	Documents int `json:"documents"`
	Skipped   int `json:"skipped"`
	Chunks    int `json:"chunks"`
	// Embedded counts the chunks that have a vector. It is nil if the base has no embedding model.
	Embedded *int `json:"embedded,omitempty"`
	// Synced is when a sync last reached its end. Syncing means that another has begun since.
	Synced  time.Time `json:"synced_at,omitzero"`
	Syncing bool      `json:"syncing"`
	// Problems says what that sync could not list, read or embed.
	Problems         []string          `json:"problems"`
	SkippedDocuments []SkippedDocument `json:"skipped_documents"`
}

// SkippedDocument is a document that was not read.
type SkippedDocument struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// Status returns the state of a base.
func (l Library) Status(ctx context.Context, base *Base) (Status, error) {
	q := l.Queries(ctx)
	record, err := q.KnowledgeBase(base.Name)
	if err != nil {
		return Status{}, err
	}
	counts, err := q.KnowledgeCounts(base.Name)
	if err != nil {
		return Status{}, err
	}
	skipped, err := q.SkippedKnowledge(base.Name, MaxSkipped)
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Name: base.Name, Description: base.Config.Description,
		Documents: counts.Documents, Skipped: counts.Skipped, Chunks: counts.Chunks,
		Synced: record.Synced, Syncing: record.Started.After(record.Synced),
		Problems: append([]string{}, record.Report.Problems...), SkippedDocuments: []SkippedDocument{},
	}
	for _, document := range skipped {
		status.SkippedDocuments = append(status.SkippedDocuments, SkippedDocument{Source: document.Path, Reason: document.Skipped})
	}
	if base.Embedder == nil {
		return status, nil
	}
	embedded, err := q.CountKnowledgeVectors(base.Name)
	status.Embedded = &embedded
	return status, err
}
