package store

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// Session is one browser's login to the console. Its records in the directory and the audit log are under [chat.Web].
type Session struct {
	ID     string
	Person chat.Person
	// Groups are those that the sign-in provider gave for the person. No name may hold a line break.
	Groups []string
	// Proof binds the session to the credential with which it began.
	Proof   string
	Expires time.Time
}

const sessionColumns = `id, person, name, group_names, proof, expires_at`

func scanSession(s *Session) []any {
	return []any{&s.ID, &s.Person.ID, &s.Person.Name, (*lineList)(&s.Groups), &s.Proof, (*millis)(&s.Expires)}
}

// A lineList reads a column that has an item on each line.
type lineList []string

// Scan implements [sql.Scanner].
func (l *lineList) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil {
		return err
	}
	if text.String != "" {
		*l = strings.Split(text.String, "\n")
	}
	return nil
}

// StartSession stores a session and the name and groups of its person, and audits the login with the client's address.
func (tx *Tx) StartSession(s Session, address string) error {
	err := tx.exec(`INSERT INTO sessions (`+sessionColumns+`) VALUES ($1, $2, $3, $4, $5, $6)`,
		s.ID, s.Person.ID, sanitizeText(s.Person.Name), strings.Join(s.Groups, "\n"), s.Proof, millis(s.Expires))
	if err != nil {
		return err
	}
	if s.Person.ID.HasRole() {
		if err := tx.SaveName(chat.Web, s.Person.ID, s.Person.Name); err != nil {
			return err
		}
		if err := tx.SaveMemberGroups(s.Person.ID, s.Groups); err != nil {
			return err
		}
	}
	return tx.Audit(AuditRecord{Bot: chat.Web, Person: s.Person.ID, Action: "session.started", Detail: address})
}

// EndSession deletes a session, if there is one with this id, and audits that.
func (tx *Tx) EndSession(id string) error {
	return tx.endSessions(`DELETE FROM sessions WHERE id = $1 RETURNING person`, id)
}

// EndSessionsOf deletes a person's sessions, if they have any, and audits that.
func (tx *Tx) EndSessionsOf(person chat.UserID) error {
	return tx.endSessions(`DELETE FROM sessions WHERE person = $1 RETURNING person`, string(person))
}

// endSessions runs a statement that deletes sessions of one person and returns that person.
func (tx *Tx) endSessions(query, arg string) error {
	person, err := queryOne(tx.Queries, scanValue[chat.UserID], query, arg)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return tx.Audit(AuditRecord{Bot: chat.Web, Person: person, Action: "session.ended"})
}

// Session returns a session that has not expired, or [ErrNotFound].
func (q Queries) Session(id string) (Session, error) {
	return queryOne(q, scanSession, `SELECT `+sessionColumns+` FROM sessions WHERE id = $1 AND expires_at > $2`, id, millis(q.now))
}

// Sessions iterates over the sessions that have not expired.
func (q Queries) Sessions() iter.Seq2[Session, error] {
	return paged(func(last Session) ([]Session, error) {
		return queryAll(q, scanSession, `SELECT `+sessionColumns+` FROM sessions WHERE id > $1 AND expires_at > $2 ORDER BY id LIMIT 200`,
			last.ID, millis(q.now))
	})
}

// PurgeSessions deletes the sessions that have expired.
func (s *Store) PurgeSessions(ctx context.Context) error {
	_, err := s.execInBatches(ctx, `DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE expires_at <= $1`+batchLimit+`)`, millis(s.Now()))
	return err
}
