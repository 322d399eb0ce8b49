package turns

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/schedules"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// finish commits the last step, the reply, the end of the turn's messages and
// the release together. Either the person will get this reply, or the turn is still open.
func (t *turn) finish(ending agent.Ending) error {
	end := ending.End
	end.Notice = t.notice(ending)
	var text string
	var entries []transcript.Entry
	if answer := ending.Answer.Assistant; answer != nil {
		text, entries = answer.Text, append(entries, ending.Answer)
	}
	if t.unattended() && end.Outcome == transcript.Answered && schedules.Silent(text) {
		text, end.Notice = "", ""
	}
	entries = append(entries, transcript.Entry{End: &end})

	id, reply := t.conversation.ID, t.reply(i18n.Paragraphs(text, end.Notice))
	err := t.commit(func(tx *store.Tx) error {
		if end.Outcome != transcript.Stopped {
			if err := t.refuseIfStopped(tx); err != nil {
				return err
			}
		}
		afterword, err := schedules.Conclude(tx, t.bot, t.taken[0], end.Outcome, t.language())
		if err != nil {
			return err
		}
		if _, err := t.record(tx, entries); err != nil {
			return err
		}
		if err := t.closeWaits(tx); err != nil {
			return err
		}
		if err := tx.Enqueue(reply); err != nil {
			return err
		}
		if err := tx.Enqueue(afterword); err != nil {
			return err
		}
		if err := tx.EndTurn(id, end.Outcome); err != nil {
			return err
		}
		return t.release(tx)
	})
	if errors.Is(err, errStopped) { // the person has been told that it stopped
		return t.finish(ended(transcript.Stopped))
	} else if err != nil {
		return err
	}
	took := t.store.Now().Sub(transcript.OpenTurn(t.entries)[0].At)
	t.runner.options.Metrics.end(t.bot.Name, end.Outcome, took)
	t.log().Info("turn ended", zap.String("outcome", string(end.Outcome)), zap.Int("messages", len(t.taken)), zap.Duration("took", took))
	return nil
}

// suspend leaves the turn open and gives up all that it holds. Its deadline is the conversation's due time.
func (t *turn) suspend(until time.Time) error {
	id, reply := t.conversation.ID, t.reply("")
	return t.commit(func(tx *store.Tx) error {
		if err := tx.Enqueue(reply); err != nil {
			return err
		}
		if err := tx.SavePreview(id, ""); err != nil {
			return err
		}
		return tx.Release(id, until)
	})
}

// reply takes the place of the turn's preview, if it has one.
func (t *turn) reply(text string) store.Outgoing {
	return t.bot.Outbox.Pack(t.conversation.ID, chat.Reply{
		To: t.request().ReplyAddress(), Language: t.language(), Text: text, Preview: t.previewState,
	})
}

// notice is what the gateway adds to the model's last word, or says in its place.
// A complete answer gets no error, and closing words get no second closing.
func (t *turn) notice(ending agent.Ending) string {
	language, end, answer := t.language(), ending.End, ending.Answer.Assistant
	var said []string
	if answer != nil && (answer.Incomplete || end.Outcome == transcript.Failed) {
		said = append(said, i18n.Incomplete.In(language))
	}
	switch {
	case end.Outcome == transcript.Stopped: // whoever stopped it has answered
		return ""
	case end.Outcome == transcript.OutOfTokens:
		said = append(said, t.budgetNotice(agent.OverBudget(end.Cause)))
	case end.Outcome == transcript.SetAside:
		said = append(said, i18n.Ending(end).In(language)+" "+i18n.SetAside.In(language))
	case answer == nil || end.Outcome == transcript.Failed:
		said = append(said, i18n.Ending(end).In(language))
	}
	for _, remark := range ending.Remarks {
		said = append(said, i18n.Remark(remark).In(language))
	}
	return i18n.Paragraphs(append(said, t.advisorsNotice())...)
}

func (t *turn) budgetNotice(budget agent.OverBudget) string {
	args := []any{t.account.limit(budget)}
	if budget != agent.TurnTokens {
		args = append(args, i18n.FormatTime(t.store.Read(context.Background()).Tomorrow()))
	}
	return i18n.OverBudget(budget).In(t.language(), args...)
}

func (t *turn) advisorsNotice() string {
	var lines []string
	for _, e := range transcript.OpenTurn(t.entries) {
		if a := e.Advice; a != nil && a.Failure != "" {
			lines = append(lines, i18n.NotAdvised.In(t.language(), a.Model, a.Failure))
		} else if a != nil {
			lines = append(lines, i18n.Advised.In(t.language(), a.Model, a.Usage.Input, a.Usage.Output))
		}
	}
	return i18n.Lines(lines...)
}

func (t *turn) language() chat.Language {
	return t.bot.Language(cmp.Or(i18n.Detect(t.request().Text), t.conversation.Language))
}
