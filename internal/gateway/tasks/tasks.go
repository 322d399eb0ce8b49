// Package tasks hands goals to fresh conversations, and their results back.
//
// A task is a conversation with a parent. Its goal is its only message, and the turn runner leases, guards and resumes it
// like any other. The tasks that one call or command starts are a delegation. The commit that ends a task also stores its
// result and tells the parent, so a result arrives once:
//
//   - In the foreground that commit wakes the parent, whose call returns the results when it has them all.
//   - In the background the last task's commit puts a report in the parent's inbox, which gets a turn of its own.
package tasks

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// maxTitle is how many characters of a goal name its task.
	maxTitle = 200
	// maxSameGoal is how often one tree may delegate a goal. That allows for a retry, and ends a loop.
	maxSameGoal = 2
)

// A Refusal is the error that says why no task was started. It can be shown to the asker or to the model.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// A draft is a task that is not stored yet.
type draft struct {
	key   chat.ConversationKey
	model string
	// goal becomes the task's inbox item. Only its content is set.
	goal store.InboxItem
}

// newDraft returns the draft of the nth task of a delegation. The same arguments give the same key, and so the same workspace.
func newDraft(bot *bots.Bot, parent store.Conversation, d store.Delegation, n int, agent string) draft {
	key := parent.Key
	key.User = chat.UserID("task/" + hash(fmt.Sprint(d.CallKey, "/", n)))
	if agent == "" || agent == bot.Agent(key.Chat).Name() {
		return draft{key: key, model: parent.Model}
	}
	key.Agent = agent
	return draft{key: key}
}

// StartInBackground starts one task whose goal is a person's message, with all that came with it. The parent must be locked.
// If the error is a [*Refusal], nothing has been written.
func StartInBackground(tx *store.Tx, bot *bots.Bot, parent store.Conversation, item store.InboxItem, language chat.Language) (store.Task, error) {
	m := item.Message
	d := store.Delegation{
		CallKey: fmt.Sprintf("%s/%s", bot.Name, m.ID), Bot: bot.Name, Asker: m.Sender, Parent: parent.ID,
		Tree: m.ID, To: m.ReplyAddress(), Language: language, Background: true,
	}
	task := newDraft(bot, parent, d, 0, "")
	task.goal.Message = chat.Message{Text: m.Text, Authors: m.Authors, Attachments: m.Attachments, Quotes: m.Quotes, Quoted: m.Quoted, Root: m.Root}
	task.goal.AnswersInChat = item.AnswersInChat
	_, started, err := start(tx, bot, d, []draft{task})
	if err != nil {
		return store.Task{}, err
	}
	return started[0], nil
}

// start stores a delegation and makes its tasks due. If the error is a [*Refusal], nothing has been written.
func start(tx *store.Tx, bot *bots.Bot, d store.Delegation, drafts []draft) (store.Delegation, []store.Task, error) {
	if err := checkLimits(tx, bot, d, drafts); err != nil {
		return d, nil, err
	}
	d, err := tx.AddDelegation(d)
	if err != nil {
		return d, nil, err
	}
	started := make([]store.Task, len(drafts))
	for i, draft := range drafts {
		started[i], err = add(tx, bot, d, draft)
		if err != nil {
			return d, nil, err
		}
	}
	return d, started, nil
}

