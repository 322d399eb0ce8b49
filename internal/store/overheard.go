package store

// CancelOverheard cancels a message that was only overheard, and forgets what it held.
func (tx *Tx) CancelOverheard(i InboxItem, reason string) error {
	i.Message.Text, i.Message.Attachments = "", nil
	return tx.exec(`UPDATE inbox SET state = $2, reason = $3, body = $4 WHERE id = $1 AND state = $5`,
		i.ID, Cancelled, reason, document{i}, Ignored)
}
