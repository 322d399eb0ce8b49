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
	// visibleFacts selects the facts that are visible to a caller. Its arguments come from callerArgs.
	visibleFacts = `bot = $1 AND holder IN ('', $2, $3) AND
		(scope = 'everyone' OR scope = 'chat' AND holder = $2 OR scope = 'person' AND holder = $3 AND $4)`
)

// callerArgs returns the arguments of a statement that depends on the caller: $1 to $4 describe the caller, and rest follows.
func callerArgs(caller assistant.Caller, rest ...any) []any {
	return append([]any{caller.Bot, caller.Chat, caller.Person, caller.InOwnDirectChat()}, rest...)
}

func scanFact(f *assistant.Fact) []any {
	return []any{&f.ID, &f.Scope, &f.Text, &f.Person, &f.Author, (*millis)(&f.At)}
}

// Facts lists the facts that are visible to the caller, oldest first.
func (q Queries) Facts(caller assistant.Caller) ([]assistant.Fact, error) {
	return queryAll(q, scanFact, `SELECT `+factColumns+` FROM memories WHERE `+visibleFacts+` ORDER BY id`, callerArgs(caller)...)
}

// Forget deletes a fact that is visible to the caller, or returns [assistant.ErrNotFound].
// Only an admin may delete a fact shared with everyone: others get [assistant.ErrForbidden].
func (tx *Tx) Forget(caller assistant.Caller, id int64) error {
	deleted, err := tx.execChanged(`DELETE FROM memories WHERE `+visibleFacts+` AND id = $5 AND (scope <> 'everyone' OR $6)`,
		callerArgs(caller, id, caller.Admin)...)
	if err != nil || deleted {
		return err
	}
	exists, err := queryOne(tx.Queries, scanValue[bool], `SELECT count(*) > 0 FROM memories WHERE `+visibleFacts+` AND id = $5`,
		callerArgs(caller, id)...)
	if err != nil {
		return err
	}
	if exists {
		return assistant.ErrForbidden
	}
	return assistant.ErrNotFound
}

// ForgetOwn deletes the visible facts that the caller wrote, except those shared with everyone, and counts them.
func (tx *Tx) ForgetOwn(caller assistant.Caller) (int, error) {
	ids, err := queryAll(tx.Queries, scanValue[int64],
		`DELETE FROM memories WHERE `+visibleFacts+` AND person = $3 AND scope <> 'everyone' RETURNING id`, callerArgs(caller)...)
	return len(ids), err
}

// holderFor returns the id of the person or chat that a new fact in this scope belongs to.
// It returns [assistant.ErrForbidden] if the caller may not write in the scope.
func holderFor(caller assistant.Caller, scope assistant.Scope) (string, error) {
	switch {
	case scope == assistant.ScopePerson && caller.InOwnDirectChat():
		return caller.Person, nil
	case scope == assistant.ScopeChat:
		return caller.Chat, nil
	case scope == assistant.ScopeEveryone && caller.Admin:
		return "", nil
	}
	return "", assistant.ErrForbidden
}

func (tx *Tx) remember(caller assistant.Caller, key string, f assistant.Fact, limit int) (int64, error) {
	holder, err := holderFor(caller, f.Scope)
	if err != nil {
		return 0, err
	}
	if err := tx.serialize(fmt.Sprintf("memories %s %s", caller.Bot, holder)); err != nil {
		return 0, err
	}
	const inScope = `bot = $1 AND holder = $2 AND scope = $3`
	key = sanitizeText(key)
	text := sanitizeText(f.Text)
	id, err := queryOne(tx.Queries, scanValue[int64], `SELECT id FROM memories WHERE `+inScope+` AND (call_key = $4 OR text = $5)`,
		caller.Bot, holder, f.Scope, key, text)
	if !errors.Is(err, ErrNotFound) {
		return id, err
	}
	count, err := queryOne(tx.Queries, scanValue[int], `SELECT count(*) FROM memories WHERE `+inScope, caller.Bot, holder, f.Scope)
	if err != nil {
		return 0, err
	}
	if count >= limit {
		return 0, assistant.ErrFull
	}
	return queryOne(tx.Queries, scanValue[int64], `
		INSERT INTO memories (bot, scope, holder, person, name, conversation, call_key, text, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		caller.Bot, f.Scope, holder, caller.Person, sanitizeText(cmp.Or(caller.Name, caller.Person)),
		caller.Conversation, key, text, millis(tx.now))
}

// Memories reads and writes facts for code that is not in a transaction.
type Memories struct{ store *Store }

// Memories returns the storage of all bots' facts.
func (s *Store) Memories() Memories { return Memories{s} }

// Facts is [Queries.Facts].
func (m Memories) Facts(ctx context.Context, caller assistant.Caller) ([]assistant.Fact, error) {
	return m.store.Read(ctx).Facts(caller)
}

// Remember stores f's text in f's scope and returns its id. If the scope already has that key or text, it returns the
// existing id. It fails with [assistant.ErrForbidden], or with [assistant.ErrFull] once the scope has limit facts.
func (m Memories) Remember(ctx context.Context, caller assistant.Caller, key string, f assistant.Fact, limit int) (id int64, err error) {
	err = m.store.WriteForTool(ctx, caller.Conversation, caller.Epoch, func(tx *Tx) (err error) {
		id, err = tx.remember(caller, key, f, limit)
		return err
	})
	return id, err
}

// Forget is [Tx.Forget].
func (m Memories) Forget(ctx context.Context, caller assistant.Caller, id int64) error {
	return m.store.WriteForTool(ctx, caller.Conversation, caller.Epoch, func(tx *Tx) error { return tx.Forget(caller, id) })
}
