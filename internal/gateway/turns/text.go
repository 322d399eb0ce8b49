package turns

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// cutMarks follow a text at the place where it was cut.
var cutMarks = map[transcript.Cut]i18n.Phrase{
	transcript.CutByMessage: {English: "(Interrupted here by a new message.)", Chinese: "（在此被新消息打断。）"},
	transcript.CutByStop:    {English: "(Stopped here.)", Chinese: "（在此停止。）"},
	transcript.CutByFailure: {English: "(Cut off here.)", Chinese: "（在此中断。）"},
}

// replyText returns all that the model has written in this turn and the chat has not been sent,
// followed by the text of the given entries, which are not stored yet.
func (t *turn) replyText(unstored ...transcript.Entry) string {
	answers, _ := t.undelivered(unstored)
	return joinAnswers(answers, t.Language())
}

// privateText is replyText for what the model has written for the asker alone, which replyText leaves out.
func (t *turn) privateText(unstored ...transcript.Entry) string {
	_, private := t.undelivered(unstored)
	return joinAnswers(private, t.Language())
}

func (t *turn) undelivered(unstored []transcript.Entry) (answers, private []*transcript.Assistant) {
	open := transcript.OpenTurn(t.entries)
	open.MarkPrivacy(unstored)
	return slices.Concat(open, unstored).Undelivered()
}

// joinAnswers makes one text of a model's answers. Models repeat themselves from round to round,
// so a text that came before is left out, and one that the next answer begins with gives way to it.
func joinAnswers(answers []*transcript.Assistant, language chat.Language) string {
	var texts []string
	seen := map[string]bool{"": true}
	for _, answer := range answers {
		text := transcript.WithoutControlWords(answer.Text)
		if answer.Cut != "" {
			text = i18n.Paragraphs(markdown.CloseFence(text), cutMarks[answer.Cut].In(language))
		} else if answer.Incomplete || len(answer.Calls) > 0 {
			text = markdown.CloseFence(text)
		}
		if seen[text] {
			continue
		}
		seen[text] = true
		if last := len(texts) - 1; last >= 0 && strings.HasPrefix(text, texts[last]) {
			texts = texts[:last]
		}
		texts = append(texts, text)
	}
	return i18n.Paragraphs(texts...)
}

// latestAnswerID returns the id of the turn's latest answer, or else of its first entry. It identifies the model call that follows.
func (t *turn) latestAnswerID() transcript.ID {
	turn := transcript.OpenTurn(t.entries)
	for _, e := range slices.Backward(turn) {
		if e.Assistant != nil {
			return e.ID
		}
	}
	return turn[0].ID
}

// restartProgress gives the preview the text that is in the transcript, and what was shown of the call that follows it.
func (t *turn) restartProgress(shown string) {
	t.progress.restart(t.replyText(), callText{text: shown, follows: t.latestAnswerID(), shown: shown != ""})
}

// restoreProgress begins the progress of this claim. A resumed turn continues from the text that its last preview showed.
func (t *turn) restoreProgress(ctx context.Context) (err error) {
	var shown string
	if t.resumed {
		shown, err = t.store.Read(ctx).ShownText(t.conversation.ID, t.latestAnswerID())
	}
	t.restartProgress(shown)
	t.progress.private.Store(t.isPrivate())
	return err
}

// saveShownText stores the text that the preview has shown of the current model call, if there is any.
func (t *turn) saveShownText(tx *store.Tx) error {
	shown := t.progress.shownText()
	if shown.text == "" {
		return nil
	}
	t.savedShownText.Store(true)
	return tx.SaveShownText(t.conversation.ID, shown.follows, t.bot.Secrets.Partial(shown.text))
}

// cutEntries returns the entry for a model call that will not finish, or none if nobody has read any of its text.
func (t *turn) cutEntries(cut transcript.Cut) []transcript.Entry {
	text := t.bot.Secrets.Partial(t.progress.shownText().text)
	if text == "" {
		return nil
	}
	return []transcript.Entry{{Assistant: &transcript.Assistant{Text: text, Incomplete: true, Cut: cut}}}
}

// KeepShownText implements [agent.Journal].
func (t *turn) KeepShownText(ctx context.Context, cut transcript.Cut) error {
	entries := t.cutEntries(cut)
	if entries == nil {
		return nil
	}
	return t.Append(ctx, entries...)
}

// deliverText queues the turn's text so far and a notice, which take the place of its preview. The preview must not be running.
// It returns the entries that it has stored.
func (t *turn) deliverText(tx *store.Tx, answer preparedAnswer, notice string) ([]transcript.Entry, error) {
	if t.isTask() { // its text goes to its parent, when it ends
		return nil, nil
	}
	if err := enqueueAll(tx, t.packAnswer(answer, notice)); err != nil {
		return nil, err
	}
	private := t.privateText()
	if err := tx.Enqueue(t.packPrivate(private, "")); err != nil {
		return nil, err
	}
	if err := tx.SavePreview(t.conversation.ID, ""); err != nil {
		return nil, err
	}
	if t.replyText() == "" && private == "" {
		return nil, nil
	}
	return t.storeEntries(tx, []transcript.Entry{{Delivery: &transcript.Delivery{}}})
}

// An explainingApprover delivers the turn's text before it asks for approval, so that the explanation stands above the card.
type explainingApprover struct {
	agent.Approver
	turn    *turn
	preview *previewRunner
}

// Approve implements [agent.Approver].
func (a explainingApprover) Approve(ctx context.Context, request agent.ApprovalRequest) (agent.Approval, error) {
	hasText := a.turn.replyText() != "" || a.turn.privateText() != ""
	getsCard := request.ByAsker || len(a.turn.bot.Approvers()) > 0
	if hasText && getsCard {
		if err := a.explain(ctx); err != nil {
			return agent.Approval{}, err
		}
	}
	return a.Approver.Approve(ctx, request)
}

func (a explainingApprover) explain(ctx context.Context) error {
	t := a.turn
	a.preview.stop()
	answer, err := t.prepareAnswer(t.replyText())
	if err != nil {
		return err
	}
	var stored []transcript.Entry
	err = t.WriteUnlessStopped(ctx, func(tx *store.Tx) (err error) {
		stored, err = t.deliverText(tx, answer, "")
		return err
	})
	if err != nil {
		return err
	}
	t.entries = append(t.entries, stored...)
	t.previewState = ""
	t.restartProgress("")
	a.preview.start(ctx)
	return nil
}
