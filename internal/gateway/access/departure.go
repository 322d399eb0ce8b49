package access

import (
	"errors"
	"fmt"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// Depart ends what a person who has left the organisation still has with a bot: the access that an admin gave them, their
// open work and background tasks, their connections and their schedules.
// It can be repeated, and stores nothing about someone who had none of these.
func Depart(tx *store.Tx, bot *bots.Bot, person chat.UserID) error {
	record, err := tx.LockAccessRecord(bot.Name, person)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if record.State == store.Admitted {
		if err := saveDecision(tx, bot, person, store.Declined, chat.Operator); err != nil {
			return err
		}
	}
	if _, err := tx.CloseBackgroundOf(bot.Name, person, ""); err != nil {
		return err
	}
	if err := endAllWork(tx, bot, person); err != nil {
		return err
	}
	member := chat.MemberID(string(person)) // they may have signed in to the console
	if err := tx.EndSessionsOf(member); err != nil {
		return err
	}
	for _, in := range []chat.BotID{chat.Web, bot.Name} {
		if _, err := tx.DeleteJobsOf(in, member); err != nil {
			return err
		}
	}
	disconnected, err := tx.DeleteConnectionsOf(connections.Person{Bot: string(bot.Name), ID: string(person)})
	if err != nil {
		return err
	}
	unscheduled, err := tx.DeleteJobsOf(bot.Name, person)
	if err != nil || (!disconnected && !unscheduled) {
		return err
	}
	detail := fmt.Sprintf("had connections: %t, had schedules: %t", disconnected, unscheduled)
	return tx.Audit(store.AuditRecord{Bot: bot.Name, Action: "person.departed", Subject: string(person), Detail: detail})
}

// endAllWork cancels a person's waiting messages and stops their turns, even where the configuration lets them in.
func endAllWork(tx *store.Tx, bot *bots.Bot, person chat.UserID) error {
	open, err := tx.OpenItemsOf(bot.Name, person)
	if err != nil {
		return err
	}
	for _, item := range open {
		c, err := tx.LockConversation(item.Conversation)
		if err != nil {
			return err
		}
		if _, err := cancelWaiting(tx, c, person); err != nil {
			return err
		}
		if _, err := stopTurn(tx, bot, c, person); err != nil {
			return err
		}
	}
	return nil
}
