package main

import (
	"context"

	"gatewayd/internal/config"
	"gatewayd/internal/gateway/retention"
	"gatewayd/internal/workspace"
)

func (d *daemon) startSweeper(ctx context.Context) *retention.Sweeper {
	return retention.Start(ctx, retention.Options{
		Store: d.store, Workspaces: d.workspaces(), Log: d.log, Registerer: d.metrics.registry,
	}, retentionPolicy(d.config))
}

// workspaces returns the folder that holds the conversations' private workspaces.
func (d *daemon) workspaces() string { return workspace.PrivateRoot(d.dataDir) }

func retentionPolicy(cfg *config.Config) retention.Policy {
	policy := retention.Policy{Config: cfg.Retention}
	for _, agent := range cfg.Agents {
		if agent.Workspace != "" {
			policy.Shared = append(policy.Shared, agent.Workspace)
		}
	}
	return policy
}
