package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/config"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/platforms/feishu/account"
	"gatewayd/internal/server"
	"gatewayd/internal/tools/connect"
	"gatewayd/internal/tools/mcp"
)

// newDesk makes the key as soon as any server could need it, so that it is in the next backup.
// A wrong key costs people their connections, which is no reason to keep the bots from starting.
func (d *daemon) newDesk(ctx context.Context) *accounts.Service {
	desk := accounts.NewService(accounts.Options{Store: d.store, DataDir: d.dataDir, Secrets: d.secrets, Log: d.log, Registerer: d.metrics.registry})
	if slices.ContainsFunc(slices.Collect(maps.Values(d.config.MCPServers)), mcp.Config.SignsIn) {
		if err := desk.CheckKey(ctx); err != nil {
			d.log.Error("people's connections will not work", zap.Error(err))
		}
	}
	return desk
}

// personalServers picks, of the named servers, those that people must first connect or install.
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
		Servers: servers, Timeout: timeout, Desk: d.desk, Hub: d.mcp, RedirectURL: redirectURL(cfg),
		Feishu: func(name string, scopes []string) connect.Flow {
			bot := cfg.Bots[name]
			if bot.Platform != "feishu" {
				return nil
			}
			return account.NewFlow(bot.Feishu.App(), scopes)
		},
	})
}

func redirectURL(cfg *config.Config) string { return cfg.HTTP.PublicURL + server.OAuthCallback }
