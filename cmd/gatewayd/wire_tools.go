package main

import (
	"maps"

	"gatewayd/internal/agent"
	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/messages"
	"gatewayd/internal/gateway/questions"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/ask"
	"gatewayd/internal/tools/connect"
	"gatewayd/internal/tools/delegate"
	"gatewayd/internal/tools/files"
	"gatewayd/internal/tools/message"
	"gatewayd/internal/tools/skill"
	"gatewayd/internal/tools/webfetch"
	"gatewayd/internal/tools/websearch"
)

// builtInTools makes the tools that are the same for every agent: all of [tools.BuiltIn]
// but delegate, those that read skills and those that use people's connections.
func (d *daemon) builtInTools(cfg *config.Config) map[string]tools.Tool {
	byName := map[string]tools.Tool{}
	for _, tool := range append(d.assistantTools(cfg),
		files.Read(), files.Write(), files.Edit(), files.List(), files.Search(), files.Send(),
		ask.New(questions.Service{Store: d.store, Bots: d.directory.Bot}),
		message.New(messages.Service{Store: d.store, Bots: d.directory.Bot}),
		webfetch.New(cfg.WebFetch), websearch.NewSearcher(cfg.WebSearch).Tool(),
	) {
		byName[tool.Spec().Name] = tool
	}
	return byName
}

// newToolbox returns the tools that an agent lists, and no others.
func (d *daemon) newToolbox(cfg *config.Config, settings agent.Config, builtIn map[string]tools.Tool, skills skill.Library) *tools.Toolbox {
	box := tools.ToolboxOptions{
		Sources: []tools.Source{d.mcp.Source(settings.MCP)}, Approval: settings.Approval, Redact: d.secrets.String, Log: d.log,
		Access: settings.ToolAccess, Memory: d.memory.Work,
	}
	targets := d.connectionTargets(cfg, settings.MCP)
	manager := connect.New(connect.Options{Targets: targets, Timeout: settings.ConnectionTimeout, Accounts: d.accounts})
	if len(targets) > 0 { // this source costs a query each time that the tools are listed
		box.Sources = append(box.Sources, d.mcp.PersonalSource(manager.Names(), manager))
	}
	byName := d.feishuTools(cfg, settings)
	byName[connections.ToolName] = manager.Tool()
	byName[delegate.Name] = delegate.New(settings.Delegates)
	maps.Copy(byName, skillTools(cfg, skills))
	maps.Copy(byName, builtIn)
	for _, name := range settings.Tools {
		box.Tools = append(box.Tools, byName[name])
	}
	if len(settings.Knowledge) > 0 {
		box.Tools = append(box.Tools, d.knowledgeTool(cfg, settings))
	}
	return tools.NewToolbox(box)
}
