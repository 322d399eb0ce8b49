package knowledge

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/store"
)

// readLength is how many chunks [Library.Read] returns.
const readLength = 5

// ErrNoPassage means that a passage does not exist, or that the asker may not read it here.
var ErrNoPassage = errors.New("there is no such passage")

// Library searches a set of bases. It is safe for concurrent use.
type Library struct {
	Bases []*Base
	// Queries reads the store.
	Queries func(context.Context) store.Queries

	// These are set in a daemon only.
	log     *zap.Logger
	metrics *metrics
	repair  func(ctx context.Context, segment int64)
}

// Only returns a library of the bases with these names.
func (l Library) Only(names ...string) Library {
	l.Bases = slices.DeleteFunc(slices.Clone(l.Bases), func(b *Base) bool { return !slices.Contains(names, b.Name) })
	return l
}

// Base returns the base with this name, or nil.
func (l Library) Base(name string) *Base {
	for _, base := range l.Bases {
		if base.Name == name {
			return base
		}
	}
	return nil
}

// Passage is a chunk as people and models are shown it.
type Passage struct {
	ID   int64  `json:"id"`
	Base string `json:"base"`
	// Source is the document's path within its folder or other source.
	Source  string `json:"source"`
	Title   string `json:"title"`
	Section string `json:"section,omitempty"`
	Page    int    `json:"page,omitempty"`
	Link    string `json:"link,omitempty"`
	Text    string `json:"text"`
	// Score orders the results of one search, and means nothing beyond it.
	Score float64 `json:"score"`
}

func passageOf(c store.KnowledgeChunk, score float64) Passage {
	return Passage{
		ID: c.ID, Base: c.Document.Base, Source: c.Document.Path, Title: c.Document.Title, Link: c.Document.Link,
		Section: c.Section, Page: c.Page, Text: c.Text, Score: score,
	}
}

// Read returns the passage with this id between its neighbours: the one before it, and a few after it.
// next is the id of the passage that follows those, or zero at the document's end.
func (l Library) Read(ctx context.Context, asker Asker, id int64) (passages []Passage, next int64, err error) {
	q := l.Queries(ctx)
	chunk, err := q.KnowledgeChunk(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, 0, ErrNoPassage
	}
	if err != nil {
		return nil, 0, err
	}
	base := l.Base(chunk.Document.Base)
	if base == nil || base.admit(ctx, asker) != nil {
		return nil, 0, ErrNoPassage
	}
	allowed, err := base.openable(ctx, asker, []store.KnowledgeDocument{chunk.Document})
	if err != nil {
		return nil, 0, err
	}
	if len(allowed) == 0 {
		return nil, 0, ErrNoPassage
	}
	chunks, err := q.KnowledgeChunksAround(chunk, readLength+1)
	if len(chunks) > readLength {
		next = chunks[readLength].ID
		chunks = chunks[:readLength]
	}
	for _, chunk := range chunks {
		passages = append(passages, passageOf(chunk, 0))
	}
	return passages, next, err
}
