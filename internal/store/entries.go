package store

import (
	"slices"

	"gatewayd/internal/transcript"
)

func scanEntry(e *transcript.Entry) []any {
	return []any{&e.ID, &e.Turn, (*millis)(&e.At), jsonColumn{e}}
}

// Transcript returns a reader of a conversation's entries.
func (q Queries) Transcript(conversation int64) transcript.Reader {
	return func(newest, oldest transcript.ID) ([]transcript.Entry, error) {
		return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries
			WHERE conversation = $1 AND id <= $2 AND id >= $3 ORDER BY id DESC LIMIT 64`, conversation, newest, oldest)
	}
}

// RecentEntries returns the entries of c's transcript that a turn needs.
// An open turn begins with a request there, even if its stored entries are missing.
func (q Queries) RecentEntries(c Conversation) ([]transcript.Entry, error) {
	if c.Turn == 0 {
		return transcript.RecentBetweenTurns(q.Transcript(c.ID), c.LastEntry)
	}
	entries, err := transcript.Recent(q.Transcript(c.ID), c.LastEntry)
	if err != nil {
		return nil, err
	}
	if open := transcript.OpenTurn(entries); open != nil && open[0].ID == c.Turn && open[0].User != nil {
		return entries, nil
	}
	earlier := slices.DeleteFunc(entries, func(e transcript.Entry) bool { return e.ID >= c.Turn })
	return append(earlier, transcript.StandIn(c.Turn, c.Turn, q.now)), nil
}

// BeginTurn opens a turn. The turn's id is that of the next entry.
func (tx *Tx) BeginTurn(conversation int64) error {
	return tx.exec(`UPDATE conversations SET turn = last_entry + 1, spent = 0 WHERE id = $1`, conversation)
}

// JumpsAfter returns the entries after one that belong to no turn, newest first. Every jump is such an entry.
func (q Queries) JumpsAfter(conversation int64, after transcript.ID) ([]transcript.Entry, error) {
	return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id > $2 AND turn = 0 ORDER BY id DESC`,
		conversation, after)
}

// Append adds entries to a transcript, as part of the open turn if there is one. It returns them with their ids and times set.
func (tx *Tx) Append(conversation int64, entries ...transcript.Entry) ([]transcript.Entry, error) {
	err := tx.exec(`UPDATE conversations SET last_entry = last_entry + $2, prompt_bytes = prompt_bytes + $3 WHERE id = $1`,
		conversation, len(entries), transcript.Bytes(entries))
	if err != nil {
		return nil, err
	}
	position := func(c *Conversation) []any { return []any{&c.LastEntry, &c.Turn} }
	c, err := queryOne(tx.Queries, position, `SELECT last_entry, turn FROM conversations WHERE id = $1`, conversation)
	if err != nil {
		return nil, err
	}
	c.ID = conversation
	return tx.insertEntries(c, entries)
}

// insertEntries stores entries as the last ones of c, whose row counts them already.
func (tx *Tx) insertEntries(c Conversation, entries []transcript.Entry) ([]transcript.Entry, error) {
	firstID := c.LastEntry - transcript.ID(len(entries)) + 1
	stored := make([]transcript.Entry, len(entries))
	for i, e := range entries {
		e.ID = firstID + transcript.ID(i)
		e.Turn = c.Turn
		e.At = tx.now
		err := tx.exec(`INSERT INTO entries (conversation, id, turn, at, body) VALUES ($1, $2, $3, $4, $5)`,
			c.ID, e.ID, e.Turn, millis(e.At), jsonColumn{e})
		if err != nil {
			return nil, err
		}
		if err := tx.recordQuoted(c.ID, e); err != nil {
			return nil, err
		}
		stored[i] = e
	}
	return stored, nil
}

// EndTurn closes the open turn, and marks the inbox items that it took as Done.
func (tx *Tx) EndTurn(conversation int64, outcome transcript.Outcome) error {
	// One UPDATE of all the items would change the index by which it finds them, and so need a temporary table.
	items, err := queryAll(tx.Queries, scanValue[int64], `SELECT id FROM inbox
		WHERE conversation = $1 AND settled_at IS NULL AND state = $2`, conversation, Taken)
	if err != nil {
		return err
	}
	for _, item := range items {
		err := tx.exec(`UPDATE inbox SET state = $3, reason = $4, settled_at = $5, spent = (SELECT spent FROM conversations WHERE id = $2)
			WHERE id = $1 AND settled_at IS NULL`, item, conversation, Done, outcome, millis(tx.now))
		if err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE conversations SET turn = 0, stopping = FALSE, preview = '', crashes = 0, held_back = FALSE
		WHERE id = $1`, conversation)
}
