package store

import (
	"time"

	"gatewayd/internal/chat"
)

// A ModelWait records that a conversation's open turn waits, or has waited, for a model that is down.
type ModelWait struct {
	Conversation int64
	Bot          chat.BotID
	Model        string
	// Since is when the wait began. It is zero once the model has responded to the turn.
	Since time.Time
	// ProbeAt is the time before which no turn probes the model. If it is zero, the turn is not woken again.
	ProbeAt time.Time
}

func scanModelWait(w *ModelWait) []any {
	return []any{&w.Conversation, &w.Bot, &w.Model, (*millis)(&w.Since), (*millis)(&w.ProbeAt)}
}

// ModelWait returns a conversation's wait, or the zero value if its turn has never waited for a model.
func (q Queries) ModelWait(conversation int64) (ModelWait, error) {
	return optional(queryOne(q, scanModelWait,
		`SELECT conversation, bot, model, since, probe_at FROM model_waits WHERE conversation = $1`, conversation))
}

// SaveModelWait stores the wait of a locked conversation.
func (tx *Tx) SaveModelWait(w ModelWait) error {
	return tx.exec(`INSERT INTO model_waits (conversation, bot, model, since, probe_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (conversation) DO UPDATE SET model = excluded.model, since = excluded.since, probe_at = excluded.probe_at`,
		w.Conversation, w.Bot, w.Model, millis(w.Since), millis(w.ProbeAt))
}

// DeleteModelWait deletes the wait of a locked conversation, if it has one.
func (tx *Tx) DeleteModelWait(conversation int64) error {
	return tx.exec(`DELETE FROM model_waits WHERE conversation = $1`, conversation)
}

// ModelsToProbe lists the models that turns wait for and whose next probe is due.
func (q Queries) ModelsToProbe() ([]string, error) {
	return queryAll(q, scanValue[string],
		`SELECT model FROM model_waits WHERE probe_at IS NOT NULL GROUP BY model HAVING max(probe_at) <= $1`, millis(q.now))
}

// LockProbes makes the transactions that start probes run one at a time.
func (tx *Tx) LockProbes() error { return tx.serialize("model probes") }

// WakeModelWaiters wakes up to limit turns that wait for a model, starting with those that tried it longest ago,
// and sets their ProbeAt. It skips conversations that are leased or locked, and returns how many it woke.
func (tx *Tx) WakeModelWaiters(model string, limit int, probeAt time.Time) (int, error) {
	conversations, err := queryAll(tx.Queries, scanValue[int64], `SELECT c.id FROM model_waits w JOIN conversations c ON c.id = w.conversation
		WHERE w.model = $1 AND w.probe_at IS NOT NULL AND c.owner IS NULL ORDER BY w.probe_at LIMIT $2 {skip}`, model, limit)
	if err != nil {
		return 0, err
	}
	for _, id := range conversations {
		if err := tx.exec(`UPDATE model_waits SET probe_at = $2 WHERE conversation = $1`, id, millis(probeAt)); err != nil {
			return 0, err
		}
		if err := tx.Wake(id); err != nil {
			return 0, err
		}
	}
	return len(conversations), nil
}

// ModelWaitBacklogs returns, for each bot that has any, the turns that wait for a model.
func (q Queries) ModelWaitBacklogs() ([]Backlog, error) {
	return queryAll(q, scanBacklog, `SELECT bot, count(*), min(since) FROM model_waits WHERE since IS NOT NULL GROUP BY bot`)
}
