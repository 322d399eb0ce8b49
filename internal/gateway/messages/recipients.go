package messages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/message"
)

const (
	// maxChoices is how many namesakes the model is offered.
	maxChoices = 10
	// maxGroups is how many of the groups in which the asker has last written are known by name.
	maxGroups = 50
	// namesTimeout bounds looking up names.
	namesTimeout = 5 * time.Second
)

// A candidate is a person or a group that a name may stand for.
type candidate struct {
	id, name string
	// detail tells namesakes apart, if anything is known that does.
	detail string
}

func (c candidate) label() string {
	if c.name == "" {
		return c.id
	}
	return fmt.Sprintf("%s (%s)", c.name, strings.TrimPrefix(c.detail+", "+c.id, ", "))
}

// Find implements [message.Sender].
func (s Service) Find(ctx context.Context, scope tools.Scope, to message.Addressee) (message.Recipient, error) {
	bot, err := s.botOf(scope)
	if err != nil {
		return message.Recipient{}, err
	}
	if to.Person != "" {
		return s.findPerson(ctx, bot, scope, to.Person)
	}
	return s.findGroup(ctx, bot, scope, to.Group)
}

func (s Service) botOf(scope tools.Scope) (*bots.Bot, error) {
	bot := s.Bots(chat.BotID(scope.Bot))
	if bot == nil || bot.OperatorOwned || scope.Chat == "" {
		return nil, errors.New("no colleague or group can be reached from this client")
	}
	return bot, nil
}

// findPerson looks for a person among those whom the request refers to, and then in the bot's directory.
// Failing that, it takes the name for an id that the platform knows, or that has written to the bot.
func (s Service) findPerson(ctx context.Context, bot *bots.Bot, scope tools.Scope, name string) (message.Recipient, error) {
	found, err := s.referredTo(ctx, scope, name)
	if err == nil && len(found) == 0 {
		found, err = s.inDirectory(ctx, bot, name)
	}
	if err != nil {
		return message.Recipient{}, err
	}
	if len(found) == 0 {
		known := nameOnPlatform(ctx, bot, scope, chat.UserID(name))
		if known == "" && !s.hasWrittenDirectly(ctx, bot, chat.UserID(name)) {
			return message.Recipient{}, fmt.Errorf("nobody called %q has talked to this bot, and the platform knows no such id; "+
				"look up their id if you can, or have the asker mention them", name)
		}
		found = []candidate{{id: name, name: known}}
	}
	person, err := choose(found, name)
	return message.Recipient{Address: chat.Address{User: chat.UserID(person.id), Direct: true}, Label: person.label()}, err
}

// hasWrittenDirectly reports whether an id has a direct chat with the bot. On a platform that gives no names, only that shows it to be a person's.
func (s Service) hasWrittenDirectly(ctx context.Context, bot *bots.Bot, id chat.UserID) bool {
	_, err := s.Store.Read(ctx).DirectChatOf(bot.Name, id)
	return err == nil
}

// referredTo lists the people with this id or whole name whom the turn's messages mention or reply to.
func (s Service) referredTo(ctx context.Context, scope tools.Scope, name string) (found []candidate, err error) {
	taken, err := s.Store.Read(ctx).Items(scope.Conversation, store.Taken)
	var all []chat.Person
	for _, item := range taken {
		all = append(all, item.Message.Mentions...)
		if quoted := item.Message.Quoted; quoted != nil {
			all = append(all, quoted.Sender)
		}
	}
	for _, person := range all {
		c := candidate{id: string(person.ID), name: people.CleanName(person.Name)}
		matches := c.id == name || strings.EqualFold(c.name, name)
		if matches && c.id != "" && c.name != "" && !person.IsBot && !slices.Contains(found, c) {
			found = append(found, c)
		}
	}
	return found, err
}

// inDirectory lists the people who have talked to the bot and have this id, or this text in their name.
func (s Service) inDirectory(ctx context.Context, bot *bots.Bot, name string) (found []candidate, err error) {
	profiles, err := s.Store.Read(ctx).FindProfiles(bot.Name, name, maxChoices)
	for _, p := range profiles {
		found = append(found, candidate{id: string(p.Person), name: p.Name, detail: strings.Join(p.Departments, ", ")})
	}
	return found, err
}

