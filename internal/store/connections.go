package store

import (
	"iter"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
)

// An Operation is a connection operation and the cards that show it. To change one, lock its conversation before reading it.
type Operation struct {
	connections.Operation
	Conversation int64       `json:"-"`
	CallKey      string      `json:"-"`
	Bot          chat.BotID  `json:"-"`
	Person       chat.UserID `json:"-"`
	// Damaged means that the stored operation cannot be read. It then counts as settled.
	Damaged bool `json:"-"`

	Created  time.Time       `json:"created"`
	Language chat.Language   `json:"language"`
	Cards    []OperationCard `json:"cards"`
}

// An OperationCard is one copy of an operation's card.
type OperationCard struct {
	To chat.Address `json:"to"`
	// Task is the Markdown that names the task that asks, if one does.
	Task string `json:"task,omitempty"`
	// Digest is a hash of the card as it was last posted. It is empty if the card was never posted.
	Digest string `json:"digest,omitempty"`
}

const operationColumns = `conversation, call_key, bot, person, body`

func scanOperation(o *Operation) []any {
	return []any{&o.Conversation, &o.CallKey, &o.Bot, &o.Person, jsonColumn{o}}
}

// SaveOperation stores o, replacing any earlier operation of its conversation.
func (tx *Tx) SaveOperation(o Operation) error {
	return tx.exec(`INSERT INTO connection_operations (id, `+operationColumns+`) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (conversation) DO UPDATE SET id = excluded.id, call_key = excluded.call_key,
			person = excluded.person, body = excluded.body`,
		o.ID, o.Conversation, o.CallKey, o.Bot, o.Person, jsonColumn{o})
}

// Operation returns the operation with this id, or ErrNotFound if it is damaged or a later one has replaced it.
func (q Queries) Operation(id string) (Operation, error) {
	o, err := queryOne(q, scanOperation, `SELECT `+operationColumns+` FROM connection_operations WHERE id = $1`, sanitizeText(id))
	if o.Damaged {
		return Operation{}, ErrNotFound
	}
	return o, err
}

// OperationIn returns a conversation's latest operation.
func (q Queries) OperationIn(conversation int64) (Operation, error) {
	return queryOne(q, scanOperation, `SELECT `+operationColumns+` FROM connection_operations WHERE conversation = $1`, conversation)
}

// A Connection is an account that a person has linked, or something that they have installed.
type Connection struct {
	connections.Connection
	// Sealed is the connection's encrypted tokens, if it has any.
	Sealed string
}

const connectionColumns = `name, id, kind, lapsed, created_at, sealed`

func scanConnection(c *Connection) []any {
	return []any{&c.Name, &c.ID, &c.Kind, &c.Lapsed, (*millis)(&c.Since), &c.Sealed}
}

// SaveConnection stores c, replacing any connection of the person's that has the same name.
func (tx *Tx) SaveConnection(p connections.Person, c Connection) error {
	return tx.exec(`INSERT INTO connections (bot, person, `+connectionColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (bot, person, name) DO UPDATE SET id = excluded.id, kind = excluded.kind, lapsed = excluded.lapsed,
			created_at = excluded.created_at, sealed = excluded.sealed`,
		p.Bot, p.ID, c.Name, c.ID, c.Kind, c.Lapsed, millis(c.Since), c.Sealed)
}

// UpdateConnection stores c's Sealed and Lapsed. It reports false if c has been revoked or replaced.
func (tx *Tx) UpdateConnection(p connections.Person, c Connection) (bool, error) {
	return tx.execChanged(`UPDATE connections SET lapsed = $5, sealed = $6 WHERE bot = $1 AND person = $2 AND name = $3 AND id = $4`,
		p.Bot, p.ID, c.Name, c.ID, c.Lapsed, c.Sealed)
}

// DeleteConnection deletes a person's connection, and reports whether it existed.
func (tx *Tx) DeleteConnection(p connections.Person, name string) (bool, error) {
	return tx.execChanged(`DELETE FROM connections WHERE bot = $1 AND person = $2 AND name = $3`, p.Bot, p.ID, sanitizeText(name))
}

// DeleteConnectionsOf deletes all of a person's connections, and reports whether there were any.
func (tx *Tx) DeleteConnectionsOf(p connections.Person) (bool, error) {
	return tx.execChanged(`DELETE FROM connections WHERE bot = $1 AND person = $2`, p.Bot, sanitizeText(p.ID))
}

// An OwnedConnection is a connection and the person whose it is.
type OwnedConnection struct {
	Owner connections.Person
	Connection
}

// EveryConnectionWithTokens yields everyone's connections of one kind that have tokens. It reads a page at a time.
func (q Queries) EveryConnectionWithTokens(kind connections.Kind) iter.Seq2[OwnedConnection, error] {
	scan := func(c *OwnedConnection) []any {
		return append([]any{&c.Owner.Bot, &c.Owner.ID}, scanConnection(&c.Connection)...)
	}
	return paged(func(last OwnedConnection) ([]OwnedConnection, error) {
		return queryAll(q, scan, `SELECT bot, person, `+connectionColumns+` FROM connections
			WHERE (bot, person, name) > ($2, $3, $4) AND kind = $1 AND sealed <> '' ORDER BY bot, person, name LIMIT 64`,
			kind, last.Owner.Bot, last.Owner.ID, last.Name)
	})
}

// Connection returns a person's connection of this name.
func (q Queries) Connection(p connections.Person, name string) (Connection, error) {
	return queryOne(q, scanConnection, `SELECT `+connectionColumns+` FROM connections
		WHERE bot = $1 AND person = $2 AND name = $3`, p.Bot, p.ID, name)
}

// Connections lists a person's connections, by name.
func (q Queries) Connections(p connections.Person) ([]Connection, error) {
	return queryAll(q, scanConnection, `SELECT `+connectionColumns+` FROM connections
		WHERE bot = $1 AND person = $2 ORDER BY name`, p.Bot, p.ID)
}

// AnySealedTokens returns the sealed tokens of some connection, or "" if none has any.
func (q Queries) AnySealedTokens() (string, error) {
	return optional(queryOne(q, scanValue[string], `SELECT sealed FROM connections WHERE sealed <> '' LIMIT 1`))
}
