package main

import (
	"gatewayd/internal/agent"
	"gatewayd/internal/config"
	"gatewayd/internal/platforms/feishu"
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

// feishuTools makes an agent's Feishu tools, by name.
func (d *daemon) feishuTools(cfg *config.Config, settings agent.Config) map[string]tools.Tool {
	service := feishutools.NewService(feishutools.Options{
		Client:   d.feishuClient,
		Flow:     func(bot string) (connect.Flow, error) { return accountFlow(cfg, bot, nil) },
		Accounts: d.accounts,
		Timeout:  settings.ConnectionTimeout,
	})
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
