package guard

import (
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// MaySend reports whether a key or a member could start a turn of a bot now. It is for work that
// goes on without a request, such as a schedule. A member's groups are those of their latest sign-in.
func (c Config) MaySend(q store.Queries, person chat.UserID, bot chat.BotID) (bool, error) {
	return c.holds(q, person, Send, bot)
}

// MayOperate is [Config.MaySend] for the right to read and act on a bot's conversations.
func (c Config) MayOperate(q store.Queries, person chat.UserID, bot chat.BotID) (bool, error) {
	return c.holds(q, person, Operate, bot)
}

func (c Config) holds(q store.Queries, person chat.UserID, right Right, bot chat.BotID) (bool, error) {
	var principal Principal
	for _, key := range c.Keys {
		if chat.KeyID(key.Name) == person {
			principal.Assignments = append(principal.Assignments, key.Assignment)
		}
	}
	if !person.IsKey() {
		groups, known, err := q.MemberGroups(person)
		if err != nil {
			return false, err
		}
		principal.Assignments = assignmentsOf(c.Members, person, groups)
		if !known && len(principal.Assignments) == 0 { // any entry may be a group of theirs, so their schedules go on
			return right == Send && len(c.Members) > 0, nil
		}
	}
	bots, held := principal.botsFor(right)
	return held && bots.Matches(bot), nil
}

// assignmentsOf returns those of the entries that name a person or one of their groups.
func assignmentsOf(members []Member, person chat.UserID, groups []string) (assignments []Assignment) {
	for _, member := range members {
		if chat.MemberID(member.ID) == person || slices.Contains(groups, member.ID) {
			assignments = append(assignments, member.Assignment)
		}
	}
	return assignments
}
