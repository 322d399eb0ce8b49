package store

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A suspect is a conversation whose turn was running when a process died. Any suspect may have been the cause,
// so they resume a few at a time, and a suspect's last attempt runs with no other suspect on any replica.
// Only the cause then crashes often enough to be set aside. Other conversations never wait for suspects.

// MaxCrashes is how many times a turn may crash before it is set aside.
const MaxCrashes = 3

const (
	// minSuspectsAtOnce suspects may resume together, or one in suspectShare if that is more.
	minSuspectsAtOnce = 4
	suspectShare      = 8
	// suspectTrial is how long a resumed suspect counts against that limit, unless it is on its last attempt.
	// It is also how long one that is held back waits if nothing wakes it.
	suspectTrial = 5 * time.Second
)

// isSuspect is false for a turn that will only be ended, which runs nothing that could crash.
func (c Conversation) isSuspect() bool {
	return c.Crashes > 0 && c.Crashes < MaxCrashes && !c.Stopping && !c.MustEnd
}

// ClearCrashes stops counting a conversation as a suspect, although its turn goes on.
func (tx *Tx) ClearCrashes(conversation int64) error {
	return tx.exec(`UPDATE conversations SET crashes = 0, held_back = FALSE WHERE id = $1`, conversation)
}

// suspectRoom tracks which suspects may resume beside those that are running.
type suspectRoom struct {
	places      int // for suspects that are not on their last attempt
	running     int
	lastAttempt bool // one is running
}

// take reports whether a suspect with this many crashes may resume, and if so counts it as running.
func (r *suspectRoom) take(crashes int) bool {
	last := crashes == MaxCrashes-1
	if r.lastAttempt || r.places <= 0 || (last && r.running > 0) {
		return false
	}
	r.places--
	r.running++
	r.lastAttempt = last
	return true
}

// holdBackSuspects releases those of the claimed conversations that must wait for other suspects, and returns the rest.
func (tx *Tx) holdBackSuspects(claimed []Conversation) ([]Conversation, error) {
	if !slices.ContainsFunc(claimed, Conversation.isSuspect) {
		return claimed, nil
	}
	room, err := tx.roomBeside(claimed)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(claimed, func(a, b Conversation) int { return cmp.Compare(a.Crashes, b.Crashes) })
	var admitted []Conversation
	for _, c := range claimed {
		switch {
		case !c.isSuspect():
			admitted = append(admitted, c)
		case room.take(c.Crashes):
			admitted = append(admitted, c)
			err = tx.exec(`UPDATE conversations SET held_back = FALSE, resumed_at = $2 WHERE id = $1`, c.ID, millis(tx.now))
		default:
			err = tx.exec(`UPDATE conversations SET held_back = TRUE, owner = NULL, due_at = $2 WHERE id = $1`,
				c.ID, millis(tx.now.Add(suspectTrial)))
		}
		if err != nil {
			return nil, err
		}
	}
	return admitted, nil
}

// roomBeside returns the room that running suspects leave for the claimed ones. It stays true until the transaction ends.
func (tx *Tx) roomBeside(claimed []Conversation) (*suspectRoom, error) {
	if err := tx.serialize("suspects"); err != nil {
		return nil, err
	}
	type suspect struct {
		id                        int64
		running, onTrial, lastTry bool
	}
	scan := func(s *suspect) []any { return []any{&s.id, &s.running, &s.onTrial, &s.lastTry} }
	suspects, err := queryAll(tx.Queries, scan, `SELECT id, owner IS NOT NULL AND coalesce(due_at, 0) > $1,
			coalesce(resumed_at, 0) BETWEEN $2 AND $3, crashes = $4
		FROM conversations WHERE crashes > 0 AND crashes <= $4`,
		millis(tx.now), millis(tx.now.Add(time.Millisecond-suspectTrial)), millis(tx.now.Add(suspectTrial)), MaxCrashes-1)
	if err != nil {
		return nil, err
	}
	room := &suspectRoom{places: max(minSuspectsAtOnce, len(suspects)/suspectShare)}
	for _, s := range suspects {
		if !s.running || slices.ContainsFunc(claimed, func(c Conversation) bool { return c.ID == s.id }) {
			continue
		}
		room.running++
		room.lastAttempt = room.lastAttempt || s.lastTry
		if s.onTrial {
			room.places--
		}
	}
	return room, nil
}

// WakeSuspects makes a few of the suspects that were held back due now. Call it when a suspect has stopped running.
func (c ConversationQueue) WakeSuspects(ctx context.Context) error {
	return c.store.Write(ctx, func(tx *Tx) error {
		woken, err := queryAll(tx.Queries, scanValue[int64], `UPDATE conversations SET due_at = $1
			WHERE id IN (WITH held AS MATERIALIZED (SELECT id FROM conversations
				WHERE crashes > 0 AND held_back AND owner IS NULL AND due_at > $1 ORDER BY crashes, id LIMIT $2 {skip}) SELECT id FROM held)
			RETURNING id`, millis(tx.now), minSuspectsAtOnce)
		for _, id := range woken {
			tx.notify(Notice{Conversation: id})
		}
		return err
	})
}
