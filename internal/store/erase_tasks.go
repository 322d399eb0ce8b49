package store

import (
	"context"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// CloseBackgroundOf closes a person's background delegations, and returns them. If in is not empty, it closes only those of that chat.
// Foreground delegations close with their parent's turn.
func (tx *Tx) CloseBackgroundOf(bot chat.BotID, person chat.UserID, in chat.ChatID) (closed []Delegation, err error) {
	open, err := tx.OpenDelegationsOf(bot, person)
	if err != nil {
		return nil, err
	}
	for _, d := range open {
		if !d.Background || (in != "" && d.To.Chat != in) {
			continue
		}
		if err := tx.LockParent(d.Parent); err != nil {
			return nil, err
		}
		if err := tx.CloseDelegation(d.ID); err != nil {
			return nil, err
		}
		closed = append(closed, d)
	}
	return closed, nil
}

// EraseFromResults replaces the text of those results of other people's tasks in a chat that quote a person,
// where it is not in a transcript: in tasks whose delegation is open, and in the inbox items of reports.
func (s *Store) EraseFromResults(ctx context.Context, bot chat.BotID, person chat.UserID, in chat.ChatID, replacement string) error {
	quotes := func(p *transcript.Provenance) bool { return p != nil && slices.Contains(p.Quoted, string(person)) }
	// The tests on the stored JSON only save decoding most rows. The decoded row decides.
	return s.Write(ctx, func(tx *Tx) error {
		tasks, err := queryAll(tx.Queries, scanTask, `SELECT `+taskColumns+` FROM tasks WHERE replace(result, $3, '') <> result
			AND delegation IN (SELECT id FROM delegations WHERE bot = $1 AND chat = $2 AND closed_at IS NULL)`, bot, in, person)
		if err != nil {
			return err
		}
		for _, t := range tasks {
			if !quotes(&t.Result.Provenance) && !t.Damaged {
				continue
			}
			blank := TaskResult{Text: replacement, Privacy: t.Result.Privacy}
			if err := tx.exec(`UPDATE tasks SET result = $2 WHERE conversation = $1`, t.ID, jsonColumn{blank}); err != nil {
				return err
			}
		}
		reports, err := queryAll(tx.Queries, scanItem, `SELECT `+itemColumns+` FROM inbox
			WHERE bot = $1 AND chat = $2 AND delegation <> 0 AND replace(body, $3, '') <> body`, bot, in, person)
		if err != nil {
			return err
		}
		for _, item := range reports {
			if item.Request == nil || !quotes(item.Request.Provenance) {
				continue
			}
			item.Message.Text = replacement
			item.Request.Context = replacement
			item.Request.Provenance = &transcript.Provenance{}
			if err := tx.exec(`UPDATE inbox SET body = $2 WHERE id = $1`, item.ID, jsonColumn{item}); err != nil {
				return err
			}
		}
		return nil
	})
}

// EraseTaskResult replaces the text of a task's result where it is not in a transcript: in the task's row, and in the inbox item of its report.
func (s *Store) EraseTaskResult(ctx context.Context, t Task, d Delegation, replacement string) error {
	return s.Write(ctx, func(tx *Tx) error {
		blank := TaskResult{Text: replacement, Privacy: t.Result.Privacy}
		if err := tx.exec(`UPDATE tasks SET result = $2 WHERE conversation = $1 AND result <> '{}'`, t.ID, jsonColumn{blank}); err != nil {
			return err
		}
		return tx.blankDelegationItems(d, d.Parent, replacement)
	})
}

// EraseTaskGoal replaces the text of a task's goal where it is not in a transcript: in its title and its inbox item.
// It stops the task if that has not ended.
func (s *Store) EraseTaskGoal(ctx context.Context, t Task, d Delegation, replacement string) error {
	return s.Write(ctx, func(tx *Tx) error {
		if err := tx.LockParent(d.Parent); err != nil {
			return err
		}
		if t.Ended.IsZero() {
			if err := tx.StopTask(t.ID); err != nil {
				return err
			}
		}
		if err := tx.exec(`UPDATE tasks SET title = $2, goal_hash = '' WHERE conversation = $1`, t.ID, replacement); err != nil {
			return err
		}
		return tx.blankDelegationItems(d, t.ID, replacement)
	})
}

// blankDelegationItems replaces the text of the goal or the report that a delegation has put in a conversation's inbox.
func (tx *Tx) blankDelegationItems(d Delegation, conversation int64, replacement string) error {
	items, err := queryAll(tx.Queries, scanItem, `SELECT `+itemColumns+` FROM inbox
		WHERE bot = $1 AND sender = $2 AND chat = $3 AND conversation = $4 AND delegation = $5 AND emptied_at IS NULL`,
		d.Bot, d.Asker.ID, d.To.Chat, conversation, d.ID)
	if err != nil {
		return err
	}
	for _, item := range items {
		item.Message.Text = replacement
		if item.Request != nil {
			item.Request.Context = replacement
			if !item.Request.Report {
				item.Request.Text = replacement
			}
		}
		if err := tx.exec(`UPDATE inbox SET body = $2 WHERE id = $1`, item.ID, jsonColumn{item}); err != nil {
			return err
		}
	}
	return nil
}
