package main

import (
	"context"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/server/guard"
	"gatewayd/internal/server/login"
)

// loginDiagnostic tries the OpenID Connect provider, if there is one. A Feishu app is tried with its bot.
func loginDiagnostic(cfg *config.Config) diagnostic {
	return diagnostic{"sign-in", func(ctx context.Context) []chat.Finding {
		provider, isOIDC := newLoginProvider(cfg).(*login.OIDC)
		if !isOIDC {
			return nil
		}
		redirect := cfg.HTTP.PublicURL + guard.CallbackPath
		if err := provider.Check(ctx, redirect); err != nil {
			return []chat.Finding{{Subject: "provider", Detail: err.Error(), Fix: "check issuer, client_id and client_secret under http.login.oidc"}}
		}
		return []chat.Finding{{Subject: "provider", Detail: "it answers, and does not refuse the client; it must list the redirect URL " + redirect}}
	}}
}
