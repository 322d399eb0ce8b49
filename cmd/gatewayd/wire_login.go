package main

import (
	"context"

	"gatewayd/internal/config"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/server/login"
)

// applyAccess gives the guard the keys, the members and the sign-in provider of cfg.
func (d *daemon) applyAccess(ctx context.Context, cfg *config.Config) {
	d.http.guard.Apply(ctx, cfg.HTTP.Access, newLoginProvider(cfg))
}

// newLoginProvider returns nil if nobody can sign in.
func newLoginProvider(cfg *config.Config) login.Provider {
	settings := cfg.HTTP.Login
	if !settings.Enabled() {
		return nil
	}
	client := outbound.NewHTTPClient(1)
	client.CheckRedirect = outbound.NoRedirects // a redirect would carry the client's secret elsewhere
	if settings.Feishu == "" {
		return login.NewOIDC(settings.OIDC, client)
	}
	bot := cfg.Bots[settings.Feishu].Feishu
	return login.Feishu{OAuth: api.OAuth{App: bot.App(), HTTP: client}, Lark: bot.Domain == "lark"}
}
