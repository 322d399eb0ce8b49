package guard

import (
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/chat"
)

// Role is what a key or a member is given. Each role has some rights.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Sender   Role = "sender"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// Right is what a route asks of its client. The console knows the rights by these names.
type Right string

// The rights. A route whose right can be held for only some bots must keep to [Principal.Bots].
const (
	// Public marks a route that holds no data, or that checks a proof of its own.
	Public Right = "public"
	// Authenticated is held by every role.
	Authenticated Right = "authenticated"
	// View is for health, usage and counts. It opens nothing that anyone wrote.
	View Right = "view"
	// Send is for posting a text or a prompt to a chat.
	Send Right = "send"
	// Complete is for using agents as models, under /v1.
	Complete Right = "complete"
	// Chat is for the web chat.
	Chat Right = "chat"
	// Operate is for reading and acting on conversations and approvals.
	Operate Right = "operate"
	// Govern is for the audit log and erasure.
	Govern Right = "govern"
	// Administer is for what belongs to no one bot.
	Administer Right = "administer"
)

// A rule says who holds a right.
type rule struct {
	roles []Role
	// bot, if set, must be among the holder's bots.
	bot chat.BotID
	// allBots keeps the right from anyone who is limited to some bots.
	allBots bool
}

// String describes the holders, for a client that is refused.
func (r rule) String() string {
	switch {
	case r.allBots:
		return fmt.Sprintf("the roles %v, without a limit to some bots", r.roles)
	case r.bot != "":
		return fmt.Sprintf("the roles %v, with the bot %s", r.roles, r.bot)
	}
	return fmt.Sprintf("the roles %v", r.roles)
}

var rules = map[Right]rule{
	Authenticated: {roles: []Role{Viewer, Sender, Operator, Admin}},
	View:          {roles: []Role{Viewer, Operator, Admin}},
	Send:          {roles: []Role{Sender, Operator, Admin}},
	Complete:      {roles: []Role{Sender, Operator, Admin}, bot: chat.Web},
	Chat:          {roles: []Role{Operator, Admin}, bot: chat.Web},
	Operate:       {roles: []Role{Operator, Admin}},
	Govern:        {roles: []Role{Admin}},
	Administer:    {roles: []Role{Admin}, allBots: true},
}

// Assignment gives a role for some bots, or for all if it names none.
type Assignment struct {
	Role Role     `mapstructure:"role" required:"true" oneof:"viewer sender operator admin" json:"role"`
	Bots []string `mapstructure:"bots" json:"bots,omitempty"`
}

func (a Assignment) gives(right Right) bool {
	rule := rules[right]
	switch {
	case !slices.Contains(rule.roles, a.Role):
		return false
	case len(a.Bots) == 0:
		return true
	case rule.allBots:
		return false
	}
	return rule.bot == "" || slices.Contains(a.Bots, string(rule.bot))
}

// Principal is who makes a request: the token's holder, a key, or a member who has signed in.
type Principal struct {
	chat.Person
	// Assignments has one for a key, and for a member one for each entry that names them or a group of theirs.
	Assignments []Assignment
	// Bots are those for which the principal holds the right of the route that was called.
	Bots chat.BotFilter
}

// botsFor returns the bots for which the principal holds a right, and whether there are any.
func (p Principal) botsFor(right Right) (bots chat.BotFilter, held bool) {
	for _, a := range p.Assignments {
		if !a.gives(right) {
			continue
		}
		if len(a.Bots) == 0 {
			return nil, true
		}
		for _, bot := range a.Bots {
			bots = append(bots, chat.BotID(bot))
		}
	}
	return bots, len(bots) > 0
}

// Rights lists, in order, the rights that the principal holds for any bot.
func (p Principal) Rights() []Right {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(rules)), func(right Right) bool {
		_, held := p.botsFor(right)
		return !held
	})
}
