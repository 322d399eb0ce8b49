// Package accounts keeps connection operations in the store, shows them as cards, and holds the tokens that they yield.
//
// Everything slow happens in the turn that asked, through [Service.Work]. A click or a
// callback only changes the stored operation and wakes that turn, on whichever replica.
package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
)

// Options configure a [Service].
type Options struct {
	Store   *store.Store
	DataDir string // which holds the key
	// Secrets is taught every token and link.
	Secrets    *redact.Redactor
	Log        *zap.Logger
	Registerer prometheus.Registerer
}

// Service runs the operations of all bots. It is safe for concurrent use, and starts no goroutine.
type Service struct {
	Options
	bots    bots.Directory
	vault   *vault
	metrics metrics
}

// NewService returns a Desk.
func NewService(o Options) *Service {
	return &Service{Options: o, vault: &vault{dir: o.DataDir}, metrics: newMetrics(o.Registerer)}
}

// Attach gives the desk its bots, before any turn runs.
func (d *Service) Attach(directory bots.Directory) { d.bots = directory }

// Find returns the id of the operation that a call has opened, or "" if it has not.
func (d *Service) Find(ctx context.Context, conversation int64, key string) (string, error) {
	o, err := d.Store.Read(ctx).OperationIn(conversation)
	if errors.Is(err, store.ErrNotFound) || err == nil && o.CallKey != key {
		return "", nil
	}
	return o.ID, err
}

// Open stores a new operation and returns its id. It shows nothing yet.
func (d *Service) Open(ctx context.Context, r connections.Request) (id string, err error) {
	id = strings.ToLower(rand.Text()[:16])
	return id, d.Store.WriteFor(ctx, r.Conversation, r.Epoch, func(tx *store.Tx) error {
		c, err := tx.LockConversation(r.Conversation)
		if err != nil {
			return err
		}
		taken, err := tx.Items(c.ID, store.Taken)
		if err != nil {
			return err
		}
		bot := d.bots(c.Key.Bot)
		if bot == nil || len(taken) == 0 || c.Stopping {
			return errors.New("the turn has ended")
		}
		if err := makeWay(tx, bot, c.ID); err != nil {
			return err
		}
		request := taken[len(taken)-1].Message
		if request.Sender.IsBot || bot.IsGuest(request.Sender.ID) {
			return errors.New("the request came from another bot or through the API, which cannot answer a card")
		}
		o := store.Operation{
			Operation:    connections.Operation{ID: id, Deadline: tx.Now().Add(r.Timeout)},
			Conversation: c.ID, CallKey: r.Key, Bot: bot.Name, Person: chat.UserID(r.Person.ID),
			Created: tx.Now(), Language: bot.Language(c.Language), Cards: []store.OperationCard{{To: request.ReplyAddress()}},
		}
		if !request.Direct {
			o.Cards = append(o.Cards, store.OperationCard{To: chat.Address{User: o.Person, Direct: true}})
		}
		for _, t := range r.Targets {
			o.Targets = append(o.Targets, connections.Target{Name: t.Name, Kind: t.Kind, State: connections.Pending})
		}
		if err := tx.SaveOperation(o); err != nil {
			return err
		}
		return audit(tx, o, "connection.requested", names(o.Targets), "")
	})
}

// makeWay refuses a second operation while the first is open.
func makeWay(tx *store.Tx, bot *bots.Bot, conversation int64) error {
	first, err := tx.OperationIn(conversation)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil || !first.Open():
		return err
	case tx.Now().Before(first.Deadline):
		return fmt.Errorf("operation %s, for %s, is still open in this conversation", first.ID, names(first.Targets))
	}
	first.Settle(connections.TimedOut)
	return save(tx, bot, &first)
}

// Close settles the open operation of a conversation whose turn is ending.
func Close(tx *store.Tx, bot *bots.Bot, conversation int64) error {
	o, err := tx.OperationIn(conversation)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil || !o.Open() {
		return err
	}
	o.Settle(connections.Stopped)
	return save(tx, bot, &o)
}

// Redeem hands a callback to the operation that its state was made for, and wakes the turn.
// A state that is unknown, spent or out of time gives [connections.ErrNoSuchLink].
func (d *Service) Redeem(ctx context.Context, state string, callback connections.Callback) error {
	id, _, _ := strings.Cut(state, ".")
	o, err := d.Store.Read(ctx).Operation(id)
	if err == nil { // anyone can call, so only a state that fits gets to write
		err = o.Redeem(state, callback, d.Store.Now())
	}
	if err == nil {
		err = d.Store.Write(ctx, func(tx *store.Tx) error {
			o, err := lock(tx, id)
			if err != nil {
				return err
			}
			if err := o.Redeem(state, callback, tx.Now()); err != nil {
				return err
			}
			if err := tx.SaveOperation(o); err != nil {
				return err
			}
			return tx.Wake(o.Conversation)
		})
	}
	if errors.Is(err, store.ErrNotFound) {
		return connections.ErrNoSuchLink
	}
	return err
}

// lock returns an operation that nobody else can change for the rest of the transaction.
func lock(tx *store.Tx, id string) (store.Operation, error) {
	o, err := tx.Operation(id)
	if err == nil {
		_, err = tx.LockConversation(o.Conversation)
	}
	if err != nil {
		return o, err
	}
	return tx.Operation(id)
}

// save stores an operation that was open when it was read, and brings its cards up to date.
func save(tx *store.Tx, bot *bots.Bot, o *store.Operation) error {
	if !o.Open() {
		if err := audit(tx, *o, "connection.settled", names(o.Targets), string(o.Settled)); err != nil {
			return err
		}
	}
	if err := show(tx, bot, o); err != nil {
		return err
	}
	return tx.SaveOperation(*o)
}

func audit(tx *store.Tx, o store.Operation, action, subject, detail string) error {
	return tx.Audit(store.Audit{Bot: o.Bot, Conversation: o.Conversation, Person: o.Person, Action: action, Subject: subject, Detail: detail})
}

func names(targets []connections.Target) string {
	var all []string
	for _, t := range targets {
		all = append(all, t.Name)
	}
	return strings.Join(all, ", ")
}

func personOf(o store.Operation) connections.Person {
	return connections.Person{Bot: string(o.Bot), ID: string(o.Person)}
}
