package knowledge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/moderation"
	"gatewayd/internal/store"
)

// everyone stands for any person in allow_users.
const everyone = "*"

// Base is a knowledge base with its sources and services.
type Base struct {
	Name    string
	Config  Config
	Sources []Source
	// Embedder and Reranker may be nil.
	Embedder Embedder
	Reranker Reranker
	// Masker is applied to all that they are sent.
	Masker moderation.Masker
}

// Asker is the person for whom a search runs.
type Asker struct {
	Bot  string
	User string
	// Departments returns the ids of User's departments and of those above them.
	Departments func(context.Context) ([]string, error)
	// Private means that nobody but User sees the answer.
	Private bool
	// Operator is set for whoever runs the gateway, who may see everything.
	Operator bool
}

// The reasons why a base is not searched.
var (
	ErrNotAllowed = errors.New("it is limited to other people")
	ErrNotPrivate = errors.New("it is limited, and so is searched only in a direct chat")
	// ErrNotConnected is from a [GuardedSource] that can check only a person who has connected their account.
	ErrNotConnected = errors.New("it shows only what the asker may open, and they have not connected their account yet")
)

// admit returns why the asker may not search the base here, or nil.
func (b *Base) admit(ctx context.Context, asker Asker) error {
	listsPeople := len(b.Config.AllowUsers) > 0 || len(b.Config.AllowDepartments) > 0
	limited := listsPeople || b.Guarded()
	switch {
	case !limited || asker.Operator:
		return nil
	case !asker.Private:
		return ErrNotPrivate
	case asker.User == "":
		return ErrNotAllowed
	case !listsPeople, slices.Contains(b.Config.AllowUsers, asker.User), slices.Contains(b.Config.AllowUsers, everyone):
		return nil
	case len(b.Config.AllowDepartments) == 0 || asker.Departments == nil:
		return ErrNotAllowed
	}
	departments, err := asker.Departments(ctx)
	if err != nil {
		return fmt.Errorf("it is limited to departments, and the asker's are not known: %w", err)
	}
	if !slices.ContainsFunc(departments, func(id string) bool { return slices.Contains(b.Config.AllowDepartments, id) }) {
		return ErrNotAllowed
	}
	return nil
}

// Guarded reports whether a source of the base decides who may see each of its documents.
func (b *Base) Guarded() bool {
	return slices.ContainsFunc(b.Sources, func(source Source) bool {
		_, guarded := source.(GuardedSource)
		return guarded
	})
}

// openable returns the ids of those of the base's documents that an asker, whom the base admits, may be shown.
func (b *Base) openable(ctx context.Context, asker Asker, documents []store.KnowledgeDocument) ([]int64, error) {
	var ids []int64
	for _, source := range b.Sources {
		name := source.Name()
		idsByKey := map[string][]int64{}
		for _, document := range documents {
			if document.Base == b.Name && document.Source == name {
				idsByKey[document.Key] = append(idsByKey[document.Key], document.ID)
			}
		}
		keys := slices.Sorted(maps.Keys(idsByKey))
		if guarded, ok := source.(GuardedSource); ok && !asker.Operator && len(keys) > 0 {
			var err error
			keys, err = guarded.MayOpen(ctx, asker, keys)
			if err != nil {
				return nil, err
			}
		}
		for _, key := range keys {
			ids = append(ids, idsByKey[key]...)
		}
	}
	return ids, nil
}
