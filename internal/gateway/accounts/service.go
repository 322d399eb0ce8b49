// Package accounts stores connection operations, shows them as cards, and keeps the tokens that they yield.
//
// Everything slow happens in the turn that asked for the connection, through [Service.Advance]. A press
// or an OAuth callback only changes the stored operation and wakes that turn, on whichever replica.
package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
)

// commitTimeout bounds a commit that stores tokens. Such a commit goes ahead even if its caller has been cancelled.
const commitTimeout = 5 * time.Second

// Options configure a [Service].
type Options struct {
	Store *store.Store
	// DataDir holds the key that tokens are encrypted with.
	DataDir string
	// Secrets is given every token and link, so that none reaches a log, reply or transcript.
	Secrets    *redact.Redactor
	Log        *zap.Logger
	Registerer prometheus.Registerer
}

// Service runs the operations of all bots. It is safe for concurrent use, and only [Service.RefreshIdle] starts a goroutine.
type Service struct {
	store   *store.Store
	secrets *redact.Redactor
	log     *zap.Logger
	bots    bots.Directory
	sealer  *sealer
	metrics metrics
}

// NewService returns a Service.
func NewService(o Options) *Service {
	return &Service{store: o.Store, secrets: o.Secrets, log: o.Log, sealer: &sealer{dir: o.DataDir}, metrics: newMetrics(o.Registerer)}
}

// SetBots tells the service where to find the bots. Call it before any turn runs.
func (s *Service) SetBots(directory bots.Directory) { s.bots = directory }

// Find returns the id of the operation that a tool call has opened, or "" if it has opened none.
func (s *Service) Find(ctx context.Context, conversation int64, callKey string) (string, error) {
	o, err := s.store.Read(ctx).OperationIn(conversation)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return "", nil
	case err != nil:
		return "", err
	case o.CallKey != callKey:
		return "", nil
	}
	return o.ID, nil
}

// Open stores a new operation and returns its id. The first [Service.Advance] posts its cards.
func (s *Service) Open(ctx context.Context, r connections.Request) (string, error) {
	id := strings.ToLower(rand.Text()[:16])
	err := s.store.WriteForTool(ctx, r.Conversation, r.Epoch, func(tx *store.Tx) error {
		c, err := tx.LockConversation(r.Conversation)
		if err != nil {
			return err
		}
		taken, err := tx.Items(c.ID, store.Taken)
		if err != nil {
			return err
		}
		bot := s.bots(c.Key.Bot)
		if bot == nil || len(taken) == 0 || c.Stopping {
			return errors.New("the turn has ended")
		}
		if err := ensureNoneOpen(tx, bot, c.ID); err != nil {
			return err
		}
		message := taken[len(taken)-1].Message
		if message.Sender.IsBot || bot.IsGuest(message.Sender.ID) {
			return errors.New("the request came from another bot or through the API, which cannot answer a card")
		}
		o := store.Operation{
			Operation:    connections.NewOperation(id, r.Targets, tx.Now().Add(r.Timeout)),
			Conversation: c.ID,
			CallKey:      r.CallKey,
			Bot:          bot.Name,
			Person:       chat.UserID(r.Person.ID),
			Created:      tx.Now(),
			Language:     bot.Language(c.Language),
			Cards:        []store.OperationCard{{To: message.ReplyAddress()}},
		}
		if !message.Direct { // links are shown only in a direct chat
			o.Cards = append(o.Cards, store.OperationCard{To: chat.Address{User: o.Person, Direct: true}})
		}
		if err := nameTask(tx, c, o.Cards); err != nil {
			return err
		}
		if err := tx.SaveOperation(o); err != nil {
			return err
		}
		return audit(tx, o, "connection.requested", joinNames(o.Targets), "")
	})
	return id, err
}

// ensureNoneOpen fails if a conversation has an open operation. One that is past its deadline is settled instead.
func ensureNoneOpen(tx *store.Tx, bot *bots.Bot, conversation int64) error {
	o, err := openOperationIn(tx, bot, conversation)
	if err != nil || o == nil {
		return err
	}
	if tx.Now().Before(o.Deadline) {
		return fmt.Errorf("operation %s, for %s, is still open in this conversation", o.ID, joinNames(o.Targets))
	}
	o.Settle(connections.TimedOut)
	return saveAndShow(tx, bot, o)
}

// Redeem gives an OAuth callback to the operation that its state parameter was made for, and wakes the turn.
// A state that is unknown, already used or expired gives [connections.ErrNoSuchLink].
func (s *Service) Redeem(ctx context.Context, state string, callback connections.Callback) error {
	err := s.redeem(ctx, state, callback)
	if errors.Is(err, store.ErrNotFound) {
		return connections.ErrNoSuchLink
	}
	return err
}

func (s *Service) redeem(ctx context.Context, nonce string, callback connections.Callback) error {
	// Anyone can send a callback, so the nonce is first tried on a copy, which costs no write.
	id := operationOfNonce(nonce)
	unlocked, err := s.store.Read(ctx).Operation(id)
	if err != nil {
		return err
	}
	if err := unlocked.Redeem(nonce, callback, s.store.Now()); err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		o, err := lockOperation(tx, id)
		if err != nil {
			return err
		}
		if err := o.Redeem(nonce, callback, tx.Now()); err != nil {
			return err
		}
		if err := tx.SaveOperation(o); err != nil {
			return err
		}
		return tx.Wake(o.Conversation)
	})
}

// newNonce returns the OAuth state for one link. It begins with the operation's id, so that a callback can find the operation.
func newNonce(operation string) string { return operation + "." + rand.Text() }

func operationOfNonce(nonce string) string {
	operation, _, _ := strings.Cut(nonce, ".")
	return operation
}

// commitContext returns the context for a commit that stores tokens. It does not end with ctx.
func commitContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
}
