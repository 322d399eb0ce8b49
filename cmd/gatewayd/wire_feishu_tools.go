package main

import (
	"slices"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/platforms/feishu"
	"gatewayd/internal/platforms/feishu/account"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/connect"
	feishutools "gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/calendar"
	"gatewayd/internal/tools/feishu/docs"
	"gatewayd/internal/tools/feishu/messages"
	"gatewayd/internal/tools/feishu/people"
	"gatewayd/internal/tools/feishu/tables"
	"gatewayd/internal/tools/feishu/tasks"
)

// feishuToolDefinitions lists the tools that work in Feishu as the asker.
func (d *daemon) feishuToolDefinitions() []feishutools.Definition {
	return []feishutools.Definition{
		docs.Definition(d.documents), tables.Definition(),
		calendar.Definition(), tasks.Definition(), people.Definition(), messages.Definition(feishu.DecodeMessage),
	}
}

// newFeishuService returns what calls Feishu as the asker. The timeout is how long they have to answer a connection card.
func (d *daemon) newFeishuService(cfg *config.Config, timeout time.Duration) *feishutools.Service {
	return feishutools.NewService(feishutools.Options{
		Client:   d.feishuClient,
		Flow:     func(bot string) (connect.Flow, error) { return accountFlow(cfg, bot, nil) },
		Accounts: d.accounts,
		Timeout:  timeout,
	})
}

// feishuTools makes an agent's Feishu tools, by name.
func (d *daemon) feishuTools(cfg *config.Config, settings agent.Config) map[string]tools.Tool {
	service := d.newFeishuService(cfg, settings.ConnectionTimeout)
	byName := map[string]tools.Tool{}
	for _, definition := range d.feishuToolDefinitions() {
		byName[definition.Name] = service.Tool(definition)
	}
	return byName
}

// feishuClient returns the client of a bot's current adapter, or nil if the bot is not on Feishu.
func (d *daemon) feishuClient(bot string) *api.Client {
	if adapter, ok := (*d.adapters.Load())[bot].(*feishu.Adapter); ok {
		return adapter.Client()
	}
	return nil
}

// feishuRefresher returns what refreshes people's grants for a bot, or nil if the bot is not on Feishu.
func (d *daemon) feishuRefresher(bot string) connections.Refresher {
	client := d.feishuClient(bot)
	if client == nil {
		return nil
	}
	return account.NewFlow(client.App(), nil).Refresh
}

// feishuToolScopes returns the user scopes of each Feishu tool among the named tools.
func (d *daemon) feishuToolScopes(names []string) map[string][]string {
	byTool := map[string][]string{}
	for _, definition := range d.feishuToolDefinitions() {
		if slices.Contains(names, definition.Name) {
			byTool[definition.Name] = definition.Scopes
		}
	}
	return byTool
}

// toolsOfBot returns the built-in tools of every agent that answers for a bot.
func toolsOfBot(cfg *config.Config, bot config.Bot) []string {
	var names []string
	for _, agent := range bot.AgentNames() {
		names = append(names, cfg.Agents[agent].Tools...)
	}
	return names
}
