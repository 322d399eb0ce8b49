package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/tools/connect/oauth"
	"gatewayd/internal/tools/shell"
)

// toolDiagnostics lists a diagnostic for each MCP server, and one for the sandbox if an agent has the shell.
func toolDiagnostics(cfg *config.Config, offers serverOffers) (diagnostics []diagnostic) {
	for _, name := range slices.Sorted(maps.Keys(cfg.MCPServers)) {
		diagnostics = append(diagnostics, diagnostic{"mcp " + name, func(ctx context.Context) []chat.Finding {
			if cfg.MCPServers[name].SignsIn() {
				return []chat.Finding{diagnoseSignIn(ctx, cfg, name)}
			}
			offer, err := offers[name].get(ctx)
			if err != nil {
				fix := "check mcp_servers." + name + ", and that the server runs"
				return []chat.Finding{{Subject: "connection", Detail: err.Error(), Fix: fix}}
			}
			findings := []chat.Finding{{Subject: "connection", Detail: fmt.Sprintf("tools on offer: %d", len(offer.Tools))}}
			for _, warning := range offer.Warnings {
				findings = append(findings, chat.Finding{Subject: "tools", Detail: warning, Fix: "check mcp_servers." + name, Minor: true})
			}
			return findings
		}})
	}
	for _, agent := range cfg.Agents {
		if slices.Contains(agent.Tools, "shell") {
			return append(diagnostics, diagnostic{"shell", func(context.Context) []chat.Finding {
				return []chat.Finding{diagnoseSandbox(cfg.Shell)}
			}})
		}
	}
	return diagnostics
}

// diagnoseSignIn tries the steps of a server's sign-in that need no person.
func diagnoseSignIn(ctx context.Context, cfg *config.Config, name string) chat.Finding {
	server := cfg.MCPServers[name]
	if server.Kind() == connections.Feishu {
		return chat.Finding{Subject: "sign-in", Detail: "not tried: it needs a person's own Feishu account"}
	}
	issuer, err := oauth.Flow{Server: server}.Diagnose(ctx)
	if err != nil {
		fix := "check mcp_servers." + name + ", and that the server offers OAuth; " +
			"if its metadata is at fault, set oauth.authorization_url and oauth.token_url"
		return chat.Finding{Subject: "sign-in", Detail: err.Error(), Fix: fix}
	}
	return chat.Finding{Subject: "sign-in", Detail: "people sign in at " + issuer + ", and come back to " + redirectURL(cfg)}
}

func diagnoseSandbox(settings shell.Config) chat.Finding {
	if err := shell.Available(); err != nil {
		return chat.Finding{
			Subject: "sandbox", Detail: err.Error(), Minor: settings.Sandbox != "required",
			Fix: "run on Linux with Landlock enabled; shell.sandbox: optional runs commands unconfined",
		}
	}
	return chat.Finding{Subject: "sandbox", Detail: "available"}
}
