package accounts

import (
	"errors"
	"strings"

	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// openOperationIn returns a conversation's open operation, or nil. It sets a damaged one aside.
func openOperationIn(tx *store.Tx, bot *bots.Bot, conversation int64) (*store.Operation, error) {
	o, err := tx.OperationIn(conversation)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if o.Damaged {
		return nil, setAside(tx, bot, o)
	}
	if err != nil || !o.Open() {
		return nil, err
	}
	return &o, nil
}

// lockOperation returns an operation that nobody else can change for the rest of the transaction.
// The lock is its conversation's, so the operation is read again once that is held.
func lockOperation(tx *store.Tx, id string) (store.Operation, error) {
	o, err := tx.Operation(id)
	if err != nil {
		return store.Operation{}, err
	}
	if _, err := tx.LockConversation(o.Conversation); err != nil {
		return store.Operation{}, err
	}
	return tx.Operation(id)
}

// saveAndShow stores an operation that was open when it was read, and brings its cards up to date.
func saveAndShow(tx *store.Tx, bot *bots.Bot, o *store.Operation) error {
	if !o.Open() {
		if err := audit(tx, *o, "connection.settled", joinNames(o.Targets), string(o.Settled)); err != nil {
			return err
		}
	}
	if err := postChangedCards(tx, bot, o); err != nil {
		return err
	}
	return tx.SaveOperation(*o)
}

func audit(tx *store.Tx, o store.Operation, action, subject, detail string) error {
	return tx.Audit(store.AuditRecord{Bot: o.Bot, Conversation: o.Conversation, Person: o.Person, Action: action, Subject: subject, Detail: detail})
}

func joinNames(targets []connections.TargetStatus) string {
	var names []string
	for _, t := range targets {
		names = append(names, t.Name)
	}
	return strings.Join(names, ", ")
}

func personOf(o store.Operation) connections.Person {
	return connections.Person{Bot: string(o.Bot), ID: string(o.Person)}
}
