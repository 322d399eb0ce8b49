package turns

import (
	"context"
	"slices"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// Approve implements [agent.Approver].
func (t *turn) Approve(ctx context.Context, key string, call transcript.Call) (approval agent.Approval, err error) {
	request := t.request()
	request.Sender = t.bot.Named(ctx, request.Sender)
	err = t.write(ctx, func(tx *store.Tx) (err error) {
		if err := t.refuseIfStopped(tx); err != nil {
			return err
		}
		approval, err = approvals.RequestOrCheck(tx, t.bot, approvals.Request{
			Key: key, Call: call, Conversation: t.conversation, Message: request, Language: t.language(),
		})
		return err
	})
	return approval, err
}

// closeWaits settles whatever an ending turn was still waiting for.
func (t *turn) closeWaits(tx *store.Tx) error {
	rounds := transcript.OpenTurn(t.entries).Rounds()
	if len(rounds) == 0 { // it has called no tool
		return nil
	}
	if slices.ContainsFunc(rounds, asksToConnect) {
		if err := accounts.Close(tx, t.bot, t.conversation.ID); err != nil {
			return err
		}
	}
	return approvals.Withdraw(tx, t.bot, t.conversation)
}

func asksToConnect(r transcript.Round) bool {
	return slices.ContainsFunc(r.Steps, func(s transcript.Step) bool { return s.Name == connections.Tool })
}

// record is the one way by which a turn's entries reach the store: without secrets, and with their rows in the audit log.
func (t *turn) record(tx *store.Tx, entries []transcript.Entry) ([]transcript.Entry, error) {
	for _, e := range entries {
		e.Rewrite(t.bot.Secrets.String)
		if row, ok := t.auditOf(e); ok {
			if err := tx.Audit(row); err != nil {
				return nil, err
			}
		}
	}
	return tx.Append(t.conversation.ID, entries...)
}

// auditOf returns the row for the start or the end of a tool's run.
func (t *turn) auditOf(e transcript.Entry) (row store.Audit, ok bool) {
	var callID string
	switch {
	case e.Intent != nil:
		callID, row.Action = e.Intent.CallID, "tool.started"
	case e.Result != nil && e.Result.Failed:
		callID, row.Action = e.Result.CallID, "tool.failed"
	case e.Result != nil:
		callID, row.Action = e.Result.CallID, "tool.finished"
	default:
		return row, false
	}
	rounds := transcript.OpenTurn(t.entries).Rounds()
	steps := rounds[len(rounds)-1].Steps
	step := steps[slices.IndexFunc(steps, func(s transcript.Step) bool { return s.ID == callID })]
	row.Bot, row.Conversation, row.Person, row.Subject = t.bot.Name, t.conversation.ID, chat.UserID(t.scope().User), step.Name
	if e.Intent != nil {
		row.Detail = step.Arguments
	}
	return row, e.Intent != nil || step.Started
}
