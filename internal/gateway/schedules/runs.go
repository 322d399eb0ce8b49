package schedules

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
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

	// runNote follows a job's prompt, and tells the model that this is a scheduled run.
	runNote = "[From the gateway: this is schedule %d, which the person set earlier, due %s. Do it now; nobody is there to answer questions. " +
		"Your answer goes to the chat. If there is nothing worth saying, answer only %s.]"
)

var (
	pausedAfterFailures = i18n.Phrase{
		English: "I have paused your schedule %s, because its last %d runs did not finish. To start it again: `/schedules resume %d`",
		Chinese: "你的定时任务 %s 连续 %d 次未能完成，已暂停。恢复请发送：`/schedules resume %d`",
	}
	onlyRunFailed = i18n.Phrase{
		English: "Your schedule %s was due, and its run did not finish. To try again: `/schedules resume %d`",
		Chinese: "你的定时任务 %s 已到时间，但未能完成。重试请发送：`/schedules resume %d`",
	}
)

// runMessage makes up the message that asks for a job's run.
func runMessage(job assistant.Job, now time.Time) chat.Message {
	return chat.Message{
		ID:        chat.MessageID(fmt.Sprintf("schedule/%d/%d", job.ID, now.UnixMilli())),
		Chat:      chat.ChatID(job.Owner.Chat),
		Thread:    chat.ThreadID(job.Thread),
		Direct:    job.Owner.Direct,
		Sender:    chat.Person{ID: chat.UserID(job.Owner.Person), Name: job.Owner.Name},
		Created:   now,
		Text:      job.Prompt + "\n\n" + fmt.Sprintf(runNote, job.ID, job.Timetable.FormatTime(job.Next), transcript.NoReply),
		Mentioned: true,
		Anchor:    cmp.Or(chat.MessageID(job.ReplyTo), chat.NoAnchor),
	}
}

// RecordRunEnd records how a job's run ended, and does nothing if item is not a run. It belongs in the transaction
// that ends the turn. It returns a notice for the job's owner, often empty, to enqueue after the turn's own reply.
func RecordRunEnd(
	tx *store.Tx, bot *bots.Bot, item store.InboxItem, end transcript.Outcome, language chat.Language,
) (store.OutboxReply, error) {
	if item.Job == 0 {
		return store.OutboxReply{}, nil
	}
	job, err := tx.LockJob(item.Job)
	if errors.Is(err, assistant.ErrNotFound) { // the job was removed during its run
		return store.OutboxReply{}, nil
	}
	if err != nil {
		return store.OutboxReply{}, err
	}
	if job.Damaged { // the scheduler sets it aside
		job.Next = tx.Now()
		return store.OutboxReply{}, tx.SaveJob(job)
	}
	if end == transcript.Answered || end == transcript.Stopped {
		return store.OutboxReply{}, recordSuccess(tx, job)
	}
	notice, err := recordFailure(tx, bot, job, language)
	if err != nil || notice == "" {
		return store.OutboxReply{}, err
	}
	return bot.Outbox.Pack(item.Conversation, chat.Reply{To: item.Message.ReplyAddress(), Language: language, Text: notice}), nil
}

// recordSuccess clears a locked job's count of failures, or deletes the job if that was its only run.
func recordSuccess(tx *store.Tx, job assistant.Job) error {
	if job.Timetable.Once() {
		return tx.DeleteJob(job)
	}
	job.Failures = 0
	return tx.SaveJob(job)
}

// recordFailure counts a failed run of a locked job. If it pauses the job, it returns what to tell the owner.
func recordFailure(tx *store.Tx, bot *bots.Bot, job assistant.Job, language chat.Language) (notice string, err error) {
	job.Failures++
	switch {
	case job.Timetable.Once():
		notice = onlyRunFailed.In(language, i18n.Quote(job.Prompt), job.ID)
	case job.Failures >= maxFailures:
		notice = pausedAfterFailures.In(language, i18n.Quote(job.Prompt), job.Failures, job.ID)
	default:
		return "", tx.SaveJob(job)
	}
	return notice, pauseJob(tx, bot, job, assistant.PausedFailing)
}

// pauseJob pauses a locked job that nobody asked to pause, and records the reason in the audit log.
func pauseJob(tx *store.Tx, bot *bots.Bot, job assistant.Job, reason assistant.PauseReason) error {
	bot.Log.Warn("pausing a job", zap.Int64("schedule", job.ID), zap.String("cause", string(reason)))
	job.Paused = reason
	job.Next = time.Time{}
	if err := tx.SaveJob(job); err != nil {
		return err
	}
	return tx.Audit(store.AuditRecord{
		Bot:          bot.Name,
		Conversation: job.Owner.Conversation,
		Action:       "schedule.paused",
		Subject:      strconv.FormatInt(job.ID, 10),
		Detail:       string(reason),
	})
}
