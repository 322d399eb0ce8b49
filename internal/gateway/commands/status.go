package commands

import (
	"errors"
	"time"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

func status(c *Call) error {
	entries, err := c.Tx.Recent(c.Conversation)
	if err != nil {
		return err
	}
	waiting, err := c.Tx.CountWaiting(c.Conversation.ID)
	if err != nil {
		return err
	}
	doing := c.word(i18n.NothingRunning)
	if turn := transcript.OpenTurn(entries); turn != nil {
		doing = c.word(i18n.Running, c.describe(turn), c.Tx.Now().Sub(turn[0].At).Round(time.Second), len(turn.Rounds())+1)
	}
	agent := c.Bot.Agent(c.Conversation.Key.Chat)
	used, window := agent.Fullness(entries, c.Conversation.Model)
	return c.answer(doing, c.word(i18n.Status,
		waiting, used*100/window, used, window, agent.Model(c.Conversation.Model).Name(), c.Bot.BusyMode(c.Conversation)))
}

func whoami(c *Call) error {
	may := func(held bool) string {
		if held {
			return c.word(i18n.Yes)
		}
		return c.word(i18n.No)
	}
	return c.say(i18n.Whoami, c.sender(), c.Conversation.Key.Chat, may(c.Bot.IsApprover(c.sender())), may(c.Bot.IsAdmin(c.sender())))
}

func usage(c *Call) error {
	payer := c.Bot.Payer(c.Conversation, c.sender())
	here, hereErr := c.Tx.SpentInConversation(payer)
	today, todayErr := c.Tx.SpentByPerson(payer)
	if err := errors.Join(hereErr, todayErr); err != nil {
		return err
	}
	var budget string
	if limit := c.Bot.Agent(c.Conversation.Key.Chat).Config().Budget.UserDailyTokens; limit > 0 {
		budget = c.word(i18n.BudgetLeft, max(0, limit-today.Total()), limit, i18n.FormatTime(c.Tx.Tomorrow()))
	}
	return c.answer(c.word(i18n.UsageHere, c.spending(here)), c.word(i18n.UsageToday, c.spending(today)), budget)
}

func (c *Call) spending(s store.Spending) string {
	text := c.word(i18n.Spending, s.Input, s.Cached, s.Output, s.Requests)
	if s.Cost > 0 {
		text += c.word(i18n.Cost, s.Cost)
	}
	return text
}
