package main

import (
	"context"
	"slices"

	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/moderation"
)

// knowledgeMasker returns the masker for what a base sends to its embedding model and its reranker. A base has one index
// for all agents, so it masks every kind that is masked by an agent that searches it, or that hands tasks to one that does.
func knowledgeMasker(cfg *config.Config, base string) moderation.Masker {
	searches := func(agent string) bool { return slices.Contains(cfg.Agents[agent].Knowledge, base) }
	var masker moderation.Masker
	for name, agent := range cfg.Agents {
		if searches(name) || slices.ContainsFunc(agent.Delegates, searches) {
			masker.Kinds = append(masker.Kinds, agent.Moderation.Masker().Kinds...)
		}
	}
	return masker
}

// moderationDiagnostic asks an agent's moderation service for a verdict.
func moderationDiagnostic(agent string, settings moderator.Config) diagnostic {
	return diagnostic{"agent " + agent, func(ctx context.Context) []chat.Finding {
		const subject = "moderation"
		if err := moderator.Probe(ctx, agent, settings); err != nil {
			return []chat.Finding{{
				Subject: subject, Detail: "the service gave no verdict: " + err.Error(),
				Fix: "check moderation.url and moderation.api_key",
			}}
		}
		return []chat.Finding{{Subject: subject, Detail: "the service gave a verdict"}}
	}}
}
