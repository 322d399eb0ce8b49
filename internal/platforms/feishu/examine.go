package feishu

import (
	"context"
	"net/http"
	"slices"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
)

// botEnabled is the activate_status of a bot that can be used.
const botEnabled = 2

// Diagnose tries the app's set-up through a client of its own, so that the adapter need not be connected.
func (a *Adapter) Diagnose(ctx context.Context) []chat.Finding {
	pool := executor.NewRenewable(executor.Options{})
	pool.Arm(ctx)
	c := newClient(a.client.config, pool, newHealth(zap.NewNop(), a.metrics), a.metrics)
	defer func() {
		_ = pool.Shutdown(ctx) // it has no task left to wait for
		c.http.CloseIdleConnections()
	}()

	credentials := c.examineCredentials(ctx)
	if credentials.Fix != "" {
		return []chat.Finding{credentials}
	}
	return slices.Concat([]chat.Finding{credentials, c.examineBot(ctx)}, c.examineScopes(ctx, append(scopes(), a.reach.scopes()...)), []chat.Finding{c.examineEvents(ctx)})
}

func (c *client) examineCredentials(ctx context.Context) chat.Finding {
	f := chat.Finding{Subject: "credentials", Detail: "accepted by " + c.config.baseURL()}
	switch _, err := c.tokens.get(ctx); {
	case wrongCredentials(err):
		f.Detail, f.Fix = err.Error(), "check app_id, app_secret and domain (feishu or lark)"
	case err != nil:
		f.Detail, f.Fix = err.Error(), "check that this machine can reach "+c.config.baseURL()
	}
	return f
}

func (c *client) examineBot(ctx context.Context) chat.Finding {
	const enable = "in the developer console, enable the app and its bot, and publish a version"
	switch bot, err := c.botInfo(ctx); {
	case err != nil:
		return chat.Finding{Subject: "bot", Detail: err.Error(), Fix: enable}
	case bot.Status != botEnabled:
		return chat.Finding{Subject: "bot", Detail: bot.Name + " is not enabled", Fix: enable}
	default:
		return chat.Finding{Subject: "bot", Detail: bot.Name + " is enabled"}
	}
}

func (c *client) examineScopes(ctx context.Context, needed []scope) (findings []chat.Finding) {
	var data struct {
		App struct {
			Scopes []struct {
				Name  string   `json:"scope"`
				Kinds []string `json:"token_types"`
			} `json:"scopes"`
		} `json:"app"`
	}
	if err := c.get(ctx, opAppInfo, "/open-apis/application/v6/applications/:id", c.config.AppID, larkcore.QueryParams{"lang": {"en_us"}}, &data); err != nil {
		return []chat.Finding{{Subject: "scopes", Detail: "cannot be read: " + err.Error(), Fix: grantAdvice(scopeSelfManage), Minor: true}}
	}
	granted := map[string]bool{scopeSelfManage: true} // or one as good, since the call worked
	for _, s := range data.App.Scopes {
		granted[s.Name] = granted[s.Name] || len(s.Kinds) == 0 || slices.Contains(s.Kinds, "tenant")
	}
	for _, s := range needed {
		if !granted[s.name] && !slices.ContainsFunc(s.within, func(wider string) bool { return granted[wider] }) {
			findings = append(findings, chat.Finding{
				Subject: "scopes", Detail: s.name + " is missing, and needed for " + s.allows, Fix: grantAdvice(s.name), Minor: !s.essential,
			})
		}
	}
	if findings == nil {
		return []chat.Finding{{Subject: "scopes", Detail: "all are granted"}}
	}
	return findings
}

func grantAdvice(scope string) string {
	return "in the developer console, grant " + scope + " and publish a version"
}

// examineEvents asks for an endpoint and does not dial it: a connection would take a share of the events.
func (c *client) examineEvents(ctx context.Context) chat.Finding {
	if c.config.Mode == modeWebhook {
		return chat.Finding{Subject: "events", Detail: "come by webhook, which only the developer console can try"}
	}
	request := map[string]string{"AppID": c.config.AppID, "AppSecret": c.config.AppSecret}
	if err := c.callJSON(ctx, c.anonymous(opEndpoint), http.MethodPost, larkws.GenEndpointUri, request, &struct{}{}); err != nil {
		return chat.Finding{Subject: "socket", Detail: err.Error(), Fix: "check that the app is a custom one, with fewer than 50 connections open"}
	}
	return chat.Finding{Subject: "socket", Detail: "Feishu offers a long connection"}
}
