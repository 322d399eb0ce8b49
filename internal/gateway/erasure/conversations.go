package erasure

import (
	"context"
	"fmt"

	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

// eraseConversations deletes the person's unsent replies, and then their share of each conversation.
// In each, the files go before the transcript: a repeated erasure could not find them without it.
func (e *eraser) eraseConversations(ctx context.Context) error {
	count, err := e.store.EraseReplies(ctx, e.bot.Name, e.person, e.owned)
	e.report.Replies += count
	if err != nil {
		return err
	}
	for _, c := range e.conversations {
		if e.owned[c.ID] {
			err = e.eraseOwned(ctx, c)
		} else {
			err = e.eraseFromShared(ctx, c)
		}
		if err != nil {
			return fmt.Errorf("conversation %d: %w", c.ID, err)
		}
	}
	return nil
}

// eraseOwned deletes a conversation that belongs to the person alone.
func (e *eraser) eraseOwned(ctx context.Context, c store.Conversation) error {
	private := workspace.PrivatePath(e.bot.Workspaces, c.Key)
	if err := workspace.Remove(private); err != nil {
		return err
	}
	if e.bot.Workspace(c.Key) != private {
		p, err := e.planFor(ctx, c.ID)
		if err != nil {
			return err
		}
		if err := e.removeFiles(c, p.files); err != nil {
			return err
		}
	}
	if err := e.removeReturnedFiles(c); err != nil {
		return err
	}
	e.report.Conversations++
	return e.store.EraseConversation(ctx, c.ID)
}

// removeReturnedFiles deletes what a task has put in its parent's workspace. No entry names those files until the result has arrived.
func (e *eraser) removeReturnedFiles(task store.Conversation) error {
	for _, c := range e.conversations {
		if c.ID == task.Parent {
			return e.removeFiles(c, []string{workspace.TaskFolder(task.Key)})
		}
	}
	return nil
}

// eraseFromShared removes the person from a conversation that other people keep.
func (e *eraser) eraseFromShared(ctx context.Context, c store.Conversation) error {
	p, err := e.planFor(ctx, c.ID)
	if err != nil {
		return err
	}
	if len(p.cuts) == 0 && !e.wroteIn(c) {
		return nil
	}
	if err := e.removeFiles(c, p.files); err != nil {
		return err
	}
	if err := e.store.BlankCopies(ctx, c.ID); err != nil {
		return err
	}
	e.report.Turns += p.turns
	e.report.Summaries += p.summaries
	e.report.Quotes += p.quotes
	return e.store.CutTranscript(ctx, c.ID, p.cuts, p.lastRead)
}

func (e *eraser) removeFiles(c store.Conversation, names []string) error {
	count, err := workspace.RemoveFiles(e.bot.Workspace(c.Key), names)
	e.report.Files += count
	return err
}
