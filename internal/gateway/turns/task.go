package turns

import (
	"context"
	"errors"
	"slices"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// This file holds what a turn does as a task, as the parent of tasks, and as the report of background tasks.

// causeNotDelegate is the cause of a task that fails because a reload has taken its agent away.
const causeNotDelegate = "not_a_delegate"

var (
	notDelegate = i18n.Phrase{
		English: "The agent of this task is no longer one that work may be handed to.",
		Chinese: "执行这个任务的助手已不再接受委派。",
	}
	taskTimedOut = i18n.Phrase{English: "The task ran out of time before it had finished.", Chinese: "任务在完成之前已超时。"}
)

func (t *turn) isTask() bool { return t.conversation.Parent != 0 }

// isReport reports whether the turn answers the results of background tasks.
func (t *turn) isReport() bool { return !t.isTask() && t.taken[0].Delegation != 0 }

// isUnattended reports whether no person waits for the turn, or for the one that it goes back to.
func (t *turn) isUnattended() bool {
	return t.isScheduledRun() || t.isForHook() || t.isTask() || t.reported.Unattended
}

// isForHook reports whether a hook started the turn, or the one that it goes back to.
func (t *turn) isForHook() bool { return t.taken[0].Message.Sender.ID.IsHook() }

// loadDelegation reads the delegation that an open turn is a task or the report of. A task whose rows are gone is stopped.
func (t *turn) loadDelegation(ctx context.Context) (err error) {
	switch {
	case t.isTask():
		t.task, err = tasks.Load(t.store.Read(ctx), t.conversation)
	case len(t.taken) > 0 && t.isReport():
		t.reported, err = t.store.Read(ctx).Delegation(t.taken[0].Delegation)
	}
	if errors.Is(err, store.ErrNotFound) {
		t.conversation.Stopping = t.conversation.Stopping || t.isTask()
		return nil
	}
	return err
}

// delegator returns the value of [tools.Scope.Delegator].
func (t *turn) delegator() tools.Delegator {
	if t.isTask() || t.conversation.ID == 0 {
		return nil
	}
	origin := func() store.Delegation {
		tree := t.taken[0].Message.ID
		if t.reported.ID != 0 {
			tree = t.reported.Tree
		}
		return store.Delegation{Tree: tree, Unattended: t.isUnattended(), Privacy: transcript.OpenTurn(t.entries).Privacy()}
	}
	return tasks.Delegator{Bot: t.bot, Store: t.store, Turn: t, Origin: origin}
}

// prompt returns the turn's addition to the system prompt.
func (t *turn) prompt() string {
	prompt := i18n.Paragraphs(t.bot.Prompt(t.conversation.Key.Chat), t.bot.StandingFacts())
	if t.isTask() {
		return i18n.Paragraphs(prompt, tasks.Prompt)
	}
	return prompt
}

// timeLeft returns the value of [agent.Turn.TimeLeft].
func (t *turn) timeLeft() *time.Duration {
	if t.task == nil {
		return nil
	}
	return new(tasks.Deadline(t.bot, t.task.Of).Sub(t.store.Now()))
}

// withinTaskTime returns a wait's deadline, or a task's own if that comes first.
func (t *turn) withinTaskTime(deadline time.Time) time.Time {
	if t.task != nil && tasks.Deadline(t.bot, t.task.Of).Before(deadline) {
		return tasks.Deadline(t.bot, t.task.Of)
	}
	return deadline
}

// clearCrashesAfterRound forgets a task's crashes once it has got through a new round, and so past whatever it did when they came.
// A task is open for so long that it would otherwise collect other turns' crashes, and hold up other suspects meanwhile.
// It must be called between rounds.
func (t *turn) clearCrashesAfterRound(ctx context.Context) error {
	if !t.isTask() || t.conversation.Crashes == 0 {
		return nil
	}
	firstNew := slices.IndexFunc(t.entries, func(e transcript.Entry) bool { return e.ID > t.conversation.LastEntry })
	if firstNew < 0 || transcript.Turn(t.entries[firstNew:]).CountRounds() == 0 {
		return nil
	}
	if err := t.write(ctx, func(tx *store.Tx) error { return tx.ClearCrashes(t.conversation.ID) }); err != nil {
		return err
	}
	t.conversation.Crashes = 0
	t.runner.wakeSuspects()
	return nil
}

// admitToTree returns [agent.TreeTokens] if the turn is a task whose tree has spent its budget.
func (a *tokenAccount) admitToTree(ctx context.Context) error {
	t := a.turn
	limit := t.bot.TaskLimits.TreeTokens
	if t.task == nil || limit == 0 {
		return nil
	}
	spent, err := t.store.Read(ctx).TreeTokens(t.task.Of)
	if err == nil && spent >= limit {
		return agent.TreeTokens
	}
	return err
}

// taskResult returns what a task hands to its parent in place of a reply: its last answer, or else all that it has written.
func (t *turn) taskResult(ending agent.Ending, text, notice string) store.TaskResult {
	if t.task == nil || t.conversation.Crashes > store.MaxCrashes {
		return store.TaskResult{Text: notice}
	}
	if answer := ending.Answer.Assistant; answer != nil && !answer.Incomplete {
		text = transcript.WithoutControlWords(answer.Text)
	}
	result := t.task.PrepareResult(t.bot, t.scope(), t.conversation, transcript.OpenTurn(t.entries), t.bot.Secrets.String(text))
	result.Text = i18n.Paragraphs(result.Text, notice)
	return result
}

// endTask hands a task's result to its parent, in the transaction that ends the task.
func (t *turn) endTask(tx *store.Tx, outcome transcript.Outcome, result store.TaskResult) error {
	ended, err := tasks.End(tx, t.bot, t.conversation.ID, outcome, result)
	tx.Finally(func(committed bool) {
		if committed && ended {
			t.runner.options.Metrics.countTask(t.bot.Name, outcome)
		}
	})
	return err
}

// releaseWithoutTurn gives up a conversation in which no turn has begun. A task gets no other message, so it ends here.
func (t *turn) releaseWithoutTurn(tx *store.Tx) error {
	if !t.isTask() {
		return t.release(tx)
	}
	outcome, err := tasks.OutcomeWithoutTurn(tx.Queries, t.conversation)
	if err != nil {
		return err
	}
	if err := t.endTask(tx, outcome, store.TaskResult{}); err != nil {
		return err
	}
	return t.release(tx)
}

// collectHeldFiles gives a report's turn the files that its tasks have held back. It may run again after a crash.
func (t *turn) collectHeldFiles(ctx context.Context) error {
	if t.reported.ID == 0 || t.taken[0].Privacy == transcript.Public || transcript.OpenTurn(t.entries).CountRounds() > 0 {
		return nil
	}
	return tasks.CollectHeldFiles(t.store.Read(ctx), t.bot, t.reported, t.conversation.Key)
}

// unreportedResults returns the results of background tasks, or a hook's event, if their turn ends
// without having passed them on, as when the model is down. The chat then gets them as they are.
func (t *turn) unreportedResults(outcome transcript.Outcome, text string) string {
	passedOn := outcome == transcript.Answered && (text != "" || t.isUnattended())
	isBlocked := func(e transcript.Entry) bool { return e.Moderation.Blocks() }
	hasNews := t.isReport()
	if !hasNews && t.isForHook() { // an event that moderation has blocked must not be shown this way instead
		hasNews = outcome != transcript.Blocked && !slices.ContainsFunc(transcript.OpenTurn(t.entries), isBlocked)
	}
	if !hasNews || passedOn || outcome == transcript.Stopped || t.conversation.Crashes > store.MaxCrashes {
		return ""
	}
	return t.taken[0].Message.Text
}
