package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

const (
	// stopTimeout outlasts the takeover of a turn whose holder has died.
	stopTimeout = 3 * store.LeaseTerm
	erasePoll   = 50 * time.Millisecond
)

// ErrNobodyToErase means that Erase was given no person, or a bot that is not configured.
var ErrNobodyToErase = errors.New("erasure needs a configured bot and a person's id")

// Erasure counts what Erase removed.
type Erasure struct {
	// Conversations were the person's own, and went whole, with their private workspaces.
	Conversations int `json:"conversations"`
	// Turns and Summaries went from conversations that others share, and Quotes from those others' requests.
	Turns     int `json:"turns"`
	Summaries int `json:"summaries"`
	Quotes    int `json:"quotes"`
	// Messages are now no more than an id each, by which a redelivery is known.
	Messages int `json:"messages"`
	// Replies had not been delivered.
	Replies int `json:"replies"`
	// Files went from workspaces that others share.
	Files int `json:"files"`
	// Memories are those that the person had kept, in any scope.
	Memories  int `json:"memories"`
	Schedules int `json:"schedules"`
	// Overwritten means that the database's files no longer hold any of it. It is never set on PostgreSQL.
	Overwritten bool `json:"overwritten"`
}

// Erase removes what a bot knows of a person, once it has stopped their turns. The audit
// log keeps its rows without their arguments, and gains one for the erasure.
// If it fails, calling it again finishes the work.
func (g *Gateway) Erase(ctx context.Context, bot chat.BotID, person chat.UserID) (Erasure, error) {
	e := &eraser{store: g.options.Store, bot: g.Bot(bot), person: person, names: []string{string(person)}, own: map[int64]bool{}}
	if e.bot == nil || person == "" {
		return Erasure{}, ErrNobodyToErase
	}
	for _, step := range []func(context.Context) error{e.unschedule, e.locate, e.unschedule, e.silence, e.eraseConversations, e.eraseKept, e.eraseRows} {
		if err := step(ctx); err != nil {
			return e.report, fmt.Errorf("the erasure is incomplete and should be repeated: %w", err)
		}
	}
	e.bot.Log.Info("erased a person's data")
	return e.report, nil
}

// An eraser is one erasure at work.
type eraser struct {
	store  *store.Store
	bot    *bots.Bot
	person chat.UserID

	last          []store.InboxItem // their last message in each chat and conversation
	names         []string          // that a quote of them may begin with
	chats         []chat.ChatID
	homes         []chat.ChatID        // their direct chats, where whatever the operator asked was about them
	conversations []store.Conversation // all in those chats, since any may have quoted them
	own           map[int64]bool
	report        Erasure
}

// unschedule comes first, so that no run begins a turn in the person's name meanwhile, and again once their direct chats are known.
func (e *eraser) unschedule(ctx context.Context) error {
	count, err := e.store.EraseJobs(ctx, e.bot.Name, e.person, e.homes...)
	e.report.Schedules += count
	return err
}

// eraseKept comes after the person's turns have ended, since those may have added to it.
func (e *eraser) eraseKept(ctx context.Context) (err error) {
	e.report.Memories, err = e.store.EraseFacts(ctx, e.bot.Name, e.person, e.homes...)
	return errors.Join(err, e.unschedule(ctx))
}

func (e *eraser) locate(ctx context.Context) (err error) {
	q := e.store.Read(ctx)
	if e.last, err = q.LastMessagesOf(e.bot.Name, e.person); err != nil || len(e.last) == 0 {
		return err
	}
	for _, item := range e.last {
		m := item.Message
		if e.knownAs(m.Sender.Name); slices.Contains(e.chats, m.Chat) {
			continue
		}
		found, err := q.ConversationsIn(e.bot.Name, m.Chat)
		if err != nil {
			return err
		}
		e.chats, e.conversations = append(e.chats, m.Chat), append(e.conversations, found...)
		home := m.Direct && !e.bot.IsGuest(e.person)
		if home && e.person != chat.Operator {
			e.homes = append(e.homes, m.Chat)
		}
		for _, c := range found {
			e.own[c.ID] = home || c.Key.User == e.person
		}
	}
	if expander, ok := e.bot.Adapter.(chat.Expander); ok { // some platforms' events carry no names
		m, _ := expander.Expand(ctx, e.last[len(e.last)-1].Message) // it gives what it could find
		e.knownAs(m.Sender.Name)
	}
	return nil
}

func (e *eraser) knownAs(name string) {
	if name != "" && !slices.Contains(e.names, name) {
		e.names = append(e.names, name)
	}
}

// silence ends the person's turns, and gives their previews and cards a moment to be cleared away.
func (e *eraser) silence(ctx context.Context) error {
	var stopped bool
	err := poll(ctx, stopTimeout, func() (quiet bool, err error) {
		quiet = true
		for _, item := range e.last {
			err = errors.Join(err, e.store.Write(ctx, func(tx *store.Tx) error {
				open, err := tx.CancelWorkOf(item.Conversation, e.person)
				quiet, stopped = quiet && !open, stopped || open
				return err
			}))
		}
		return quiet, err
	})
	if err != nil {
		return fmt.Errorf("stop the person's turns: %w", err)
	}
	if now := e.store.Now(); stopped {
		_ = poll(ctx, minFlush, func() (bool, error) { // what is still unsent after that is deleted
			unsent, err := e.store.Read(ctx).CountUnsent(e.bot.Name, now)
			return unsent == 0, err
		})
	}
	return nil
}

func poll(ctx context.Context, timeout time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(erasePoll):
		}
	}
}

func (e *eraser) eraseRows(ctx context.Context) (err error) {
	for _, in := range e.chats {
		if err := e.store.EraseQuotes(ctx, e.bot.Name, e.person, in); err != nil {
			return err
		}
	}
	for _, in := range e.homes {
		if err := e.store.EraseOperatorPosts(ctx, e.bot.Name, in); err != nil {
			return err
		}
	}
	if e.report.Messages, err = e.store.ErasePerson(ctx, e.bot.Name, e.person); err != nil {
		return err
	}
	err = e.store.Write(ctx, func(tx *store.Tx) error {
		r := e.report
		return tx.Audit(store.Audit{Bot: e.bot.Name, Person: chat.Operator, Action: "person.erased", Subject: string(e.person), Detail: fmt.Sprintf(
			"%d conversations, %d turns elsewhere, %d messages", r.Conversations, r.Turns, r.Messages)})
	})
	if err == nil {
		e.report.Overwritten, err = e.store.Overwrite(ctx)
	}
	return err
}
