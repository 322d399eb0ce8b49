package tasks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// End records a task's outcome and result, and hands them to its parent. It belongs in the transaction that ends
// the task's turn, which has locked the parent. It does nothing for a task that has ended already.
func End(tx *store.Tx, bot *bots.Bot, id int64, outcome transcript.Outcome, result store.TaskResult) (ended bool, err error) {
	task, err := tx.Task(id)
	if errors.Is(err, store.ErrNotFound) || !task.Ended.IsZero() {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	d, err := tx.Delegation(task.Delegation)
	if err != nil {
		return false, err
	}
	task.Outcome = outcome
	if !d.Closed.IsZero() {
		return true, tx.EndTask(task)
	}
	task.Result = result
	if err := tx.EndTask(task); err != nil {
		return false, err
	}
	if d.Background {
		return true, reportIfComplete(tx, bot, d)
	}
	if err := showIfComplete(tx, bot, d); err != nil {
		return false, err
	}
	return true, tx.Wake(d.Parent)
}

// OutcomeWithoutTurn returns the outcome of a task whose goal got no turn: it was stopped first, or its rows were damaged.
func OutcomeWithoutTurn(q store.Queries, task store.Conversation) (transcript.Outcome, error) {
	goal, err := q.Item(task.Key.Bot, goalID(task.ID))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	if goal.State == store.Cancelled {
		return transcript.Stopped, nil
	}
	return transcript.SetAside, nil
}

// reportIfComplete closes a background delegation once all of its tasks have ended, and puts their results in the parent's inbox.
// There is no report if all of them were stopped, since whoever stopped them has had an answer.
func reportIfComplete(tx *store.Tx, bot *bots.Bot, d store.Delegation) error {
	tasks, err := tx.Tasks(d.ID)
	if err != nil || countEnded(tasks) < len(tasks) {
		return err
	}
	if err := tx.CloseDelegation(d.ID); err != nil {
		return err
	}
	if !slices.ContainsFunc(tasks, func(task store.Task) bool { return task.Outcome != transcript.Stopped }) {
		return nil
	}
	_, err = tx.LockConversation(d.Parent)
	if errors.Is(err, store.ErrNotFound) { // it has been erased
		return nil
	}
	if err != nil {
		return err
	}
	joined := joinResults(d, tasks, d.Language)
	// Every line is marked as quoted, so that nothing that a task has read can pass for the words of the person or the gateway.
	quoted := "> " + strings.ReplaceAll(joined.Text, "\n", "\n> ")
	request := newRequest(bot, d, tx.Now(), reportRequest, quoted, joined.Provenance)
	request.Report = true
	request.Speaker = ""
	report := store.InboxItem{Message: chat.Message{Text: joined.Text}, Request: request, Privacy: joined.Privacy}
	return accept(tx, d, d.Parent, chat.MessageID(fmt.Sprint("report/", d.ID)), report)
}

// joinResults makes one result of those of a delegation's tasks. Its text is Markdown that a person can read too.
func joinResults(d store.Delegation, tasks []store.Task, language chat.Language) store.TaskResult {
	joined := store.TaskResult{Privacy: d.Privacy}
	var paragraphs []string
	for _, task := range tasks {
		paragraphs = append(paragraphs, resultHeading.In(language, task.ID, State(task.Outcome, language), markdown.Escape(task.Title)))
		if task.Damaged {
			paragraphs = append(paragraphs, resultDamaged.In(language))
			continue
		}
		paragraphs = append(paragraphs, task.Result.Text)
		joined.Privacy = max(joined.Privacy, task.Result.Privacy)
		joined.Provenance.Files = append(joined.Provenance.Files, task.Result.Provenance.Files...)
		for _, person := range task.Result.Provenance.Quoted {
			joined.Provenance.AddQuoted(person)
		}
	}
	joined.Text = i18n.Paragraphs(paragraphs...)
	return joined
}

func anyAnswered(tasks []store.Task) bool {
	return slices.ContainsFunc(tasks, func(task store.Task) bool { return task.Outcome == transcript.Answered })
}
