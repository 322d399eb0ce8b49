package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
)

// admit returns why the asker may not search the base here, or nil.
func (b *Base) admit(ctx context.Context, asker Asker) error {
	limited := len(b.Config.AllowUsers) > 0 || len(b.Config.AllowDepartments) > 0
	switch {
	case !limited || asker.Operator:
		return nil
	case !asker.Private:
		return ErrNotPrivate
	case asker.User == "":
		return ErrNotAllowed
	case slices.Contains(b.Config.AllowUsers, asker.User), slices.Contains(b.Config.AllowUsers, everyone):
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

// source returns the source with this name, or nil if the base no longer has it.
func (b *Base) source(name string) Source {
	for _, source := range b.Sources {
		if source.Name() == name {
			return source
		}
	}
	return nil
}

// mayOpen reports whether the asker, whom the base admits, may be shown one of its documents.
func (b *Base) mayOpen(ctx context.Context, asker Asker, document store.KnowledgeDocument) (bool, error) {
	source := b.source(document.Source)
	guarded, isGuarded := source.(GuardedSource)
	if !isGuarded || asker.Operator {
		return source != nil, nil
	}
	if !asker.Private {
		return false, nil
	}
	allowed, err := guarded.MayOpen(ctx, asker, document.Key)
	return allowed && err == nil, err
}
