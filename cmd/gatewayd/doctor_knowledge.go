package main

import (
	"context"
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/knowledge"
)

// knowledgeDiagnostics lists each base's sources, and tries its embedding model and its reranker.
func (d *daemon) knowledgeDiagnostics(cfg *config.Config) (diagnostics []diagnostic) {
	for _, base := range d.newBases(cfg) {
		diagnostics = append(diagnostics, diagnostic{"knowledge " + base.Name, func(ctx context.Context) (findings []chat.Finding) {
			for _, source := range base.Sources {
				findings = append(findings, diagnoseSource(ctx, source))
			}
			if base.Embedder != nil {
				findings = append(findings, diagnoseEmbedder(ctx, base))
			}
			if base.Reranker != nil {
				findings = append(findings, diagnoseReranker(ctx, base))
			}
			if !isSearched(cfg, base.Name) {
				findings = append(findings, chat.Finding{
					Subject: "agents", Detail: "none searches it", Fix: "list it under an agent's knowledge", Minor: true,
				})
			}
			return findings
		}})
	}
	return diagnostics
}

// A prober is a source that takes too long to list in full. Probe returns how many items its top level has.
type prober interface {
	Probe(context.Context) (int, error)
}

func probeSource(ctx context.Context, name string, source prober) chat.Finding {
	count, err := source.Probe(ctx)
	switch {
	case err != nil:
		return chat.Finding{Subject: name, Detail: err.Error(), Fix: "check the link, the app's scopes and its access"}
	case count == 0:
		return chat.Finding{Subject: name, Detail: "it is empty", Fix: "put documents in it", Minor: true}
	}
	return chat.Finding{Subject: name, Detail: fmt.Sprintf("items at its top level: %d", count)}
}

func diagnoseSource(ctx context.Context, source knowledge.Source) chat.Finding {
	if slow, ok := source.(prober); ok {
		return probeSource(ctx, source.Name(), slow)
	}
	const fix = "check that it is there, and that gatewayd may read it"
	listing, err := source.List(ctx, "")
	switch {
	case err != nil:
		return chat.Finding{Subject: source.Name(), Detail: err.Error(), Fix: fix}
	case len(listing.Gaps) > 0:
		return chat.Finding{Subject: source.Name(), Detail: listing.Gaps[0].Err.Error(), Fix: fix, Minor: true}
	case len(listing.Entries) == 0:
		return chat.Finding{Subject: source.Name(), Detail: "it is empty", Fix: "put documents in it, or mount it", Minor: true}
	}
	return chat.Finding{Subject: source.Name(), Detail: fmt.Sprintf("files: %d", len(listing.Entries))}
}

func diagnoseEmbedder(ctx context.Context, base *knowledge.Base) chat.Finding {
	vectors, err := base.Embedder.Embed(ctx, []string{"test"})
	if err != nil {
		fix := "check models." + base.Config.EmbeddingModel + ", and that its server offers /embeddings"
		return chat.Finding{Subject: "embeddings", Detail: err.Error(), Fix: fix}
	}
	return chat.Finding{Subject: "embeddings", Detail: fmt.Sprintf("%d dimensions", len(vectors[0]))}
}

func diagnoseReranker(ctx context.Context, base *knowledge.Base) chat.Finding {
	if _, err := base.Reranker.Rerank(ctx, "annual leave", []string{"Annual leave is 15 days.", "The canteen opens at noon."}); err != nil {
		return chat.Finding{Subject: "reranker", Detail: err.Error(), Fix: "check rerank_url, rerank_model and rerank_api_key"}
	}
	return chat.Finding{Subject: "reranker", Detail: "it answers"}
}

func isSearched(cfg *config.Config, base string) bool {
	for _, agent := range cfg.Agents {
		if slices.Contains(agent.Knowledge, base) {
			return true
		}
	}
	return false
}

// isEmbeddingModel reports whether a base embeds with the model, which is then not tried as a chat model.
func isEmbeddingModel(cfg *config.Config, model string) bool {
	for _, base := range cfg.Knowledge {
		if base.EmbeddingModel == model {
			return true
		}
	}
	return false
}
