package store

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
)

// RequestLifetime is the least time for which an idempotency key is stored.
const RequestLifetime = 7 * 24 * time.Hour

// ErrKeyReused means that an idempotency key was already used with a different request.
var ErrKeyReused = errors.New("the idempotency key was used for another request")

func storedKey(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// HasRequest reports whether a request has been recorded under an idempotency key.
func (q Queries) HasRequest(key string) (bool, error) {
	return queryOne(q, scanValue[bool], `SELECT count(*) > 0 FROM requests WHERE request_key = $1`, storedKey(key))
}

// RecordRequest records a request under an idempotency key, and reports whether the key is new.
// The id is random, and every repeat of the request gets the same one.
func (tx *Tx) RecordRequest(key string, request []byte) (id string, first bool, err error) {
	type row struct{ digest, id string }
	key = storedKey(key)
	given := row{fmt.Sprintf("%x", sha256.Sum256(request)), rand.Text()}
	stored, err := queryOne(tx.Queries, func(r *row) []any { return []any{&r.digest, &r.id} },
		`INSERT INTO requests (request_key, digest, id, at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (request_key) DO UPDATE SET at = excluded.at RETURNING digest, id`, key, given.digest, given.id, millis(tx.now))
	if err != nil {
		return "", false, err
	}
	if stored.digest != given.digest {
		return "", false, ErrKeyReused
	}
	return stored.id, stored == given, tx.deleteExpiredRequests()
}

// deleteExpiredRequests deletes a few expired keys. Each request calls it, so the table needs no other clean-up.
func (tx *Tx) deleteExpiredRequests() error {
	return tx.exec(`DELETE FROM requests WHERE request_key IN (
		SELECT request_key FROM requests WHERE at < $1 LIMIT 16 {skip})`, millis(tx.now.Add(-RequestLifetime)))
}
