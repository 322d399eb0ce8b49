package store

import (
	"errors"

	"gatewayd/internal/transcript"
)

// SaveShownText stores what a preview has shown of the model call that follows an entry. A conversation has one such text.
func (tx *Tx) SaveShownText(conversation int64, follows transcript.ID, text string) error {
	return tx.exec(`INSERT INTO shown_texts (conversation, follows, text) VALUES ($1, $2, $3)
		ON CONFLICT (conversation) DO UPDATE SET follows = excluded.follows, text = excluded.text`,
		conversation, follows, sanitizeText(text))
}

// ShownText returns the text that was saved for the model call that follows an entry, or "" if there is none.
func (q Queries) ShownText(conversation int64, follows transcript.ID) (string, error) {
	text, err := queryOne(q, scanValue[string], `SELECT text FROM shown_texts WHERE conversation = $1 AND follows = $2`, conversation, follows)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return text, err
}

// DeleteShownText removes a conversation's shown text.
func (tx *Tx) DeleteShownText(conversation int64) error {
	return tx.exec(`DELETE FROM shown_texts WHERE conversation = $1`, conversation)
}
