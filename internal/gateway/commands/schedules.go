package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gatewayd/internal/assistant"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
)

var (
	helpSchedules = i18n.Phrase{English: "List your schedules, or change one", Chinese: "列出或更改你的定时任务"}
	noJobs        = i18n.Phrase{English: "You have no schedules here.", Chinese: "你在这里没有定时任务。"}
	noSuchJob     = i18n.Phrase{English: "You have no schedule #%d here.", Chinese: "你在这里没有定时任务 #%d。"}
	removedJob    = i18n.Phrase{English: "Removed schedule #%d.", Chinese: "已删除定时任务 #%d。"}
	howToChange   = i18n.Phrase{
		English: "To change one: `/schedules pause|resume|remove number`",
		Chinese: "暂停、恢复或删除：`/schedules pause|resume|remove 编号`",
	}

	runsOnce   = i18n.Phrase{English: "once", Chinese: "一次"}
	runsEvery  = i18n.Phrase{English: "every %s", Chinese: "每 %s"}
	runsNext   = i18n.Phrase{English: "next %s", Chinese: "下次 %s"}
	runsNow    = i18n.Phrase{English: "due now", Chinese: "正在执行"}
	runsAfar   = i18n.Phrase{English: ", in another chat", Chinese: "，在另一个会话中"}
	runsFor    = i18n.Phrase{English: ", set by %s", Chinese: "，由 %s 设置"}
	pauseWords = map[assistant.Pause]i18n.Phrase{
		assistant.OnRequest: {English: "paused", Chinese: "已暂停"},
		assistant.Failing:   {English: "paused after failing", Chinese: "因失败已暂停"},
		assistant.NoAccess:  {English: "paused because its owner lost access", Chinese: "因所有者失去权限已暂停"},
		assistant.NoTool:    {English: "paused because scheduling was turned off", Chinese: "因定时功能被关闭已暂停"},
	}
)

func schedules(c *Call) error {
	verb, _, id := c.order()
	change := assistant.Change(verb)
	if verb == "" || verb == "list" {
		return c.listJobs()
	}
	if id == 0 || !slices.Contains([]assistant.Change{assistant.PauseJob, assistant.ResumeJob, assistant.RemoveJob}, change) {
		return c.misused()
	}
	job, err := c.Tx.ChangeJob(c.asker(), id, change)
	switch {
	case errors.Is(err, assistant.ErrNotFound):
		return c.say(noSuchJob, id)
	case err != nil:
		return err
	case change == assistant.RemoveJob:
		return c.say(removedJob, id)
	}
	return c.answer(c.jobLine(job))
}

func (c *Call) listJobs() error {
	jobs, err := c.Tx.Jobs(c.asker())
	if err != nil || len(jobs) == 0 {
		return errors.Join(err, c.say(noJobs))
	}
	var lines []string
	for _, job := range jobs {
		lines = append(lines, "- "+c.jobLine(job))
	}
	return c.answer(i18n.Paragraphs(i18n.Lines(lines...), c.word(howToChange)))
}

func (c *Call) jobLine(job assistant.Job) string {
	t, how := job.Timetable, c.word(runsOnce)
	if t.Cron != "" {
		how = markdown.Escape(t.Cron)
	} else if !t.Once() {
		how = c.word(runsEvery, assistant.Span(t.Every))
	}
	state := c.word(runsNext, markdown.Escape(t.Clock(job.Next)))
	if job.Paused != "" {
		state = c.word(pauseWords[job.Paused])
	} else if job.Next.IsZero() {
		state = c.word(runsNow)
	}
	if owner, here := job.Owner, c.asker(); owner.Person != here.Person {
		state += c.word(runsFor, markdown.Escape(cmp.Or(owner.Name, owner.Person)))
	} else if owner.Chat != here.Chat {
		state += c.word(runsAfar)
	}
	return fmt.Sprintf("`#%d` %s: %s, %s", job.ID, i18n.Quote(job.Prompt), how, state)
}
