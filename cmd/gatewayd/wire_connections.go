package main

import (
	"context"
	"maps"
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/server"
	"gatewayd/internal/tools/connect"
	"gatewayd/internal/tools/connect/mcptarget"
	"gatewayd/internal/tools/mcp"
)

// newAccounts returns the service that keeps people's connections. It makes their encryption key as soon as any
// server or tool could need it, so that the key is in the next backup. A wrong key is only logged, since the bots work without it.
func (d *daemon) newAccounts(ctx context.Context) *accounts.Service {
	service := accounts.NewService(accounts.Options{
		Store: d.store, DataDir: d.dataDir, Secrets: d.secrets, Log: d.log, Registerer: d.metrics.registry,
	})
	needsKey := slices.ContainsFunc(slices.Collect(maps.Values(d.config.MCPServers)), mcp.Config.SignsIn)
	for _, settings := range d.config.Agents {
		needsKey = needsKey || len(d.feishuToolScopes(settings.Tools)) > 0
	}
	if needsKey {
		if err := service.CheckKey(ctx); err != nil {
			d.log.Error("people's connections will not work", zap.Error(err))
		}
	}
	return service
}

// connectionTargets returns those of the named servers that people must first connect or install.
func (d *daemon) connectionTargets(cfg *config.Config, servers []string) map[string]connect.Target {
	platformFlow := func(botName string, scopes []string) (connect.Flow, error) {
		return accountFlow(cfg, botName, scopes)
	}
	targets := map[string]connect.Target{}
	for _, name := range servers {
		if settings := cfg.MCPServers[name]; settings.Kind() != "" {
			targets[name] = mcptarget.Target{
				Name: name, Server: settings, Hub: d.mcp, RedirectURL: redirectURL(cfg), PlatformFlow: platformFlow,
			}
		}
	}
	return targets
}

// accountFlow returns the sign-in to a person's own account on a bot's platform.
func accountFlow(cfg *config.Config, botName string, scopes []string) (connect.Flow, error) {
	bot := cfg.Bots[botName]
	newFlow := platformWirings[bot.Platform].newAccountFlow
	if newFlow == nil {
		return nil, connections.Failure{Reason: "it needs a Feishu account, and this bot is not on Feishu", Permanent: true}
	}
	return newFlow(bot, scopes), nil
}

func redirectURL(cfg *config.Config) string { return cfg.HTTP.PublicURL + server.OAuthCallback }
