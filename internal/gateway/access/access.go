// Package access decides who may talk to a bot: the people whom the configuration
// lists, by id or by department, and those whom an admin has let in. Nobody else may.
package access

import (
	"context"
	"errors"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// Check reports whether a person may talk to a bot in a chat. It may ask the platform for
// their departments, so it must not run inside a transaction. After an error the answer is unknown.
func Check(ctx context.Context, q store.Queries, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	return check(q, bot, person, in, func() ([]string, error) { return bot.People.Departments.ForEvent(ctx, person) })
}

// CheckOwner is Check for the owner of a schedule. Check admits every operator, since the HTTP
// server has checked their role, but no request comes before a scheduled run.
func CheckOwner(ctx context.Context, q store.Queries, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	if person.HasRole() && bot.Roles != nil {
		return bot.Roles.MaySend(q, person, bot.Name)
	}
	return Check(ctx, q, bot, person, in)
}

// Recheck is Check for use inside a transaction, for a person who passed a check
// earlier. It takes their departments as they were last known, fresh or not.
func Recheck(tx *store.Tx, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	return check(tx.Queries, bot, person, in, func() ([]string, error) { return bot.People.Departments.LastKnown(person), nil })
}

// check holds the rule. It calls departments only if nothing else decides.
func check(q store.Queries, bot *bots.Bot, person chat.UserID, in chat.ChatID, departments func() ([]string, error)) (bool, error) {
	if bot.ListsUser(person, in) {
		return true, nil
	}
	if !bot.HasOwnAllowList(in) {
		record, err := q.AccessRecord(bot.Name, person)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return false, err
		}
		if record.State == store.Admitted {
			return true, nil
		}
	}
	allowed := bot.AllowedDepartments(in)
	if len(allowed) == 0 {
		return false, nil
	}
	own, err := departments()
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(own, func(id string) bool { return slices.Contains(allowed, id) }), nil
}
