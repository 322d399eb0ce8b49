package schedules

import (
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/damage"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var scheduleDamaged = i18n.Phrase{
	English: "Your schedule %s is damaged in my storage, so I have paused it. Please ask me for it again, and remove this one: `/schedules remove %d`",
	Chinese: "你的定时任务 %s 在存储中已损坏，已暂停。请重新设置，并删除这一个：`/schedules remove %d`",
}

// reportDamaged tells the owner of a damaged job that it has been paused.
func reportDamaged(tx *store.Tx, bot *bots.Bot, job assistant.Job) error {
	language := bot.Language(i18n.Detect(job.Prompt))
	notice := chat.Reply{
		To:       runMessage(job, tx.Now()).ReplyAddress(),
		Language: language,
		Text:     scheduleDamaged.In(language, i18n.Quote(job.Prompt), job.ID),
	}
	return damage.Report(tx, bot.Log, bot.Outbox, store.NewDamage(store.ScheduleRow, bot.Name, job.Owner.Conversation, job.ID), notice)
}
