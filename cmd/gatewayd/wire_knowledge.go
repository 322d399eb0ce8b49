package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/knowledge"
	feishusource "gatewayd/internal/knowledge/feishu"
	"gatewayd/internal/llm/retrieval"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	feishutools "gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/searchknowledge"
)

func (d *daemon) newKnowledgeService() *knowledge.Service {
	return knowledge.NewService(knowledge.Options{Store: d.store, Log: d.log, Registerer: d.metrics.registry, Redact: d.secrets.String})
}

// newBases returns the knowledge bases in the order of their names. It contacts nothing.
func (d *daemon) newBases(cfg *config.Config) []*knowledge.Base {
	var bases []*knowledge.Base
	for _, name := range slices.Sorted(maps.Keys(cfg.Knowledge)) {
		settings := cfg.Knowledge[name]
		base := &knowledge.Base{Name: name, Config: settings, Masker: knowledgeMasker(cfg, name)}
		for _, path := range settings.Paths {
			base.Sources = append(base.Sources, knowledge.Folder{Path: path, LinkURL: settings.LinkURL, Reader: d.documents})
		}
		for _, link := range settings.Feishu {
			base.Sources = append(base.Sources, d.newFeishuSource(cfg, settings, link))
		}
		if settings.EmbeddingModel != "" {
			base.Embedder = retrieval.NewEmbedder(cfg.Models[settings.EmbeddingModel])
		}
		if settings.RerankURL != "" {
			base.Reranker = retrieval.NewReranker(settings.RerankURL, settings.RerankModel, settings.RerankAPIKey)
		}
		bases = append(bases, base)
	}
	return bases
}

func (d *daemon) newFeishuSource(cfg *config.Config, settings knowledge.Config, link string) knowledge.Source {
	name := cfg.FeishuBotOf(settings)
	bot := cfg.Bots[name]
	caller := d.feishuApps.Caller(bot.Feishu.App(), bot.Pacing, d.metrics.platforms.Bot(chat.BotID(name)))
	source := feishusource.Source{Link: link, Caller: caller, Reader: d.documents}
	if !settings.FeishuCheckAccess {
		return source
	}
	service := d.newFeishuService(cfg, 0) // it shows no card
	visible := func(ctx context.Context, asker knowledge.Asker, refs []drive.Ref) ([]drive.Item, error) {
		items, err := service.Visible(ctx, connections.Person{Bot: asker.Bot, ID: asker.User}, refs)
		if feishutools.LacksConsent(err) {
			return nil, fmt.Errorf("%w: %w", knowledge.ErrNotConnected, err)
		}
		return items, err
	}
	return feishusource.Guarded{Source: source, Visible: visible}
}

// knowledgeTool returns search_knowledge for the bases that an agent lists.
func (d *daemon) knowledgeTool(cfg *config.Config, settings agent.Config) tools.Tool {
	library := d.knowledge.LibraryOf(d.newBases(cfg)).Only(settings.Knowledge...)
	return searchknowledge.New(library, d.newFeishuService(cfg, settings.ConnectionTimeout).WithConsent)
}

// knowledgeScopes returns the tenant scopes that a bot's app needs for the bases that it reads, sorted.
func knowledgeScopes(cfg *config.Config, bot string) []string {
	var scopes []string
	for _, base := range cfg.Knowledge {
		if cfg.FeishuBotOf(base) != bot {
			continue
		}
		for _, link := range base.Feishu {
			scopes = append(scopes, feishusource.Scopes(link)...)
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// knowledgeToolScopes returns the user scopes of search_knowledge, by its name, if it checks access for any agent of a bot.
func knowledgeToolScopes(cfg *config.Config, bot config.Bot) map[string][]string {
	var bases []string
	for _, agent := range bot.AgentNames() {
		bases = append(bases, cfg.Agents[agent].Knowledge...)
	}
	if !slices.ContainsFunc(bases, func(name string) bool { return cfg.Knowledge[name].FeishuCheckAccess }) {
		return nil
	}
	return map[string][]string{searchknowledge.Name: {drive.ScopeMetadata}}
}
