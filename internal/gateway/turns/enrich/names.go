package enrich

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// names holds what the directory knew in time about the people and the chat of one request.
type names struct {
	profiles map[chat.UserID]store.Profile
	chat     string
}

// lookUpNames asks the directory, all at once, about a request's chat and everyone whom the model is told of.
func (e Enricher) lookUpNames(ctx context.Context, m chat.Message, overheard []chat.Message) names {
	awaitChatName := func() string { return m.ChatName }
	if !m.Direct && m.ChatName == "" {
		awaitChatName = e.Bot.People.LookUpChatName(ctx, e.NamesDeadline, m.Chat)
	}
	others := slices.Clone(firstMentions(m))
	if m.Quoted != nil {
		others = append(others, firstMentions(*m.Quoted)...)
	}
	for _, other := range overheard {
		others = append(others, other.Sender)
	}
	unnamed := slices.DeleteFunc(others, isNamed)
	profiles := e.Bot.People.Await(ctx, e.NamesDeadline, append([]chat.Person{m.Sender}, unnamed...)...)
	return names{profiles: profiles, chat: awaitChatName()}
}

// lookUpNamesIn asks the directory about the people of a fetched message. It waits for as long as the request's earlier look-ups have left.
func (b *requestBuilder) lookUpNamesIn(ctx context.Context, m chat.Message) names {
	unnamed := slices.DeleteFunc(append([]chat.Person{m.Sender}, firstMentions(m)...), isNamed)
	deadline := time.Now().Add(b.namesWait)
	profiles := b.Bot.People.Await(ctx, deadline, unnamed...)
	b.namesWait = time.Until(deadline)
	return names{profiles: profiles}
}

func isNamed(person chat.Person) bool { return person.Name != "" }

func firstMentions(m chat.Message) []chat.Person {
	return m.Mentions[:min(len(m.Mentions), bots.MaxMentions)]
}

// fill returns a copy of m that names everyone. An id stands in for
// a name that is not known, so that an [chat.Expander] looks up none.
func (n names) fill(m chat.Message) chat.Message {
	m.Sender = n.named(m.Sender)
	m.ChatName = cmp.Or(n.chat, string(m.Chat))
	m.Mentions = slices.Clone(m.Mentions)
	for i, person := range m.Mentions {
		m.Mentions[i] = n.named(person)
	}
	if m.Quoted != nil {
		m.Quoted = new(n.fill(*m.Quoted))
	}
	return m
}

func (n names) named(person chat.Person) chat.Person {
	person.Name = cmp.Or(person.Name, n.profiles[person.ID].Name, string(person.ID))
	return person
}
