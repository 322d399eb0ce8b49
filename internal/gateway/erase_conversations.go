package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

func (e *eraser) eraseConversations(ctx context.Context) (err error) {
	if e.report.Replies, err = e.store.EraseReplies(ctx, e.bot.Name, e.person, e.own); err != nil {
		return err
	}
	for _, c := range e.conversations {
		erase := e.eraseShare
		if e.own[c.ID] {
			erase = e.eraseWhole
		}
		if err := erase(ctx, c); err != nil {
			return fmt.Errorf("conversation %d: %w", c.ID, err)
		}
	}
	return nil
}

// eraseWhole, like eraseShare, begins with the files, which only the transcript can find.
func (e *eraser) eraseWhole(ctx context.Context, c store.Conversation) error {
	private := workspace.PrivatePath(e.bot.Workspaces, c.Key)
	if err := workspace.Remove(private); err != nil {
		return err
	}
	if e.bot.Workspace(c.Key) != private {
		found, err := e.survey(ctx, c)
		if err = errors.Join(err, e.removeFiles(c, found.files)); err != nil {
			return err
		}
	}
	e.report.Conversations++
	return e.store.EraseConversation(ctx, c.ID)
}

func (e *eraser) eraseShare(ctx context.Context, c store.Conversation) error {
	found, err := e.survey(ctx, c)
	wrote := slices.ContainsFunc(e.last, func(item store.InboxItem) bool { return item.Conversation == c.ID })
	if err != nil || len(found.cuts) == 0 && !wrote {
		return err
	}
	if err := errors.Join(e.removeFiles(c, found.files), e.store.BlankCopies(ctx, c.ID)); err != nil {
		return err
	}
	e.report.Turns += found.turns
	e.report.Summaries += found.summaries
	e.report.Quotes += found.quotes
	return e.store.CutTranscript(ctx, c.ID, found.cuts, found.read)
}

func (e *eraser) removeFiles(c store.Conversation, names []string) error {
	removed, err := workspace.RemoveFiles(e.bot.Workspace(c.Key), names)
	e.report.Files += removed
	return err
}
