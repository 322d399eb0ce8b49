// Package outages lets turns wait for a model that is down.
//
// A waiting turn is due at its deadline. Until then the [Prober] wakes one of each model's waiting turns at
// a time, and that turn's own request is the probe. If the model responds to it, [Recovered] wakes the others.
package outages

import (
	"context"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
)

// wakeBatch is how many turns one transaction wakes.
const wakeBatch = 128

var (
	waitNotice = i18n.Phrase{
		English: "The model service is not responding. I will answer as soon as it is back, " +
			"and keep trying until %s. Send /stop to cancel.",
		Chinese: "模型服务暂时没有响应。恢复后我会立即回答，最迟等到 %s。发送 /stop 可以取消。",
	}
	queuedBehindOutage = i18n.Phrase{
		English: "I will get to this when the model service, which is not responding, is back.",
		Chinese: "模型服务暂时没有响应，恢复后我会处理这条消息。",
	}
)

// A Wait is the state of a turn that has just found its model down.
type Wait struct {
	store.ModelWait
	Deadline time.Time
	// First is set if the turn has not waited for a model before, so that the person has yet to be told.
	First bool
}

// Plan returns the wait of a turn that has met an outage. ok is false if the
// turn should fail instead, because the model will not be back within limit.
func Plan(q store.Queries, c store.Conversation, outage llm.Outage, limit time.Duration) (w Wait, ok bool, err error) {
	earlier, err := q.ModelWait(c.ID)
	if err != nil {
		return Wait{}, false, err
	}
	w.ModelWait = store.ModelWait{Conversation: c.ID, Bot: c.Key.Bot, Model: outage.Model, Since: q.Now()}
	w.First = earlier.Conversation == 0
	// A turn that only joins the others does not put their probe off, or a stream of new questions would do so for ever.
	pause := min(outage.RetryAfter, maxProbePause)
	if !earlier.Since.IsZero() {
		w.Since = earlier.Since
		pause = max(pause, probeInterval)
	}
	w.ProbeAt = q.Now().Add(pause)
	w.Deadline = w.Since.Add(limit)
	return w, q.Now().Add(outage.RetryAfter).Before(w.Deadline), nil
}

// Notice tells the person that their turn waits.
func (w Wait) Notice(language chat.Language) string {
	return waitNotice.In(language, i18n.FormatTime(w.Deadline))
}

// Recovered wakes the turns that wait for a model, because it has responded. Any that it misses is found by the next probe.
func Recovered(ctx context.Context, s *store.Store, model string) error {
	for {
		woken := 0
		err := s.Write(ctx, func(tx *store.Tx) (err error) {
			woken, err = tx.WakeModelWaiters(model, wakeBatch, time.Time{})
			return err
		})
		if err != nil || woken < wakeBatch {
			return err
		}
	}
}

// WaitKind is the wait of a bot's turns for a model. It implements [waits.Kind].
type WaitKind struct{}

// Pending returns the wait of a conversation's turn for its model, or nil.
func (WaitKind) Pending(tx *store.Tx, c store.Conversation) (*waits.Wait, error) {
	w, err := tx.ModelWait(c.ID)
	if err != nil || w.Since.IsZero() {
		return nil, err
	}
	taken, err := tx.Items(c.ID, store.Taken)
	if err != nil || len(taken) == 0 {
		return nil, err
	}
	reminder := func(person chat.UserID, language chat.Language) string {
		if person == taken[0].Message.Sender.ID && taken[0].Job == 0 {
			return "" // they were told when the wait began
		}
		return queuedBehindOutage.In(language)
	}
	return &waits.Wait{HoldsUpEveryone: true, Since: w.Since, Reminder: reminder}, nil
}

// Close deletes a conversation's wait.
func (WaitKind) Close(tx *store.Tx, c store.Conversation) error { return tx.DeleteModelWait(c.ID) }
