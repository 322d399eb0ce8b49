package store

import (
	"context"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// A Task is what a conversation that has a parent adds to an ordinary one.
type Task struct {
	// ID is that of the task's conversation.
	ID         int64
	Delegation int64
	// Title is the start of the goal.
	Title string
	// GoalHash is equal for goals that say the same.
	GoalHash string
	// Outcome is empty, and Ended is zero, until the task has ended.
	Outcome transcript.Outcome
	Ended   time.Time
	Result  TaskResult
	// Damaged means that the result cannot be read.
	Damaged bool
}

// A TaskResult is what a task hands to its parent.
type TaskResult struct {
	Text string `json:"text,omitempty"`
	// Provenance names the people whom the task has read, and its files in the parent's workspace.
	Provenance transcript.Provenance `json:"provenance,omitzero"`
	// Privacy is that of the task's turn.
	Privacy transcript.Privacy `json:"privacy,omitempty"`
}

const taskColumns = `conversation, delegation, title, goal_hash, outcome, ended_at, result`

func scanTask(t *Task) []any {
	return []any{&t.ID, &t.Delegation, &t.Title, &t.GoalHash, &t.Outcome, (*millis)(&t.Ended), jsonColumn{&t.Result}}
}

// AddTask creates a task's conversation under a key that no other has, and returns the task with its id.
// model names the model that was chosen for it, if any.
func (tx *Tx) AddTask(d Delegation, t Task, key chat.ConversationKey, model string) (Task, error) {
	id, err := queryOne(tx.Queries, scanValue[int64], `INSERT INTO conversations
			(bot, chat, thread, person, agent, language, model, parent, low_priority, active_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, TRUE, $9) RETURNING id`,
		key.Bot, key.Chat, key.Thread, key.User, key.Agent, d.Language, model, d.Parent, millis(tx.now))
	if err != nil {
		return Task{}, err
	}
	t.ID = id
	t.Delegation = d.ID
	return t, tx.exec(`INSERT INTO tasks (conversation, delegation, title, goal_hash) VALUES ($1, $2, $3, $4)`, t.ID, d.ID, t.Title, t.GoalHash)
}

// Task returns the task whose conversation has this id.
func (q Queries) Task(id int64) (Task, error) {
	return queryOne(q, scanTask, `SELECT `+taskColumns+` FROM tasks WHERE conversation = $1`, id)
}

// Tasks lists a delegation's tasks in the order of their goals.
func (q Queries) Tasks(delegation int64) ([]Task, error) {
	return queryAll(q, scanTask, `SELECT `+taskColumns+` FROM tasks WHERE delegation = $1 ORDER BY conversation`, delegation)
}

// TasksIn returns up to limit of the tasks that a conversation has started, with ids below before, newest first.
func (q Queries) TasksIn(parent, before int64, limit int) ([]Task, error) {
	return queryAll(q, scanTask, `SELECT `+taskColumns+` FROM tasks WHERE delegation IN (SELECT id FROM delegations WHERE parent = $1)
		AND conversation < $2 ORDER BY conversation DESC LIMIT $3`, parent, before, limit)
}

// TasksOfTurn lists the tasks that one turn has started, oldest first.
func (q Queries) TasksOfTurn(parent int64, turn transcript.ID) ([]Task, error) {
	return queryAll(q, scanTask, `SELECT `+taskColumns+` FROM tasks
		WHERE delegation IN (SELECT id FROM delegations WHERE parent = $1 AND turn = $2) ORDER BY delegation, conversation`, parent, turn)
}

// EndTask stores t's Outcome and Result.
func (tx *Tx) EndTask(t Task) error {
	return tx.exec(`UPDATE tasks SET outcome = $2, ended_at = $3, result = $4 WHERE conversation = $1`,
		t.ID, t.Outcome, millis(tx.now), jsonColumn{t.Result})
}

// StopTask stops a task, whether or not its turn has begun. Its next claim ends it, and does not wait behind other tasks.
func (tx *Tx) StopTask(id int64) error {
	if err := tx.StopTurn(id); err != nil {
		return err
	}
	return tx.exec(`UPDATE inbox SET state = $2, reason = 'stopped', settled_at = $3 WHERE conversation = $1 AND settled_at IS NULL AND state = $4`,
		id, Cancelled, millis(tx.now), Waiting)
}

// overdueGrace is how long a task that is out of time may wait for a worker, with which it could still say how far it got.
const overdueGrace = 2 * time.Second

// ExpireQueuedTasks sets MustEnd for the tasks that have been open for longer than timeout and get no worker.
// That moves them from [Store.Tasks] to [Store.Conversations].
func (s *Store) ExpireQueuedTasks(ctx context.Context, timeout time.Duration) error {
	const overdue = `SELECT id FROM conversations WHERE low_priority AND (due_at <= $2 OR (held_back AND owner IS NULL))
		AND id IN (SELECT t.conversation FROM delegations d JOIN tasks t ON t.delegation = d.id
			WHERE d.closed_at IS NULL AND d.started_at <= $1 AND t.ended_at IS NULL)`
	q := s.Read(ctx)
	startedBy := millis(q.now.Add(-timeout))
	dueBy := millis(q.now.Add(-overdueGrace))
	first, err := optional(queryOne(q, scanValue[int64], overdue+` LIMIT 1`, startedBy, dueBy))
	if err != nil || first == 0 {
		return err
	}
	return s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`UPDATE conversations SET low_priority = FALSE WHERE id IN (`+overdue+` {skip})`, startedBy, dueBy)
	})
}

