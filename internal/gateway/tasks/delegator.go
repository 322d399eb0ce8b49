package tasks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

const (
	// waitID is the id of every wait for tasks, since the call's key finds the delegation.
	waitID = "tasks"
	// recheckInterval is how long a parent waits if no task wakes it.
	recheckInterval = 10 * time.Minute
	// retryPause is how long a call waits after a failure of the store.
	retryPause = 2 * time.Second
)

// Delegator starts the tasks of one turn. It implements [tools.Delegator].
type Delegator struct {
	Bot   *bots.Bot
	Store *store.Store
	Turn  waits.Turn
	// Origin describes the turn: its Tree, Unattended and Privacy are set.
	Origin func() store.Delegation
}

// Delegate implements [tools.Delegator].
func (r Delegator) Delegate(ctx context.Context, call tools.Call, goals []tools.Goal, background bool) tools.Result {
	result, err := r.delegate(ctx, call, goals, background)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return tools.Failure("No task was started. %v", refusal)
	}
	if err != nil { // the tasks may have been stored all the same, so the call must find out later instead of failing
		r.Bot.Log.Debug("a call of delegate is put off", zap.Error(err))
		return tools.Result{Wait: &tools.Wait{ID: waitID, Deadline: r.Store.Now().Add(retryPause)}}
	}
	return result
}

func (r Delegator) delegate(ctx context.Context, call tools.Call, goals []tools.Goal, background bool) (tools.Result, error) {
	q := r.Store.Read(ctx)
	d, err := q.DelegationOf(call.Key)
	if errors.Is(err, store.ErrNotFound) {
		d, err = r.start(ctx, call, goals, background)
	}
	if err != nil {
		return tools.Result{}, err
	}
	tasks, err := q.Tasks(d.ID)
	switch {
	case err != nil:
		return tools.Result{}, err
	case d.Background:
		return tools.Result{Text: fmt.Sprintf(startedInBackground, listNumbers(tasks))}, nil
	case !d.Closed.IsZero():
		return tools.Failure(withdrawn), nil
	case countEnded(tasks) < len(tasks):
		return tools.Result{Wait: &tools.Wait{ID: waitID, Deadline: q.Now().Add(recheckInterval)}}, nil
	}
	joined := joinResults(d, tasks, chat.English)
	if joined.Privacy != transcript.Public {
		if err := CollectHeldFiles(q, r.Bot, d, r.Turn.Conversation().Key); err != nil {
			return tools.Result{}, err
		}
	}
	return tools.Result{
		Text: joined.Text, Failed: !anyAnswered(tasks), Provenance: joined.Provenance,
		Personal: joined.Privacy != transcript.Public, ChatMaySee: joined.Privacy == transcript.Personal,
	}, nil
}

// start gives each task its files, and then stores the delegation.
func (r Delegator) start(ctx context.Context, call tools.Call, goals []tools.Goal, background bool) (store.Delegation, error) {
	parent := r.Turn.Conversation()
	d := r.Origin()
	d.CallKey = call.Key
	d.Bot = r.Bot.Name
	d.Asker = chat.Person{ID: chat.UserID(call.Scope.User), Name: call.Scope.UserName}
	d.Parent = parent.ID
	d.Turn = parent.Turn
	d.To = r.Turn.Request().ReplyAddress()
	d.Language = r.Turn.Language()
	d.Background = background

	drafts := make([]draft, len(goals))
	for i, goal := range goals {
		drafts[i] = newDraft(r.Bot, parent, d, i, goal.Agent)
	}
	err := r.fillDrafts(ctx, call.Scope, d, goals, drafts)
	if err == nil {
		err = r.Turn.WriteUnlessStopped(ctx, func(tx *store.Tx) (err error) {
			d, _, err = start(tx, r.Bot, d, drafts)
			return err
		})
	}
	if _, refused := errors.AsType[*Refusal](err); refused {
		r.removeFiles(drafts)
	}
	return d, err
}

// fillDrafts checks the goals, copies their files, and writes each task's request.
func (r Delegator) fillDrafts(ctx context.Context, scope tools.Scope, d store.Delegation, goals []tools.Goal, drafts []draft) error {
	for i, goal := range goals {
		if strings.TrimSpace(goal.Goal) == "" {
			return refuseCall("Goal %d is empty.", i+1)
		}
		if !r.Bot.MayDelegateTo(d.To.Chat, goal.Agent) {
			own := r.Bot.Agent(d.To.Chat)
			return refuseCall("You cannot hand work to %.100q. Leave agent out, or name one of: %s.",
				goal.Agent, strings.Join(append([]string{own.Name()}, own.Config().Delegates...), ", "))
		}
		given, err := giveFiles(ctx, r.Bot, scope, drafts[i].key, goal)
		if err != nil {
			return refuseCall("A file of goal %d cannot be given: %v.", i+1, err)
		}
		drafts[i].goal.Message.Text = goal.Goal
		drafts[i].goal.Privacy = d.Privacy
		provenance := transcript.Provenance{Files: given.copies}
		drafts[i].goal.Request = newRequest(r.Bot, d, r.Store.Now(), goal.Goal, describeContext(goal.Context, given.names), provenance)
		drafts[i].goal.Request.AnswersInChat = scope.AnswersInChat
	}
	return nil
}

// refuseCall returns a refusal that only a model reads.
func refuseCall(format string, args ...any) *Refusal {
	return &Refusal{fmt.Sprintf(format, args...)}
}

// removeFiles removes what was copied for tasks that have been refused. A failure only costs disk space.
func (r Delegator) removeFiles(drafts []draft) {
	for _, draft := range drafts {
		_ = workspace.Remove(workspace.PrivatePath(r.Bot.Workspaces, draft.key))
		_, _ = workspace.RemoveFiles(r.Bot.Workspace(draft.key), []string{workspace.TaskFolder(draft.key)})
	}
}

func describeContext(context string, files []string) string {
	var paragraphs []string
	if context != "" {
		paragraphs = append(paragraphs, "[Context for the goal below]\n"+context)
	}
	if len(files) > 0 {
		paragraphs = append(paragraphs, "[Files in the workspace for this task]\n"+strings.Join(files, "\n"))
	}
	return strings.Join(paragraphs, "\n\n")
}

func listNumbers(tasks []store.Task) string {
	numbers := make([]string, len(tasks))
	for i, task := range tasks {
		numbers[i] = fmt.Sprint("task #", task.ID)
	}
	return strings.Join(numbers, ", ")
}
