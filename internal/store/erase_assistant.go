package store

import (
	"context"
	"slices"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// EraseJobs deletes a person's jobs, and everyone's jobs in that person's direct chats. It returns how many it deleted.
func (s *Store) EraseJobs(ctx context.Context, bot chat.BotID, person chat.UserID, directChats ...chat.ChatID) (int, error) {
	writes := []batchWrite{statement(`DELETE FROM schedules WHERE bot = $1 AND person = $2`, bot, person)}
	for _, chatID := range directChats {
		writes = append(writes, statement(`DELETE FROM schedules WHERE bot = $1 AND chat = $2`, bot, chatID))
	}
	return s.eachInBatches(ctx, writes...)
}

// DeleteJobsOf deletes a person's jobs, and reports whether there were any.
func (tx *Tx) DeleteJobsOf(bot chat.BotID, person chat.UserID) (bool, error) {
	return tx.execChanged(`DELETE FROM schedules WHERE bot = $1 AND person = $2`, bot, sanitizeText(string(person)))
}

// EraseFacts deletes the facts that a person wrote and the facts of their direct chats, and returns how many it deleted.
func (s *Store) EraseFacts(ctx context.Context, bot chat.BotID, person chat.UserID, directChats ...chat.ChatID) (int, error) {
	writes := []batchWrite{
		statement(`DELETE FROM memories WHERE id IN (SELECT id FROM memories WHERE bot = $1 AND person = $2`+batchLimit+`)`, bot, person),
	}
	for _, chatID := range directChats {
		writes = append(writes, statement(`DELETE FROM memories WHERE bot = $1 AND holder = $2 AND scope = 'chat'`, bot, chatID))
	}
	return s.eachInBatches(ctx, writes...)
}

// CallRows is what one tool call has left outside the transcript. Whatever it has not left is empty.
type CallRows struct {
	Fact      assistant.Fact
	JobPrompt string
	Approval  Approval
}

// StoredByCall returns the rows of the tool call with this key.
func (q Queries) StoredByCall(callKey string) (rows CallRows, err error) {
	key := sanitizeText(callKey)
	rows.Fact, err = optional(queryOne(q, scanFact, `SELECT `+factColumns+` FROM memories WHERE call_key = $1`, key))
	if err != nil {
		return CallRows{}, err
	}
	rows.JobPrompt, err = optional(queryOne(q, scanValue[string], `SELECT prompt FROM schedules WHERE call_key = $1`, key))
	if err != nil {
		return CallRows{}, err
	}
	rows.Approval, err = optional(q.ApprovalOf(callKey))
	return rows, err
}

// BlankApproval removes what an approval says of its call, but the tool's name.
func (s *Store) BlankApproval(ctx context.Context, a Approval) error {
	a.Arguments = "{}"
	a.Title, a.Details, a.Task = "", "", ""
	return s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`UPDATE approvals SET body = $2 WHERE id = $1`, a.ID, jsonColumn{a})
	})
}

// BlankQuestion removes the text and the options of a conversation's question, if that is still the one of the call with this key.
func (s *Store) BlankQuestion(ctx context.Context, conversation int64, callKey string) error {
	return s.Write(ctx, func(tx *Tx) error {
		if _, err := optional(tx.LockConversation(conversation)); err != nil {
			return err
		}
		q, err := tx.QuestionIn(conversation)
		if err != nil || q.CallKey != callKey {
			return err
		}
		q.Text, q.Task = "", ""
		q.Options, q.Chosen = nil, nil
		return tx.SaveQuestion(q)
	})
}

// EraseFact deletes one fact, whoever wrote it.
func (s *Store) EraseFact(ctx context.Context, id int64) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.exec(`DELETE FROM memories WHERE id = $1`, id) })
}

// EraseNotes deletes every note that has shown one of a person's facts, in all of a bot's conversations.
// The next turn there is given a new note, with the facts that remain.
func (s *Store) EraseNotes(ctx context.Context, bot chat.BotID, person chat.UserID) error {
	conversations, err := s.Read(ctx).conversationsThatMayQuote(bot, person)
	if err != nil {
		return err
	}
	for _, c := range conversations {
		if err := s.eraseNotesIn(ctx, c.ID, person); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) eraseNotesIn(ctx context.Context, conversation int64, person chat.UserID) error {
	// The patterns only save decoding most entries. The decoded entry decides, and a damaged note may be anyone's.
	candidates := paged(func(last transcript.Entry) ([]transcript.Entry, error) {
		return queryAll(s.Read(ctx), scanEntry, `SELECT id, turn, at, body FROM entries
			WHERE conversation = $1 AND id > $2 AND body LIKE '%"note":{%' AND (body LIKE '%"from":%' OR body NOT LIKE '%}}')
			ORDER BY id LIMIT 64`, conversation, last.ID)
	})
	for e, err := range candidates {
		if err != nil {
			return err
		}
		fromPerson := e.Note != nil && slices.Contains(e.Note.From, string(person))
		if !fromPerson && !e.Damaged {
			continue
		}
		err := s.Write(ctx, func(tx *Tx) error {
			if err := tx.fenceHolder(conversation); err != nil {
				return err
			}
			return tx.applyCut(conversation, Cut{From: e.ID, To: e.ID})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
