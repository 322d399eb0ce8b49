package turns

import (
	"context"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/transcript"
)

// endNotice returns what the gateway adds to the model's final answer, or says instead of one.
// If the model has explained in a closing answer why the turn stopped, the notice does not repeat that.
func (t *turn) endNotice(ending agent.Ending) string {
	end := ending.End
	if end.Outcome == transcript.Stopped && t.isDamaged() {
		return historyDamaged.In(t.Language())
	}
	if end.Outcome == transcript.Stopped {
		return "" // the command or button that stopped the turn has already answered
	}
	language := t.Language()
	answer := ending.Answer.Assistant
	var paragraphs []string
	if answer != nil && (answer.Incomplete || end.Outcome == transcript.Failed) {
		paragraphs = append(paragraphs, incompleteAnswer.In(language))
	}
	switch {
	case end.Outcome == transcript.OutOfTokens:
		paragraphs = append(paragraphs, t.budgetNotice(agent.OverBudget(end.Cause)))
	case end.Outcome == transcript.OutOfTime && t.isTask():
		paragraphs = append(paragraphs, taskTimedOut.In(language))
	case end.Outcome == transcript.SetAside:
		paragraphs = append(paragraphs, t.endPhraseForReader(end).In(language)+" "+requestSetAside.In(language))
	case end.Outcome == transcript.Answered, end.Outcome == transcript.Blocked:
	case answer == nil || end.Outcome == transcript.Failed:
		paragraphs = append(paragraphs, t.endPhraseForReader(end).In(language))
	}
	paragraphs = append(paragraphs, t.moderationNotice(ending), t.remarksNotice(ending.Remarks), t.voiceNotice(), t.advisorsNotice())
	return i18n.Paragraphs(paragraphs...)
}

// budgetNotice says which budget is spent and, for a daily or monthly one, when it resets.
func (t *turn) budgetNotice(budget agent.OverBudget) string {
	if budget == agent.TreeTokens {
		return tasks.TreeBudgetSpent.In(t.Language(), t.bot.TaskLimits.TreeTokens)
	}
	if budget == agent.TurnTokens {
		return turnBudgetSpent.In(t.Language(), t.account.turnTokens)
	}
	return t.account.spentBudget(budget).SpentNotice(t.store.Read(context.Background()), t.Language())
}

func (t *turn) remarksNotice(remarks []agent.Remark) string {
	var paragraphs []string
	for _, remark := range remarks {
		paragraphs = append(paragraphs, remarkPhrase(remark).In(t.Language()))
	}
	return i18n.Paragraphs(paragraphs...)
}

// advisorsNotice lists the advisors that the turn asked, with the tokens that each used or the reason that it failed.
func (t *turn) advisorsNotice() string {
	var lines []string
	for _, e := range transcript.OpenTurn(t.entries) {
		advice := e.Advice
		if advice == nil {
			continue
		}
		if advice.Failure != "" {
			lines = append(lines, advisorFailed.In(t.Language(), advice.Model, advice.Failure))
		} else {
			lines = append(lines, advisorUsage.In(t.Language(), advice.Model, advice.Usage.Input, advice.Usage.Output))
		}
	}
	return i18n.Lines(lines...)
}