// LockParent locks the parent of a task until the transaction ends. It does not mark the parent as active.
func (tx *Tx) LockParent(parent int64) error {
	return tx.exec(`UPDATE conversations SET epoch = epoch WHERE id = $1`, parent)
}

// OpenTasks counts the tasks that have not ended.
type OpenTasks struct{ OfPerson, InAll int }

// CountOpenTasks counts the tasks that have not ended. No other transaction that calls it can add one before this one ends.
func (tx *Tx) CountOpenTasks(bot chat.BotID, person chat.UserID) (OpenTasks, error) {
	if err := tx.serialize("tasks"); err != nil {
		return OpenTasks{}, err
	}
	return queryOne(tx.Queries, func(o *OpenTasks) []any { return []any{&o.OfPerson, &o.InAll} }, `SELECT
		(SELECT count(*) FROM delegations d JOIN tasks t ON t.delegation = d.id
			WHERE d.bot = $1 AND d.person = $2 AND d.closed_at IS NULL AND t.ended_at IS NULL),
		(SELECT count(*) FROM tasks WHERE ended_at IS NULL)`, bot, person)
}

// TaskBacklogs returns the backlog of open tasks of each bot that has one.
func (q Queries) TaskBacklogs() ([]Backlog, error) {
	return queryAll(q, scanBacklog, `SELECT d.bot || '', count(*), min(d.started_at) FROM delegations d JOIN tasks t ON t.delegation = d.id
		WHERE d.closed_at IS NULL AND t.ended_at IS NULL GROUP BY d.bot || ''`)
}

// TreeTokens sums the tokens that the tasks of d's tree have spent.
func (q Queries) TreeTokens(d Delegation) (int, error) {
	return queryOne(q, scanValue[int], `SELECT CAST(coalesce(sum(c.spent), 0) AS BIGINT) FROM delegations d
		JOIN tasks t ON t.delegation = d.id JOIN conversations c ON c.id = t.conversation WHERE d.bot = $1 AND d.tree = $2`, d.Bot, d.Tree)
}

// CountGoal counts the delegations of d's tree that have had a goal.
func (q Queries) CountGoal(d Delegation, goalHash string) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(DISTINCT d.id) FROM delegations d JOIN tasks t ON t.delegation = d.id
		WHERE d.bot = $1 AND d.tree = $2 AND t.goal_hash = $3`, d.Bot, d.Tree, goalHash)
}

// deleteTask deletes the row of a task whose conversation is being deleted, and its delegation if that has no other.
func (tx *Tx) deleteTask(id int64) error {
	delegation, err := optional(queryOne(tx.Queries, scanValue[int64], `DELETE FROM tasks WHERE conversation = $1 RETURNING delegation`, id))
	if err != nil || delegation == 0 {
		return err
	}
	return tx.exec(`DELETE FROM delegations WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM tasks WHERE delegation = $1)`, delegation)
}