// nameOnPlatform returns the name that the platform has for an id, or "". Some platforms give only the names of a group's members.
func nameOnPlatform(ctx context.Context, bot *bots.Bot, scope tools.Scope, id chat.UserID) string {
	name := bot.WithName(ctx, chat.Person{ID: id}).Name
	finder, canFind := bot.Adapter.(chat.MemberFinder)
	if name != "" || scope.Direct || !canFind {
		return people.CleanName(name)
	}
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	members, err := finder.FindMembers(ctx, chat.ChatID(scope.Chat), id)
	if err != nil || len(members) == 0 {
		return ""
	}
	return people.CleanName(members[0].Name)
}

// findGroup looks for a group among those in which the asker has written, and else takes the name for an id.
func (s Service) findGroup(ctx context.Context, bot *bots.Bot, scope tools.Scope, name string) (message.Recipient, error) {
	asker := chat.UserID(scope.User)
	if name == "here" && !scope.Direct {
		name = scope.Chat
	}
	groups, err := s.groupsOf(ctx, bot, asker)
	if err != nil {
		return message.Recipient{}, err
	}
	groups = slices.DeleteFunc(groups, func(g candidate) bool {
		return g.id != name && !strings.Contains(strings.ToLower(g.name), strings.ToLower(name))
	})
	if len(groups) == 0 {
		groups = []candidate{{id: name}}
	}
	group, err := choose(groups, name)
	if err != nil {
		return message.Recipient{}, fmt.Errorf("%w: %w", message.ErrWhichGroup, err)
	}
	id := chat.ChatID(group.id)
	if err := s.checkMayPost(ctx, bot, scope, id); err != nil {
		return message.Recipient{}, err
	}
	group.name = cmp.Or(group.name, bot.People.LookUpChatName(ctx, time.Now().Add(namesTimeout), id)())
	return message.Recipient{Address: chat.Address{Chat: id}, Label: group.label()}, nil
}

// groupsOf lists the groups in which the bot has last seen a person write.
func (s Service) groupsOf(ctx context.Context, bot *bots.Bot, person chat.UserID) (groups []candidate, err error) {
	items, err := s.Store.Read(ctx).LastMessagesOf(bot.Name, person)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(namesTimeout)
	var names []func() string
	for _, item := range slices.Backward(items) {
		m := item.Message
		listed := slices.ContainsFunc(groups, func(g candidate) bool { return g.id == string(m.Chat) })
		if !m.Direct && !listed && len(groups) < maxGroups {
			groups = append(groups, candidate{id: string(m.Chat), name: m.ChatName})
			names = append(names, bot.People.LookUpChatName(ctx, deadline, m.Chat))
		}
	}
	for i, awaitName := range names {
		groups[i].name = cmp.Or(awaitName(), groups[i].name)
	}
	return groups, nil
}

// checkMayPost returns an error unless the asker is in a group now, and has access to the bot there.
func (s Service) checkMayPost(ctx context.Context, bot *bots.Bot, scope tools.Scope, group chat.ChatID) error {
	if string(group) == scope.Chat && !scope.Unattended { // they have just written there
		return nil
	}
	asker := chat.UserID(scope.User)
	member, err := bot.HasAnyMember(ctx, group, asker)
	if err != nil {
		bot.Log.Info("cannot find out whether a person is in a group", zap.Error(err))
	}
	if !member {
		return fmt.Errorf("the platform does not confirm that the asker and this bot are both in a group %q; "+
			"a group is known by its name once the asker has mentioned the bot there", group)
	}
	allowed, err := access.Check(ctx, s.Store.Read(ctx), bot, asker, group)
	if err == nil && !allowed {
		return errors.New("the asker may not use this bot in that group")
	}
	return err
}

// choose returns the one candidate whose id or whole name is the given one. It never guesses: its error offers the others.
func choose(candidates []candidate, name string) (candidate, error) {
	if i := slices.IndexFunc(candidates, func(c candidate) bool { return c.id == name }); i >= 0 {
		return candidates[i], nil
	}
	exact := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !strings.EqualFold(c.name, name) })
	if len(exact) == 1 {
		return exact[0], nil
	}
	var labels []string
	for _, c := range candidates[:min(len(candidates), maxChoices)] {
		labels = append(labels, c.label())
	}
	return candidate{}, fmt.Errorf("%q may mean: %s. Call again with the id, and ask the person first if several could be meant",
		name, strings.Join(labels, "; "))
}
