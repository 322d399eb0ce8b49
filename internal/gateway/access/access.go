// Package access decides who may talk to a bot: those whom the configuration
// lists, by id or by department, and those whom an admin has let in. Nobody else.
package access

import (
	"context"
	"errors"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// Admits reports whether a person may talk to a bot in a chat. It may ask the
// platform, so it is not for use inside a transaction. With an error, it is unknown.
func Admits(ctx context.Context, q store.Queries, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	if known, err := granted(q, bot, person, in); known || err != nil || bot.HasOwnList(in) {
		return known, err
	}
	if len(bot.Config.AllowDepartments) == 0 {
		return false, nil
	}
	departments, err := bot.Departments.Of(ctx, person)
	return allowsAny(bot, departments), err
}

// Knows is Admits without asking the platform: departments count only as far as they are cached.
func Knows(q store.Queries, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	if known, err := granted(q, bot, person, in); known || err != nil || bot.HasOwnList(in) {
		return known, err
	}
	return allowsAny(bot, bot.Departments.Cached(person)), nil
}

// StillAdmits checks again, inside a transaction, a person who was let in earlier. Their departments count as last known.
func StillAdmits(q store.Queries, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	if known, err := granted(q, bot, person, in); known || err != nil || bot.HasOwnList(in) {
		return known, err
	}
	return allowsAny(bot, bot.Departments.LastKnown(person)), nil
}

// granted reports whether the configuration lists a person's id, or an admin has let them in.
func granted(q store.Queries, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	if listed := bot.Lists(person, in); listed || bot.HasOwnList(in) {
		return listed, nil
	}
	admission, err := q.AccessRecord(bot.Name, person)
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return admission.State == store.Admitted, err
}

func allowsAny(bot *bots.Bot, departments []string) bool {
	return slices.ContainsFunc(departments, func(id string) bool { return slices.Contains(bot.Config.AllowDepartments, id) })
}
