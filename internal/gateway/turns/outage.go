package turns

import (
	"context"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/outages"
	"gatewayd/internal/store"
)

// waitsForModel reports whether the turn has met an outage, and has had no response from its model since.
func (t *turn) waitsForModel() bool { return !t.modelWait.Since.IsZero() }

// waitForModel suspends a turn whose model is down. If the turn may wait no longer, it ends as failed.
func (t *turn) waitForModel(ctx context.Context, ending agent.Ending) error {
	wait, ok, err := outages.Plan(t.store.Read(ctx), t.conversation, *ending.Outage, t.agent.Config().WaitForModel)
	if err != nil {
		return err
	}
	if !ok {
		return t.finish(ending)
	}
	var notice string
	if wait.First && !t.isUnattended() {
		notice = i18n.Paragraphs(wait.Notice(t.Language()), t.providerError(ending.End))
	}
	return t.suspendWith(wait.Deadline, notice, func(tx *store.Tx) error { return tx.SaveModelWait(wait.ModelWait) })
}

// endModelWait is called when the model has responded, if only with a refusal. It ends the
// turn's wait and wakes the other turns that wait. A failure here only delays them until the next probe.
func (t *turn) endModelWait(ctx context.Context) {
	if !t.waitsForModel() {
		return
	}
	t.modelWait = store.ModelWait{Conversation: t.conversation.ID, Bot: t.bot.Name, Model: t.modelWait.Model}
	err := t.write(ctx, func(tx *store.Tx) error { return tx.SaveModelWait(t.modelWait) })
	if err == nil {
		err = outages.Recovered(ctx, t.store, t.modelWait.Model)
	}
	if err != nil {
		t.log().Warn("cannot wake the turns that wait for the model", zap.Error(err))
	}
}
