package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/assistant"
)

const (
	factColumns = `id, scope, text, person, name, created_at`
	// factsKnown selects the facts that are known where an asker is. Its parameters are those of place.
	factsKnown = `bot = $1 AND holder IN ('', $2, $3) AND
		(scope = 'everyone' OR scope = 'chat' AND holder = $2 OR scope = 'person' AND holder = $3 AND $4)`
)

// place gives the parameters $1 to $4 of a statement that depends on who asks, and then the rest.
func place(a assistant.Caller, rest ...any) []any {
	return append([]any{a.Bot, a.Chat, a.Person, a.InOwnDirectChat()}, rest...)
}

func scanFact(f *assistant.Fact) []any {
	return []any{&f.ID, &f.Scope, &f.Text, &f.Person, &f.Author, (*millis)(&f.At)}
}

// Facts lists what is known where the asker is, oldest first.
func (q Queries) Facts(a assistant.Caller) ([]assistant.Fact, error) {
	return all(q, scanFact, `SELECT `+factColumns+` FROM memories WHERE `+factsKnown+` ORDER BY id`, place(a)...)
}

// Forget deletes a fact that is known where the asker is. Its errors are assistant.ErrNotFound and assistant.ErrForbidden.
func (tx *Tx) Forget(a assistant.Caller, id int64) error {
	gone, err := tx.changes(`DELETE FROM memories WHERE `+factsKnown+` AND id = $5 AND (scope <> 'everyone' OR $6)`, place(a, id, a.Admin)...)
	if gone || err != nil {
		return err
	}
	left, err := one(tx.Queries, scanValue[int], `SELECT count(*) FROM memories WHERE `+factsKnown+` AND id = $5`, place(a, id)...)
	if left > 0 {
		return assistant.ErrForbidden
	}
	return cmp.Or(err, assistant.ErrNotFound)
}

// ForgetOwn deletes the facts that the asker wrote and that are known where they are, but not everyone's. It returns how many.
func (tx *Tx) ForgetOwn(a assistant.Caller) (int, error) {
	ids, err := all(tx.Queries, scanValue[int64],
		`DELETE FROM memories WHERE `+factsKnown+` AND person = $3 AND scope <> 'everyone' RETURNING id`, place(a)...)
	return len(ids), err
}

// holderFor returns whose a fact in this scope would be, if the asker may write one.
func holderFor(a assistant.Caller, scope assistant.Scope) (string, error) {
	switch {
	case scope == assistant.Personal && a.InOwnDirectChat():
		return a.Person, nil
	case scope == assistant.InChat:
		return a.Chat, nil
	case scope == assistant.Shared && a.Admin:
		return "", nil
	}
	return "", assistant.ErrForbidden
}

func (tx *Tx) remember(a assistant.Caller, key string, f assistant.Fact, most int) (int64, error) {
	holder, err := holderFor(a, f.Scope)
	if err != nil {
		return 0, err
	}
	if err := tx.serialize(fmt.Sprintf("memories %s %s", a.Bot, holder)); err != nil {
		return 0, err
	}
	const inScope = `bot = $1 AND holder = $2 AND scope = $3`
	key, text := storable(key), storable(f.Text)
	id, err := one(tx.Queries, scanValue[int64], `SELECT id FROM memories WHERE `+inScope+` AND (call_key = $4 OR text = $5)`,
		a.Bot, holder, f.Scope, key, text)
	if !errors.Is(err, ErrNotFound) {
		return id, err
	}
	if count, err := one(tx.Queries, scanValue[int], `SELECT count(*) FROM memories WHERE `+inScope, a.Bot, holder, f.Scope); err != nil || count >= most {
		return 0, cmp.Or(err, assistant.ErrFull)
	}
	return one(tx.Queries, scanValue[int64], `
		INSERT INTO memories (bot, scope, holder, person, name, conversation, call_key, text, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		a.Bot, f.Scope, holder, a.Person, storable(cmp.Or(a.Name, a.Person)), a.Conversation, key, text, millis(tx.now))
}

// Memories is the facts, for a caller that is in no transaction.
type Memories struct{ store *Store }

// Memories returns all bots' facts.
func (s *Store) Memories() Memories { return Memories{s} }

// Facts is [Queries.Facts].
func (m Memories) Facts(ctx context.Context, a assistant.Caller) ([]assistant.Fact, error) {
	return m.store.Read(ctx).Facts(a)
}

// Remember keeps f's text in f's scope, unless that key or text is there already, and returns its id.
// Its errors are assistant.ErrForbidden and, once the scope has most facts, assistant.ErrFull.
func (m Memories) Remember(ctx context.Context, a assistant.Caller, key string, f assistant.Fact, most int) (id int64, err error) {
	err = m.store.WriteFor(ctx, a.Conversation, a.Epoch, func(tx *Tx) (err error) {
		id, err = tx.remember(a, key, f, most)
		return err
	})
	return id, err
}

// Forget is [Tx.Forget].
func (m Memories) Forget(ctx context.Context, a assistant.Caller, id int64) error {
	return m.store.WriteFor(ctx, a.Conversation, a.Epoch, func(tx *Tx) error { return tx.Forget(a, id) })
}
