package turns

import (
	"errors"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/mentions"
	"gatewayd/internal/gateway/schedules"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// endingWith returns the ending of a turn that has no answer.
func endingWith(outcome transcript.Outcome) agent.Ending {
	return agent.Ending{End: transcript.End{Outcome: outcome}}
}

// finish ends the turn. One transaction stores the answer, queues the reply, settles the turn's inbox
// items and releases the conversation. So either the person will get this reply, or the turn is still open.
func (t *turn) finish(ending agent.Ending) error {
	end := ending.End
	end.Notice = t.endNotice(ending)
	t.recordAgent(&end)
	entries := t.lastAnswerEntries(ending)
	var text, private string
	switch answer := ending.Answer.Assistant; {
	case t.isUnattended() && end.Outcome == transcript.Answered && answer != nil && transcript.IsNoReply(answer.Text):
		end.Notice = ""
	case t.conversation.Crashes > store.MaxCrashes: // setting the turn aside has crashed too, and its text may be the cause
	default:
		text = t.replyText(entries...)
		private = t.privateText(entries...)
		if end.Outcome == transcript.Answered && private != "" {
			private = t.withSources(private)
		} else if end.Outcome == transcript.Answered {
			text = t.withSources(text)
		}
	}
	entries = append(entries, transcript.Entry{End: &end, Moderation: ending.Blocked})
	deliver, err := t.prepareDelivery(ending, text, private, end.Notice)
	if err != nil {
		return err
	}
	t.removePersonalFiles()

	var stored []transcript.Entry
	err = t.commit(func(tx *store.Tx) (err error) {
		stored, err = t.storeEnding(tx, end.Outcome, entries, deliver)
		return err
	})
	if errors.Is(err, errStopped) { // a /stop came first, and the person has been told that the turn stopped
		return t.finish(endingWith(transcript.Stopped))
	}
	if err != nil {
		return err
	}
	t.traceEnding(end)
	took := t.store.Now().Sub(transcript.OpenTurn(t.entries)[0].At)
	if !t.isTask() { // a task has no next turn
		t.runner.transcripts.put(t.conversation.Lease, append(t.entries, stored...), t.texts)
	}
	t.runner.options.Metrics.countEnd(t.bot.Name, end.Outcome, took)
	t.log().Info("turn ended", zap.String("outcome", string(end.Outcome)), zap.Int("messages", len(t.taken)), zap.Duration("took", took))
	return nil
}

// prepareDelivery does the slow part of passing on a turn's last text, and returns the write that is left.
// That queues the replies or, for a task, hands the result to its parent.
func (t *turn) prepareDelivery(ending agent.Ending, text, private, notice string) (func(*store.Tx) error, error) {
	end := ending.End
	if t.isTask() {
		result := t.taskResult(ending, i18n.Paragraphs(text, private), notice)
		return func(tx *store.Tx) error { return t.endTask(tx, end.Outcome, result) }, nil
	}
	unreported := t.unreportedResults(end.Outcome, text+private)
	if t.isPrivate() {
		private = i18n.Paragraphs(private, unreported)
		unreported = ""
	}
	toAsker, pointer, err := t.packPrivateEnding(ending, private)
	if err != nil {
		return nil, err
	}
	end.Notice = i18n.Paragraphs(pointer, notice, t.providerError(end), unreported)
	replies, err := t.packEnding(end, text)
	return func(tx *store.Tx) error { return enqueueAll(tx, append(replies, toAsker...)) }, err
}

// packEnding returns the turn's last reply, and after it one for each picture that its text shows.
func (t *turn) packEnding(end transcript.End, text string) ([]store.OutboxReply, error) {
	if end.Outcome == transcript.Stopped {
		return []store.OutboxReply{t.packStoppedReply(i18n.Paragraphs(mentions.AsNames(text), end.Notice))}, nil
	}
	answer, err := t.prepareAnswer(text)
	if err != nil {
		return nil, err
	}
	answer.thumbs = t.thumbsFor(end, text)
	return t.packAnswer(answer, end.Notice), nil
}

// lastAnswerEntries returns the entry with the turn's final answer. If it has none, it returns what a person has read of its last model call.
func (t *turn) lastAnswerEntries(ending agent.Ending) []transcript.Entry {
	switch {
	case ending.Answer.Assistant != nil:
		return []transcript.Entry{ending.Answer}
	case ending.End.Outcome == transcript.Stopped:
		return t.cutEntries(transcript.CutByStop)
	}
	return t.cutEntries(transcript.CutByFailure)
}

// storeEnding is the transaction of finish. It returns the entries as they were stored.
func (t *turn) storeEnding(
	tx *store.Tx, outcome transcript.Outcome, entries []transcript.Entry, deliver func(*store.Tx) error,
) ([]transcript.Entry, error) {
	if outcome != transcript.Stopped {
		if err := t.failIfStopped(tx); err != nil {
			return nil, err
		}
	}
	jobNotice, err := schedules.RecordRunEnd(tx, t.bot, t.taken[0], outcome, t.Language())
	if err != nil {
		return nil, err
	}
	stored, err := t.storeEntries(tx, entries)
	if err != nil {
		return nil, err
	}
	if t.resumed || t.savedShownText.Load() {
		if err := tx.DeleteShownText(t.conversation.ID); err != nil {
			return nil, err
		}
	}
	if t.mayHaveWaits() {
		if err := t.bot.Waits.CloseAll(tx, t.conversation); err != nil {
			return nil, err
		}
	}
	if err := deliver(tx); err != nil {
		return nil, err
	}
	if err := tx.Enqueue(jobNotice); err != nil {
		return nil, err
	}
	if err := tx.EndTurn(t.conversation.ID, outcome); err != nil {
		return nil, err
	}
	return stored, t.release(tx)
}

// mayHaveWaits is false for a turn that has called no tool and has never been suspended.
// That is the most common turn, and it is spared the queries that look for open waits.
func (t *turn) mayHaveWaits() bool {
	return t.resumed || transcript.OpenTurn(t.entries).CountRounds() > 0
}

// suspend makes the turn wait. The turn stays open, but its text so far replaces its preview, and its
// conversation is released, to be due again at the deadline or when a commit wakes it.
func (t *turn) suspend(deadline time.Time) error {
	return t.suspendWith(deadline, "", t.moveOthersAside)
}

// suspendWith is suspend with a notice for the person, and with a write that commits together with it.
func (t *turn) suspendWith(deadline time.Time, notice string, write func(*store.Tx) error) error {
	answer, err := t.prepareAnswer(t.replyText())
	if err != nil {
		return err
	}
	return t.commit(func(tx *store.Tx) error {
		if err := write(tx); err != nil {
			return err
		}
		if _, err := t.deliverText(tx, answer, notice); err != nil {
			return err
		}
		if err := t.bot.Waits.PostCards(tx, t.conversation, t.Place()); err != nil {
			return err
		}
		if err := t.saveShownText(tx); err != nil {
			return err
		}
		return tx.Release(t.conversation.ID, t.withinTaskTime(deadline))
	})
}

// release gives up the conversation, which is due again at once if it has more work.
func (t *turn) release(tx *store.Tx) error { return tx.ReleaseAfterWork(t.conversation.ID) }
