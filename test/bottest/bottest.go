// Package bottest gives the tests of the packages under internal/gateway one bot on fake time.
// Its store, outbox and directory are real. Nothing runs its turns, so a test sees only what the package itself does.
package bottest

import (
	"cmp"
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
	"gatewayd/test/storetest"
)

// Fixture is the bot "main", which is open to everyone, with its store and its platform. A test may change the bot's settings.
type Fixture struct {
	*bots.Bot
	Store    *store.Store
	Platform *Platform

	t        *testing.T
	messages int
}

// Run runs a parallel test in a bubble of [synctest]. The outbox reads the store in each second
// of fake time, so a test that lets days pass should open a store of its own.
func Run(t *testing.T, test func(t *testing.T, f *Fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t)) })
}

func newFixture(t *testing.T) *Fixture {
	f := &Fixture{Store: storetest.Open(t), Platform: &Platform{}, t: t}
	registry := prometheus.NewRegistry()
	workspaces := t.TempDir()
	f.Bot = &bots.Bot{
		Name:       "main",
		Config:     bots.Config{Agent: "default", AllowUsers: []string{"*"}, RequireMention: true, Language: "auto", MaxAttachmentMB: 1},
		Adapter:    f.Platform,
		Agents:     map[string]*agent.Agent{"default": NewAgent("default", agent.Config{ApprovalTimeout: 10 * time.Minute})},
		Workspaces: workspaces,
		Disk:       workspace.NewDisk(workspace.DiskConfig{}, workspaces, registry),
		People:     people.NewDirectory("main", f.Platform, f.Store, zap.NewNop()),
		Secrets:    redact.New(),
		Log:        zap.NewNop(),
	}
	f.Outbox = outbox.Start(t.Context(), outbox.Options{
		Bot: f.Name, Sender: f.Platform, Store: f.Store, Redact: f.Secrets.String, Log: f.Log, Metrics: outbox.NewMetrics(registry),
	})
	f.Waits = waits.NewSet(f.Outbox)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		f.People.Stop()
		f.Outbox.Stop(ctx)
	})
	return f
}

// NewAgent returns an agent that has settings but cannot run.
func NewAgent(name string, config agent.Config) *agent.Agent {
	return agent.New(agent.Options{Name: name, Config: config, Metrics: agent.NewMetrics(prometheus.NewRegistry())})
}

// Find is a [bots.Directory] of this one bot.
func (f *Fixture) Find(name chat.BotID) *bots.Bot {
	if name != f.Name {
		return nil
	}
	return f.Bot
}

// Must fails the test if there is an error.
func (f *Fixture) Must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// Read returns the store's queries.
func (f *Fixture) Read() store.Queries { return f.Store.Read(f.t.Context()) }

// Write commits a transaction.
func (f *Fixture) Write(fn func(*store.Tx) error) {
	f.t.Helper()
	storetest.Write(f.t, f.Store, fn)
}

// Sent waits for the outbox, and returns what the bot has sent since the last call.
func (f *Fixture) Sent() []chat.Reply {
	synctest.Wait()
	return f.Platform.takeSent()
}

// Message fills in what m leaves out. By default it is a new message from alice in her direct chat.
func (f *Fixture) Message(m chat.Message) chat.Message {
	f.messages++
	m.ID = cmp.Or(m.ID, chat.MessageID(fmt.Sprint("m", f.messages)))
	m.Sender.ID = cmp.Or(m.Sender.ID, "alice")
	if m.Chat == "" {
		m.Chat = chat.ChatID(m.Sender.ID)
		m.Direct = true
	}
	if m.Created.IsZero() {
		m.Created = time.Now()
	}
	return m
}

// Accept stores a message, filled in by [Fixture.Message], as a waiting inbox item.
func (f *Fixture) Accept(m chat.Message) store.InboxItem {
	f.t.Helper()
	m = f.Message(m)
	return storetest.Commit(f.t, f.Store, func(tx *store.Tx) (store.InboxItem, error) {
		c, err := tx.OpenConversation(f.ConversationOf(m), "")
		if err != nil {
			return store.InboxItem{}, err
		}
		if err := tx.Accept(store.InboxItem{Bot: f.Name, Conversation: c.ID, State: store.Waiting, Message: m}); err != nil {
			return store.InboxItem{}, err
		}
		return tx.Item(f.Name, m.ID)
	})
}

// BeginTurn accepts a message and opens a turn that has taken it. It returns the conversation.
func (f *Fixture) BeginTurn(m chat.Message) store.Conversation {
	f.t.Helper()
	item := f.Accept(m)
	return storetest.Commit(f.t, f.Store, func(tx *store.Tx) (store.Conversation, error) {
		if err := tx.BeginTurn(item.Conversation); err != nil {
			return store.Conversation{}, err
		}
		stored, err := tx.Append(item.Conversation, transcript.Entry{User: new(f.UserEntry(item))})
		if err != nil {
			return store.Conversation{}, err
		}
		if _, err := tx.Take(item.ID, stored[0].Turn); err != nil {
			return store.Conversation{}, err
		}
		return tx.Conversation(item.Conversation)
	})
}
