package commands

import (
	"errors"
	"slices"
	"strings"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

func busy(c *Call) error {
	switch mode := store.Mode(strings.ToLower(c.argument())); mode {
	case "":
	case store.Interrupt, store.Queue, store.Steer:
		c.Conversation.BusyMode = mode
	default:
		return c.misused()
	}
	mode := c.Bot.BusyMode(c.Conversation)
	return errors.Join(c.Tx.SaveChoices(c.Conversation), c.say(i18n.BusyMode(mode)))
}

func queue(c *Call) error { return c.forward(store.Queue) }

func steer(c *Call) error { return c.forward(store.Steer) }

// moa asks the advisors that the configuration names. A message can name none.
func moa(c *Call) error {
	if len(c.Bot.Agent(c.Conversation.Key.Chat).Config().Advisors) == 0 {
		return c.say(i18n.NoAdvisors)
	}
	c.Item.Advised = true
	return c.forward(store.Queue)
}

// forward passes the argument on as an ordinary message.
func (c *Call) forward(mode store.Mode) error {
	if c.argument() == "" {
		return c.misused()
	}
	c.Item.Command, c.Item.Mode = "", mode
	return nil
}

func model(c *Call) error {
	agent := c.Bot.Agent(c.Conversation.Key.Chat)
	allowed, name := agent.Models(), strings.ToLower(c.argument())
	choices := "`" + strings.Join(allowed, "`, `") + "`"
	switch {
	case name == "":
		return c.say(i18n.CurrentModel, agent.Model(c.Conversation.Model).Name(), choices)
	case !slices.Contains(allowed, name):
		return c.say(i18n.NoSuchModel, i18n.Quote(name), choices)
	}
	c.Conversation.Model = name
	return errors.Join(c.Tx.SaveChoices(c.Conversation), c.say(i18n.SwitchedModel, name))
}
