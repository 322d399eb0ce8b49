package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/config"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/server"
	"gatewayd/internal/tools/connect"
	"gatewayd/internal/tools/mcp"
)

// newAccounts returns the service that keeps people's connections. It makes their encryption key as soon as any
// server could need it, so that the key is in the next backup. A wrong key is only logged, since the bots work without it.
func (d *daemon) newAccounts(ctx context.Context) *accounts.Service {
	service := accounts.NewService(accounts.Options{
		Store: d.store, DataDir: d.dataDir, Secrets: d.secrets, Log: d.log, Registerer: d.metrics.registry,
	})
	if slices.ContainsFunc(slices.Collect(maps.Values(d.config.MCPServers)), mcp.Config.SignsIn) {
		if err := service.CheckKey(ctx); err != nil {
			d.log.Error("people's connections will not work", zap.Error(err))
		}
	}
	return service
}

// personalServers returns those of the named servers that people must first connect or install.
func personalServers(cfg *config.Config, names []string) map[string]mcp.Config {
	servers := map[string]mcp.Config{}
	for _, name := range names {
		if settings := cfg.MCPServers[name]; settings.Kind() != "" {
			servers[name] = settings
		}
	}
	return servers
}

func (d *daemon) newConnections(cfg *config.Config, servers map[string]mcp.Config, timeout time.Duration) *connect.Manager {
	return connect.New(connect.Options{
		Servers: servers, Timeout: timeout, Desk: d.accounts, Hub: d.mcp, RedirectURL: redirectURL(cfg),
		Feishu: func(name string, scopes []string) connect.Flow {
			bot := cfg.Bots[name]
			newFlow := platformWirings[bot.Platform].newAccountFlow
			if newFlow == nil {
				return nil
			}
			return newFlow(bot, scopes)
		},
	})
}

func redirectURL(cfg *config.Config) string { return cfg.HTTP.PublicURL + server.OAuthCallback }
