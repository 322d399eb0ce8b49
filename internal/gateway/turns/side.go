package turns

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// While the turn of a group's shared conversation waits for one person, other people are answered in side conversations.
// A side conversation has the key that group_scope: user would give its person. It takes their messages for as
// long as it has work, and enrich tells each of the group's conversations what was answered in the others.

// moveOthersAside moves other people's waiting requests to their side conversations. Commands stay, since they are about
// this conversation, and so does what their senders wrote after them. The reports of tasks stay because their files are in its workspace.
func (t *turn) moveOthersAside(tx *store.Tx) error {
	if t.Request().Direct || t.conversation.Key.User != "" {
		return nil
	}
	waiting, err := tx.Items(t.conversation.ID, store.Waiting)
	if err != nil {
		return err
	}
	staying := map[chat.UserID]bool{t.Request().Sender.ID: true}
	for _, item := range waiting {
		sender := item.Message.Sender.ID
		if item.Command != "" {
			staying[sender] = true
		}
		if staying[sender] || item.Damaged || item.Delegation != 0 {
			continue
		}
		side, err := t.openSideConversation(tx, sender)
		if err != nil {
			return err
		}
		if err := tx.MoveItem(item, side.ID); err != nil {
			return err
		}
	}
	return nil
}

// openSideConversation locks a person's side conversation, and gives it the choices that were made for the shared one.
func (t *turn) openSideConversation(tx *store.Tx, person chat.UserID) (store.Conversation, error) {
	shared, err := tx.Conversation(t.conversation.ID)
	if err != nil {
		return store.Conversation{}, err
	}
	key := shared.Key
	key.User = person
	side, err := tx.OpenConversation(key, shared.Language)
	if err != nil {
		return side, err
	}
	side.Model = shared.Model
	side.BusyMode = shared.BusyMode
	if err := tx.SaveChoices(side); err != nil {
		return side, err
	}
	return side, t.restartIfStale(tx, side)
}

// restartIfStale empties a side conversation that was last used before this turn began.
// The group may since have undone what it remembers, as with /new.
func (t *turn) restartIfStale(tx *store.Tx, side store.Conversation) error {
	idle, err := tx.Idle(side.ID)
	if err != nil || !idle {
		return err
	}
	latest, err := tx.Transcript(side.ID)(side.LastEntry, side.LastEntry)
	if err != nil || len(latest) == 0 || !latest[0].At.Before(transcript.OpenTurn(t.entries)[0].At) {
		return err
	}
	return commands.Jump(tx, side.ID, 0, "new")
}
