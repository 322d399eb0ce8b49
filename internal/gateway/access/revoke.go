package access

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// NotAllowed is the reason stored with a message whose sender has no access.
const NotAllowed = "not_allowed"

var workEnded = i18n.Phrase{
	English: "An admin has revoked your access, so I will not finish your open requests here.",
	Chinese: "管理员已撤销你的使用权限，你在这里尚未完成的请求不再处理。",
}

var tasksEnded = i18n.Phrase{
	English: "An admin has revoked your access, so I have stopped your background tasks here.",
	Chinese: "管理员已撤销你的使用权限，你在这里的后台任务已停止。",
}

// endWorkOf ends a person's open work in every chat where they no longer have access.
func endWorkOf(tx *store.Tx, bot *bots.Bot, person chat.UserID) error {
	if err := endBackgroundTasksOf(tx, bot, person); err != nil {
		return err
	}
	open, err := tx.OpenItemsOf(bot.Name, person)
	if err != nil {
		return err
	}
	for i, item := range open {
		if i > 0 && open[i-1].Conversation == item.Conversation {
			continue
		}
		allowed, err := Recheck(tx, bot, person, item.Message.Chat)
		if err != nil {
			return err
		}
		if allowed || (item.Message.Sender.IsBot && bot.ListsBot(person)) {
			continue
		}
		if err := endWorkIn(tx, bot, item.Conversation, item.Message); err != nil {
			return err
		}
	}
	return nil
}

// endBackgroundTasksOf stops a person's background tasks in every chat where they no longer have access, and tells them once in each.
// Those tasks get no report.
func endBackgroundTasksOf(tx *store.Tx, bot *bots.Bot, person chat.UserID) error {
	open, err := tx.OpenDelegationsOf(bot.Name, person)
	if err != nil {
		return err
	}
	for _, d := range open {
		allowed, err := Recheck(tx, bot, person, d.To.Chat)
		if err != nil {
			return err
		}
		if allowed || !d.Background {
			continue
		}
		closed, err := tx.CloseBackgroundOf(bot.Name, person, d.To.Chat)
		if err != nil {
			return err
		}
		if len(closed) == 0 { // they were closed with an earlier one of the same chat
			continue
		}
		if err := bot.Outbox.Post(tx, d.Parent, chat.Reply{To: d.To, Language: d.Language, Text: tasksEnded.In(d.Language)}); err != nil {
			return err
		}
	}
	return nil
}

// endWorkIn cancels the waiting messages of m's sender in one conversation, stops their turn there, and tells them so.
func endWorkIn(tx *store.Tx, bot *bots.Bot, conversation int64, m chat.Message) error {
	c, err := tx.LockConversation(conversation)
	if err != nil {
		return err
	}
	cancelled, err := cancelWaiting(tx, c, m.Sender.ID)
	if err != nil {
		return err
	}
	stopped, err := stopTurn(tx, bot, c, m.Sender.ID)
	if err != nil {
		return err
	}
	if !cancelled && !stopped {
		return nil
	}
	language := bot.Language(c.Language)
	return bot.Outbox.Post(tx, c.ID, chat.Reply{To: m.ReplyAddress(), Language: language, Text: workEnded.In(language)})
}

// cancelWaiting cancels a person's waiting messages in a locked conversation, and reports whether there were any.
func cancelWaiting(tx *store.Tx, c store.Conversation, person chat.UserID) (cancelled bool, err error) {
	waiting, err := tx.Items(c.ID, store.Waiting)
	if err != nil {
		return false, err
	}
	for _, item := range waiting {
		if item.Message.Sender.ID != person {
			continue
		}
		if _, err := tx.Settle(item.ID, store.Cancelled, NotAllowed); err != nil {
			return false, err
		}
		cancelled = true
	}
	return cancelled, nil
}

// stopTurn stops a locked conversation's open turn if it is the person's, and reports whether it did.
// It closes the turn's waits at once, such as a pending approval, because the turn itself may not get a worker soon.
func stopTurn(tx *store.Tx, bot *bots.Bot, c store.Conversation, person chat.UserID) (stopped bool, err error) {
	taken, err := tx.Items(c.ID, store.Taken)
	if err != nil {
		return false, err
	}
	if len(taken) == 0 || taken[0].Message.Sender.ID != person || c.Stopping {
		return false, nil
	}
	if err := tx.StopTurn(c.ID); err != nil {
		return false, err
	}
	return true, bot.Waits.CloseAll(tx, c)
}
