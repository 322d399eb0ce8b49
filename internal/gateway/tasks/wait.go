package tasks

import (
	"cmp"
	"fmt"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// WaitKind is the wait of a bot's turns for their foreground tasks. It implements [waits.Kind] and [waits.CardPoster].
type WaitKind struct{ Bot *bots.Bot }

// Pending returns the wait for a conversation's foreground tasks, or nil.
func (k WaitKind) Pending(tx *store.Tx, c store.Conversation) (*waits.Wait, error) {
	delegations, err := tx.ForegroundDelegations(c.ID)
	if err != nil || len(delegations) == 0 {
		return nil, err
	}
	d := delegations[len(delegations)-1]
	tasks, err := tx.Tasks(d.ID)
	if err != nil || countEnded(tasks) == len(tasks) {
		return nil, err
	}
	reminder := func(_ chat.UserID, language chat.Language) string { return queuedBehindTasks.In(language) }
	return &waits.Wait{Since: d.Started, Reminder: reminder}, nil
}

// PostCard brings the cards of a conversation's foreground tasks up to date.
func (k WaitKind) PostCard(tx *store.Tx, c store.Conversation, place waits.Place) error {
	delegations, err := tx.ForegroundDelegations(c.ID)
	if err != nil {
		return err
	}
	for _, d := range delegations {
		tasks, err := tx.Tasks(d.ID)
		if err != nil {
			return err
		}
		if err := k.show(tx, d, tasks, place.Stop); err != nil {
			return err
		}
	}
	return nil
}

// Close stops a conversation's foreground tasks, and gives their cards a last state.
func (k WaitKind) Close(tx *store.Tx, c store.Conversation) error {
	delegations, err := tx.ForegroundDelegations(c.ID)
	if err != nil {
		return err
	}
	for _, d := range delegations {
		if err := k.close(tx, d); err != nil {
			return err
		}
	}
	return nil
}

func (k WaitKind) close(tx *store.Tx, d store.Delegation) error {
	tasks, err := tx.Tasks(d.ID)
	if err != nil {
		return err
	}
	for i, task := range tasks {
		tasks[i].Outcome = cmp.Or(task.Outcome, transcript.Stopped)
		tasks[i].Ended = tx.Now()
	}
	// Closing locks the tasks' conversations, which must come before the lane of the card.
	if err := tx.CloseDelegation(d.ID); err != nil {
		return err
	}
	return k.show(tx, d, tasks, chat.Button{})
}

// showIfComplete gives a delegation's card its last state once all tasks have ended. The parent then waits no more, and so would not.
func showIfComplete(tx *store.Tx, bot *bots.Bot, d store.Delegation) error {
	tasks, err := tx.Tasks(d.ID)
	if err != nil || countEnded(tasks) < len(tasks) {
		return err
	}
	return WaitKind{bot}.show(tx, d, tasks, chat.Button{})
}

// show posts or replaces a delegation's card, if more tasks have ended than it shows.
// Tasks that end before their parent waits get no card, and neither do those of a scheduled run.
func (k WaitKind) show(tx *store.Tx, d store.Delegation, tasks []store.Task, stop chat.Button) error {
	ended := countEnded(tasks)
	version := 1 + ended
	isFirst := d.CardVersion == 0
	if d.Unattended || version <= d.CardVersion || (isFirst && ended == len(tasks)) {
		return nil
	}
	lines := make([]string, len(tasks))
	for i, task := range tasks {
		lines[i] = fmt.Sprintf("- %s: %s", NameInChat(d, task), State(task.Outcome, d.Language))
	}
	card := &chat.Card{Title: cardTitle.In(d.Language, ended, len(tasks)), Text: i18n.Lines(lines...)}
	if ended < len(tasks) {
		card.Buttons = []chat.Button{stop}
	}
	reply := chat.Reply{Key: fmt.Sprint("tasks/", d.ID), To: d.To, Language: d.Language, Card: card}
	if !isFirst {
		reply.Replaces = reply.Key
		reply.Key += fmt.Sprint("/", version)
	}
	d.CardVersion = version
	if err := tx.SaveCardVersion(d); err != nil {
		return err
	}
	return tx.Enqueue(k.Bot.Outbox.Pack(d.Parent, reply))
}
