package main

import (
	"maps"
	"slices"

	"gatewayd/internal/config"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/llm/retrieval"
)

func (d *daemon) newKnowledgeService() *knowledge.Service {
	return knowledge.NewService(knowledge.Options{Store: d.store, Log: d.log, Registerer: d.metrics.registry, Redact: d.secrets.String})
}

// newBases returns the knowledge bases in the order of their names. It contacts nothing.
func (d *daemon) newBases(cfg *config.Config) []*knowledge.Base {
	var bases []*knowledge.Base
	for _, name := range slices.Sorted(maps.Keys(cfg.Knowledge)) {
		settings := cfg.Knowledge[name]
		base := &knowledge.Base{Name: name, Config: settings}
		for _, path := range settings.Paths {
			base.Sources = append(base.Sources, knowledge.Folder{Path: path, LinkURL: settings.LinkURL, Reader: d.documents})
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
