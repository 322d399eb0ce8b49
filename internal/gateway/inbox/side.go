package inbox

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// openConversation locks the message's conversation. In a group that shares one, that may be the sender's side conversation.
func (a *arrival) openConversation(tx *store.Tx) (store.Conversation, error) {
	key := a.bot.ConversationOf(a.message)
	c, err := tx.OpenConversation(key, a.language)
	if err != nil || a.message.Direct || key.User != "" {
		return c, err
	}
	key.User = a.message.Sender.ID
	var aside bool
	switch {
	case a.command == nil || a.command.IsAboutOwnTurn(): // they may add to their turn there, answer it or stop it
		aside, err = tx.HasOpenItems(key)
	case a.command.IsAboutLastTurn():
		aside, err = hasLaterTurn(tx, key, c)
	}
	if err != nil || !aside {
		return c, err
	}
	return tx.OpenConversation(key, a.language)
}

// hasLaterTurn reports whether a side conversation has begun a turn since the group's shared conversation began its last.
func hasLaterTurn(tx *store.Tx, key chat.ConversationKey, shared store.Conversation) (bool, error) {
	side, err := tx.ConversationByKey(key)
	if err != nil || side.ID == 0 {
		return false, err
	}
	ofSide, err := transcript.LastRequests(tx.Transcript(side.ID), side.LastEntry, 1)
	if err != nil || len(ofSide) == 0 {
		return false, err
	}
	ofShared, err := transcript.LastRequests(tx.Transcript(shared.ID), shared.LastEntry, 1)
	if err != nil || len(ofShared) == 0 {
		return false, err
	}
	return ofSide[0][0].At.After(ofShared[0][0].At), nil
}
