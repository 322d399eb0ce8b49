package turns

import (
	"context"
	"slices"
	"sync"

	"gatewayd/internal/transcript"
)

// savedFilesLister returns the value of [tools.Scope.SavedFiles], which is nil if the workspace is the conversation's own.
func (t *turn) savedFilesLister() func(context.Context) ([]string, error) {
	key := t.conversation.Key
	if t.bot.AgentOf(key).Config().Workspace == "" {
		return nil
	}
	c := t.conversation
	return func(ctx context.Context) ([]string, error) {
		own, err := t.store.Read(ctx).SavedFiles(c.ID, c.Turn)
		if err != nil || t.task == nil {
			return own, err
		}
		// A task gets no copies in a workspace that it shares with its parent.
		parents, err := t.store.Read(ctx).SavedFiles(c.Parent, t.task.Of.Turn)
		return append(own, parents...), err
	}
}

// statelessFiles holds the names of the files that were saved for a stateless turn, whose entries are not in the store.
// It is safe for concurrent use, since tools run while the results of others are added.
type statelessFiles struct {
	mu    sync.Mutex
	names []string
}

func (f *statelessFiles) add(entry transcript.Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names = append(f.names, entry.SavedFiles()...)
}

func (f *statelessFiles) list(context.Context) ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.names), nil
}
