package commands

import (
	"cmp"
	"errors"
	"fmt"

	"gatewayd/internal/assistant"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
)

var (
	noJobs      = i18n.Phrase{English: "You have no schedules here.", Chinese: "你在这里没有定时任务。"}
	noSuchJob   = i18n.Phrase{English: "You have no schedule #%d here.", Chinese: "你在这里没有定时任务 #%d。"}
	removedJob  = i18n.Phrase{English: "Removed schedule #%d.", Chinese: "已删除定时任务 #%d。"}
	howToChange = i18n.Phrase{
		English: "To change one: `/schedules pause|resume|remove number`",
		Chinese: "暂停、恢复或删除：`/schedules pause|resume|remove 编号`",
	}
	runsOnce      = i18n.Phrase{English: "once", Chinese: "一次"}
	runsEvery     = i18n.Phrase{English: "every %s", Chinese: "每 %s"}
	onWorkingDays = i18n.Phrase{English: " on working days", Chinese: "（仅工作日）"}
	runsNever     = i18n.Phrase{English: "no run in the coming year", Chinese: "未来一年内不会执行"}
	runsNext      = i18n.Phrase{English: "next %s", Chinese: "下次 %s"}
	runsNow       = i18n.Phrase{English: "due now", Chinese: "正在执行"}
	inAnotherChat = i18n.Phrase{English: ", in another chat", Chinese: "，在另一个会话中"}
	setBy         = i18n.Phrase{English: ", set by %s", Chinese: "，由 %s 设置"}
)

var pauseReasons = map[assistant.PauseReason]i18n.Phrase{
	assistant.PausedOnRequest: {English: "paused", Chinese: "已暂停"},
	assistant.PausedFailing:   {English: "paused after failing", Chinese: "因失败已暂停"},
	assistant.PausedNoAccess:  {English: "paused because its owner lost access", Chinese: "因所有者失去权限已暂停"},
	assistant.PausedDamaged:   {English: "paused because it is damaged", Chinese: "因存储记录损坏已暂停"},
	assistant.PausedNoTool:    {English: "paused because scheduling was turned off", Chinese: "因定时功能被关闭已暂停"},
}

func runSchedules(in *Invocation) error {
	verb, _, id := in.subcommand()
	if verb == "" || verb == "list" {
		return in.listJobs()
	}
	change := assistant.Change(verb)
	known := change == assistant.PauseJob || change == assistant.ResumeJob || change == assistant.RemoveJob
	if id == 0 || !known {
		return in.replyUsage()
	}
	job, err := in.Tx.ChangeJob(in.caller(), id, change)
	switch {
	case errors.Is(err, assistant.ErrNotFound):
		return in.reply(noSuchJob, id)
	case err != nil:
		return err
	case change == assistant.RemoveJob:
		return in.reply(removedJob, id)
	}
	return in.replyLines(in.jobLine(job))
}

func (in *Invocation) listJobs() error {
	jobs, err := in.Tx.Jobs(in.caller())
	if err != nil {
		return err
	}
	if len(jobs) == 0 {
		return in.reply(noJobs)
	}
	var lines []string
	for _, job := range jobs {
		lines = append(lines, "- "+in.jobLine(job))
	}
	return in.replyLines(i18n.Paragraphs(i18n.Lines(lines...), in.text(howToChange)))
}

func (in *Invocation) jobLine(job assistant.Job) string {
	frequency := in.jobFrequency(job)
	if job.Timetable.WorkingDays {
		frequency += in.text(onWorkingDays)
	}
	line := fmt.Sprintf("`#%d` %s: %s, %s", job.ID, i18n.Quote(job.Prompt), frequency, in.jobState(job))
	caller := in.caller()
	switch {
	case job.Owner.Person != caller.Person:
		return line + in.text(setBy, markdown.Escape(cmp.Or(job.Owner.Name, job.Owner.Person)))
	case job.Owner.Chat != caller.Chat:
		return line + in.text(inAnotherChat)
	}
	return line
}

func (in *Invocation) jobFrequency(job assistant.Job) string {
	switch {
	case job.Timetable.Cron != "":
		return markdown.Escape(job.Timetable.Cron)
	case job.Timetable.Once():
		return in.text(runsOnce)
	}
	return in.text(runsEvery, assistant.FormatDuration(job.Timetable.Every))
}

func (in *Invocation) jobState(job assistant.Job) string {
	next := in.Bot.Calendar.FirstRun(job.Timetable, job.Next)
	switch {
	case job.Paused != "":
		return in.text(pauseReasons[job.Paused])
	case job.Next.IsZero():
		return in.text(runsNow)
	case next.IsZero():
		return in.text(runsNever)
	}
	return in.text(runsNext, markdown.Escape(job.Timetable.FormatTime(next)))
}
