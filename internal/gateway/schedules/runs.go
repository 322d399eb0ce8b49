package schedules

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// maxFailures is how many runs in a row may end without an answer before their job is paused.
	maxFailures = 3

	silence = "NO_REPLY"
	runNote = "[From the gateway: this is schedule %d, which the person set earlier, due %s. Do it now; nobody is there to answer questions. " +
		"Your answer goes to the chat. If there is nothing worth saying, answer only %s.]"
)

var (
	keptFailing = i18n.Phrase{
		English: "I have paused your schedule %s, because its last %d runs did not finish. To start it again: `/schedules resume %d`",
		Chinese: "你的定时任务 %s 连续 %d 次未能完成，已暂停。恢复请发送：`/schedules resume %d`",
	}
	failedItsOnlyRun = i18n.Phrase{
		English: "Your schedule %s was due, and its run did not finish. To try again: `/schedules resume %d`",
		Chinese: "你的定时任务 %s 已到时间，但未能完成。重试请发送：`/schedules resume %d`",
	}
)

// Silent reports whether a run's answer is its way of saying nothing.
func Silent(answer string) bool { return strings.Trim(answer, " \t\r\n`*\"[].。") == silence }

// Conclude counts how the turn that answered item ended, if that was a job's run. It belongs in the
// transaction that ends the turn, and returns what to tell the owner after the turn's own reply, if anything.
func Conclude(tx *store.Tx, bot *bots.Bot, item store.InboxItem, end transcript.Outcome, language chat.Language) (store.Outgoing, error) {
	if item.Job == 0 {
		return store.Outgoing{}, nil
	}
	job, err := tx.LockJob(item.Job)
	if errors.Is(err, assistant.ErrNotFound) {
		return store.Outgoing{}, nil
	} else if err != nil {
		return store.Outgoing{}, err
	}
	notice, err := count(tx, bot, job, end, language)
	if notice == "" {
		return store.Outgoing{}, err
	}
	return bot.Outbox.Pack(item.Conversation, chat.Reply{To: item.Message.ReplyAddress(), Language: language, Text: notice}), err
}

func count(tx *store.Tx, bot *bots.Bot, job assistant.Job, end transcript.Outcome, language chat.Language) (notice string, err error) {
	failed := end != transcript.Answered && end != transcript.Stopped
	if job.Failures++; !failed {
		job.Failures = 0
	}
	switch once := job.Timetable.Once(); {
	case once && !failed:
		return "", tx.DeleteJob(job)
	case once:
		notice = failedItsOnlyRun.In(language, i18n.Quote(job.Prompt), job.ID)
	case job.Failures >= maxFailures:
		notice = keptFailing.In(language, i18n.Quote(job.Prompt), job.Failures, job.ID)
	default:
		return "", tx.SaveJob(job)
	}
	return notice, pause(tx, bot, job, assistant.Failing)
}

// pause stops a locked job on the gateway's own account.
func pause(tx *store.Tx, bot *bots.Bot, job assistant.Job, why assistant.Pause) error {
	bot.Log.Warn("pausing a job", zap.Int64("schedule", job.ID), zap.String("cause", string(why)))
	job.Paused, job.Next = why, time.Time{}
	return errors.Join(tx.SaveJob(job), tx.Audit(store.Audit{
		Bot: bot.Name, Conversation: job.Owner.Conversation, Action: "schedule.paused", Subject: strconv.FormatInt(job.ID, 10), Detail: string(why),
	}))
}