func checkLimits(tx *store.Tx, bot *bots.Bot, d store.Delegation, drafts []draft) error {
	limits := bot.TaskLimits
	if limits.MaxPerPerson == 0 {
		return &Refusal{turnedOff.In(d.Language)}
	}
	for _, draft := range drafts {
		count, err := tx.CountGoal(d, goalHash(draft))
		if err != nil {
			return err
		}
		if count >= maxSameGoal {
			return &Refusal{sameGoalAgain.In(d.Language, i18n.Quote(draft.goal.Message.Text), count)}
		}
	}
	spent, err := tx.TreeTokens(d)
	if err != nil {
		return err
	}
	if limits.TreeTokens > 0 && spent >= limits.TreeTokens {
		return &Refusal{TreeBudgetSpent.In(d.Language, limits.TreeTokens)}
	}
	open, err := tx.CountOpenTasks(bot.Name, d.Asker.ID)
	switch {
	case err != nil:
		return err
	case open.OfPerson+len(drafts) > limits.MaxPerPerson:
		return &Refusal{tooManyForPerson.In(d.Language, limits.MaxPerPerson, open.OfPerson)}
	case open.InAll+len(drafts) > limits.MaxTotal:
		return &Refusal{tooManyInAll.In(d.Language, limits.MaxTotal)}
	}
	return nil
}

// add creates a task's conversation, and puts its goal in the inbox.
func add(tx *store.Tx, bot *bots.Bot, d store.Delegation, draft draft) (store.Task, error) {
	title := i18n.Shorten(strings.Join(strings.Fields(draft.goal.Message.Text), " "), maxTitle)
	task, err := tx.AddTask(d, store.Task{Title: title, GoalHash: goalHash(draft)}, draft.key, draft.model)
	if err != nil {
		return task, err
	}
	if err := tx.Audit(store.AuditRecord{
		Bot: d.Bot, Conversation: task.ID, Person: d.Asker.ID, Action: "task.started", Subject: bot.AgentOf(draft.key).Name(), Detail: title,
	}); err != nil {
		return task, err
	}
	return task, accept(tx, d, task.ID, goalID(task.ID), draft.goal)
}

// accept puts an item in a conversation's inbox, as a message of the asker's that is answered where their own was.
func accept(tx *store.Tx, d store.Delegation, conversation int64, id chat.MessageID, item store.InboxItem) error {
	m := &item.Message
	m.ID = id
	m.Chat = d.To.Chat
	m.Thread = d.To.Thread
	m.Direct = d.To.Direct
	m.Anchor = cmp.Or(d.To.ReplyTo, chat.NoAnchor)
	m.Sender = d.Asker
	m.Created = tx.Now()
	item.Bot = d.Bot
	item.Conversation = conversation
	item.Delegation = d.ID
	item.State = store.Waiting
	item.Mode = store.Queue
	item.Language = d.Language
	return tx.Accept(item)
}

// newRequest returns the transcript's entry for a goal or a report.
func newRequest(bot *bots.Bot, d store.Delegation, now time.Time, text, context string, provenance transcript.Provenance) *transcript.User {
	request := bot.UserEntry(store.InboxItem{Message: chat.Message{Text: text, Sender: d.Asker, Direct: d.To.Direct, Created: now}})
	request.Context = context
	request.Provenance = &provenance
	return &request
}

func goalID(task int64) chat.MessageID { return chat.MessageID(fmt.Sprint("task/", task)) }

// goalHash is equal for goals that differ only in case, spacing or the punctuation at their end.
func goalHash(d draft) string {
	words := strings.Fields(strings.ToLower(d.goal.Message.Text))
	return hash(strings.TrimRight(strings.Join(words, " "), ".!?。！？"))
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Deadline returns when a delegation's tasks are out of time.
func Deadline(bot *bots.Bot, d store.Delegation) time.Time {
	return d.Started.Add(bot.TaskLimits.Timeout)
}

// Name returns the Markdown by which people know a task.
func Name(task store.Task) string { return fmt.Sprintf("`#%d` %s", task.ID, i18n.Quote(task.Title)) }

// NameInChat is [Name] for everyone in the chat that d was started in. It leaves out a goal that only the asker may see.
func NameInChat(d store.Delegation, task store.Task) string {
	if d.Privacy == transcript.Private {
		return fmt.Sprintf("`#%d`", task.ID)
	}
	return Name(task)
}

func countEnded(tasks []store.Task) (count int) {
	for _, task := range tasks {
		if !task.Ended.IsZero() {
			count++
		}
	}
	return count
}
