package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
)

// maxListedTasks bounds the lines of /tasks.
const maxListedTasks = 50

var (
	taskStarted = i18n.Phrase{
		English: "Started task %s. I will report here when it ends, and we can go on talking meanwhile. /tasks lists and stops tasks.",
		Chinese: "已开始任务 %s。完成后我会在这里汇报，期间可以继续对话。用 /tasks 可以查看或停止。",
	}
	noTasks       = i18n.Phrase{English: "You have no open tasks here.", Chinese: "你在这里没有进行中的任务。"}
	noSuchTask    = i18n.Phrase{English: "You have no open task #%d here.", Chinese: "你在这里没有进行中的任务 #%d。"}
	taskStopped   = i18n.Phrase{English: "Stopped task %s.", Chinese: "已停止任务 %s。"}
	tasksStopped  = i18n.Phrase{English: "Stopped %d tasks.", Chinese: "已停止 %d 个任务。"}
	taskProgress  = i18n.Phrase{English: "%s so far, %d tokens", Chinese: "已进行 %s，%d 个 token"}
	startedBy     = i18n.Phrase{English: ", started by %s", Chinese: "，由 %s 发起"}
	moreTasks     = i18n.Phrase{English: "- and %d more", Chinese: "- 另有 %d 个"}
	howToStopTask = i18n.Phrase{English: "To stop one: `/tasks stop number`", Chinese: "停止任务：`/tasks stop 编号`"}
	reportName    = i18n.Phrase{English: "Results of background tasks", Chinese: "后台任务的结果"}
	tasksGoOn     = i18n.Phrase{
		English: "Your background tasks go on. To stop them: `/tasks stop all`",
		Chinese: "你的后台任务仍在进行。停止请发送：`/tasks stop all`",
	}
)

// An openTask is a task that has not ended, with its delegation.
type openTask struct {
	store.Task
	of store.Delegation
}

func runBackground(in *Invocation) error {
	if in.argument() == "" {
		return in.replyUsage()
	}
	language := in.Bot.Language(cmp.Or(in.Item.Message.Language, i18n.Detect(in.argument()), in.Language))
	task, err := tasks.StartInBackground(in.Tx, in.Bot, in.Conversation, in.Item, language)
	if refusal, ok := errors.AsType[*tasks.Refusal](err); ok {
		return in.replyLines(refusal.Reason)
	}
	if err != nil {
		return err
	}
	return in.replyLines(taskStarted.In(language, tasks.Name(task)))
}

func runTasks(in *Invocation) error {
	open, err := in.openTasks()
	if err != nil {
		return err
	}
	verb, object, id := in.subcommand()
	switch {
	case verb == "" || verb == "list":
		return in.listTasks(open)
	case verb == "stop" && object == "all":
		return in.stopTasks(slices.DeleteFunc(open, func(t openTask) bool { return t.of.Asker.ID != in.sender() }))
	case verb != "stop" || id == 0:
		return in.replyUsage()
	}
	at := slices.IndexFunc(open, func(t openTask) bool { return t.ID == id })
	if at < 0 {
		return in.reply(noSuchTask, id)
	}
	return in.stopTasks(open[at : at+1])
}

// openTasks lists the tasks that the sender may see and stop here. Those are their own: all in their direct chat,
// and in a group those that were started there. An admin also has other people's in the same chat.
func (in *Invocation) openTasks() (open []openTask, err error) {
	var delegations []store.Delegation
	if in.Bot.IsAdmin(in.sender()) {
		delegations, err = in.Tx.OpenDelegations(in.Bot.Name)
	} else {
		delegations, err = in.Tx.OpenDelegationsOf(in.Bot.Name, in.sender())
	}
	if err != nil {
		return nil, err
	}
	m := in.Item.Message
	for _, d := range delegations {
		if d.To.Chat != m.Chat && (!m.Direct || d.Asker.ID != in.sender()) {
			continue
		}
		all, err := in.Tx.Tasks(d.ID)
		if err != nil {
			return nil, err
		}
		for _, task := range all {
			if task.Ended.IsZero() {
				open = append(open, openTask{Task: task, of: d})
			}
		}
	}
	return open, nil
}

func (in *Invocation) listTasks(open []openTask) error {
	if len(open) == 0 {
		return in.reply(noTasks)
	}
	var lines []string
	for _, task := range open[:min(len(open), maxListedTasks)] {
		line, err := in.taskLine(task)
		if err != nil {
			return err
		}
		lines = append(lines, line)
	}
	if len(open) > maxListedTasks {
		lines = append(lines, in.text(moreTasks, len(open)-maxListedTasks))
	}
	return in.replyLines(i18n.Paragraphs(i18n.Lines(lines...), in.text(howToStopTask)))
}

func (in *Invocation) taskLine(task openTask) (string, error) {
	c, err := in.Tx.Conversation(task.ID)
	if err != nil {
		return "", err
	}
	age := max(in.Tx.Now().Sub(task.of.Started).Round(time.Second), time.Second)
	line := fmt.Sprintf("- %s: %s", in.taskName(task), in.text(taskProgress, assistant.FormatDuration(age), c.Spent))
	switch asker := task.of.Asker; {
	case asker.ID != in.sender():
		line += in.text(startedBy, markdown.Escape(cmp.Or(asker.Name, string(asker.ID))))
	case task.of.To.Chat != in.Item.Message.Chat:
		line += in.text(inAnotherChat)
	}
	return line, nil
}

func (in *Invocation) taskName(task openTask) string {
	if in.Item.Message.Direct {
		return tasks.Name(task.Task)
	}
	return tasks.NameInChat(task.of, task.Task)
}

func (in *Invocation) stopTasks(open []openTask) error {
	for _, task := range open {
		if err := in.Tx.StopTask(task.ID); err != nil {
			return err
		}
	}
	switch len(open) {
	case 0:
		return in.reply(noTasks)
	case 1:
		return in.reply(taskStopped, in.taskName(open[0]))
	}
	return in.reply(tasksStopped, len(open))
}

// aboutBackgroundTasks returns a sentence for the reply to /stop if the sender has background tasks here, which it does not stop.
func (in *Invocation) aboutBackgroundTasks() (string, error) {
	delegations, err := in.Tx.OpenDelegationsOf(in.Bot.Name, in.sender())
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(delegations, func(d store.Delegation) bool { return d.Background && d.To.Chat == in.Item.Message.Chat }) {
		return in.text(tasksGoOn), nil
	}
	return "", nil
}
