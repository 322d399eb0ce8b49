package main

import (
	"fmt"
	"path/filepath"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/config"
	"gatewayd/internal/llm"
	"gatewayd/internal/llm/anthropic"
	"gatewayd/internal/llm/openai"
	"gatewayd/internal/llm/responses"
)

func (d *daemon) newModels(cfg *config.Config) *llm.Catalog {
	return llm.NewCatalog(llm.Options{
		Models: cfg.Models, NewProvider: newProvider, Decoders: d.decoders, Log: d.log, Metrics: d.metrics.models,
	})
}

// providerConstructors has an entry for each value of a model's api setting.
var providerConstructors = map[string]func(llm.Config) llm.Provider{
	"openai":    func(model llm.Config) llm.Provider { return openai.New(model) },
	"anthropic": func(model llm.Config) llm.Provider { return anthropic.New(model) },
	"responses": func(model llm.Config) llm.Provider { return responses.New(model) },
}

func newProvider(model llm.Config) llm.Provider { return providerConstructors[model.API](model) }

func (d *daemon) newAgents(cfg *config.Config, models *llm.Catalog) (map[string]*agent.Agent, error) {
	builtIn := d.builtInTools(cfg)
	skills := loadSkills(cfg)
	for _, fault := range skills.Warnings {
		d.log.Warn("skipped a skill", zap.String("cause", fault))
	}
	agents := map[string]*agent.Agent{}
	for name, settings := range cfg.Agents {
		if settings.Workspace != "" {
			absolute, err := filepath.Abs(settings.Workspace)
			if err != nil {
				return nil, fmt.Errorf("agents.%s.workspace: %w", name, err)
			}
			settings.Workspace = absolute
		}
		rules, err := moderator.New(moderator.Options{Agent: name, Config: settings.Moderation, Log: d.log, Metrics: d.metrics.moderation})
		if err != nil {
			return nil, fmt.Errorf("agents.%s.moderation.%w", name, err)
		}
		agents[name] = agent.New(agent.Options{
			Name: name, Config: settings, Tools: d.newToolbox(cfg, settings, builtIn, skillsOf(settings, skills)), Metrics: d.metrics.agents,
			Models: func(name string) agent.Model { return models.Model(name) }, Moderator: rules,
		})
	}
	return agents, nil
}
