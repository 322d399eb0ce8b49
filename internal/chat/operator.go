package chat

import (
	"slices"
	"strings"
)

// Operator is the id of whoever holds the HTTP token.
const Operator UserID = OperatorPrefix + "operator"

// OperatorPrefix begins the id of everyone who acts through the API or the console. No platform issues such an id.
const OperatorPrefix = "@"

const keyPrefix = OperatorPrefix + "key:"

// KeyID returns the id of whoever holds the key with this name.
func KeyID(name string) UserID { return UserID(keyPrefix + name) }

// IsKey reports whether the id is that of a key's holder, which is a program.
func (id UserID) IsKey() bool { return strings.HasPrefix(string(id), keyPrefix) }

const hookPrefix = OperatorPrefix + "hook:"

// HookID returns the id under which the hook with this name starts turns.
func HookID(name string) UserID { return UserID(hookPrefix + name) }

// IsHook reports whether the id is that of a hook.
func (id UserID) IsHook() bool { return strings.HasPrefix(string(id), hookPrefix) }

const memberPrefix = OperatorPrefix + "member:"

// MemberID returns the id of a person who has signed in to the console, from their id at the provider.
func MemberID(subject string) UserID { return UserID(memberPrefix + subject) }

// HasRole reports whether the id is that of a key or a member, whose rights the configuration can take away.
func (id UserID) HasRole() bool { return id.IsKey() || strings.HasPrefix(string(id), memberPrefix) }

// IsOperator reports whether the id is that of the token's holder, a key, a member or a hook. The HTTP
// server has checked their rights before they reach a bot, so every bot treats them as an admin.
func (id UserID) IsOperator() bool { return strings.HasPrefix(string(id), OperatorPrefix) }

// BotFilter selects bots by name. An empty one selects all.
type BotFilter []BotID

// Matches reports whether the filter selects a bot.
func (f BotFilter) Matches(bot BotID) bool { return len(f) == 0 || slices.Contains(f, bot) }
