package feishu

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
)

// botEnabled is the activate_status of a bot that can be used.
const botEnabled = 2

// Diagnose checks the app's set-up. It uses a client of its own, so the adapter need not be connected.
func (a *Adapter) Diagnose(ctx context.Context) []chat.Finding {
	pool := executor.NewRenewable(executor.Options{})
	pool.Arm(ctx)
	httpClient := outbound.NewHTTPClient(1)
	c := &client{Client: api.NewClient(api.Options{App: a.config.App(), Pool: pool, HTTP: httpClient, Log: zap.NewNop(), Metrics: a.metrics})}
	defer func() {
		_ = pool.Shutdown(ctx) // it has no task left to wait for
		httpClient.CloseIdleConnections()
	}()

	credentials := c.checkCredentials(ctx, a.config)
	if credentials.Fix != "" {
		return []chat.Finding{credentials}
	}
	findings := []chat.Finding{credentials, c.checkBot(ctx)}
	needed := append(scopes(), a.visibility.scopes()...)
	if len(a.toolScopes) > 0 && !a.visibility.Departments { // departments need the same scope
		needed = append(needed, scope{name: ScopeDeparture, neededFor: "hearing that a person has left the company"})
	}
	needed = append(needed, knowledgeScopes(a.knowledgeScopes)...)
	findings = append(findings, c.checkScopes(ctx, needed)...)
	findings = append(findings, c.checkUserScopes(ctx, a.toolScopes)...)
	return append(findings, c.checkEvents(ctx, a.config))
}

func (c *client) checkCredentials(ctx context.Context, config Config) chat.Finding {
	const subject = "credentials"
	err := c.CheckCredentials(ctx)
	switch {
	case api.IsWrongCredentials(err):
		return chat.Finding{Subject: subject, Detail: err.Error(), Fix: "check app_id, app_secret and domain (feishu or lark)"}
	case err != nil:
		return chat.Finding{Subject: subject, Detail: err.Error(), Fix: "check that this machine can reach " + config.baseURL()}
	default:
		return chat.Finding{Subject: subject, Detail: "accepted by " + config.baseURL()}
	}
}

func (c *client) checkBot(ctx context.Context) chat.Finding {
	const enable = "in the developer console, enable the app and its bot, and publish a version"
	bot, err := c.botInfo(ctx)
	switch {
	case err != nil:
		return chat.Finding{Subject: "bot", Detail: err.Error(), Fix: enable}
	case bot.Status != botEnabled:
		return chat.Finding{Subject: "bot", Detail: bot.Name + " is not enabled", Fix: enable}
	default:
		return chat.Finding{Subject: "bot", Detail: bot.Name + " is enabled"}
	}
}

func (c *client) checkScopes(ctx context.Context, needed []scope) (findings []chat.Finding) {
	var data struct {
		App struct {
			Scopes []struct {
				Name  string   `json:"scope"`
				Kinds []string `json:"token_types"`
			} `json:"scopes"`
		} `json:"app"`
	}
	query := larkcore.QueryParams{"lang": {"en_us"}}
	if err := c.Get(ctx, api.OpAppInfo, "/open-apis/application/v6/applications/:id", c.AppID(), query, &data); err != nil {
		return []chat.Finding{{Subject: "scopes", Detail: "cannot be read: " + err.Error(), Fix: grantAdvice(scopeSelfManage), Minor: true}}
	}
	granted := map[string]bool{scopeSelfManage: true} // the call worked, so the app has this scope or a wider one
	for _, s := range data.App.Scopes {
		granted[s.Name] = granted[s.Name] || len(s.Kinds) == 0 || slices.Contains(s.Kinds, "tenant")
	}
	hearsComments := commentScopes()[0].isAmong(granted)
	if hearsComments {
		needed = append(needed, commentScopes()...)
	}
	for _, s := range needed {
		if !s.isAmong(granted) {
			findings = append(findings, chat.Finding{
				Subject: "scopes",
				Detail:  s.name + " is missing, and needed for " + s.neededFor,
				Fix:     grantAdvice(s.name),
				Minor:   !s.essential,
			})
		}
	}
	if findings == nil {
		findings = []chat.Finding{{Subject: "scopes", Detail: "all are granted"}}
	}
	if !hearsComments {
		detail := "are not answered in documents, since the app lacks " + drive.ScopeCommentRead
		findings = append(findings, chat.Finding{Subject: "comments", Detail: detail})
	}
	if others := scopesBeyond(needed, granted); len(others) > 0 {
		findings = append(findings, chat.Finding{Subject: "scopes", Detail: "also granted, though not asked for: " + strings.Join(others, ", ")})
	}
	return findings
}

func scopesBeyond(needed []scope, granted map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(granted)), func(name string) bool {
		return !granted[name] || slices.Contains(ProfileScopes(), name) || slices.ContainsFunc(needed, func(s scope) bool { return s.name == name })
	})
}

func grantAdvice(scope string) string {
	return "in the developer console, grant " + scope + " and publish a version"
}

// checkEvents asks for a socket's URL but does not dial it, because an open socket would take a share of the bot's events.
func (c *client) checkEvents(ctx context.Context, config Config) chat.Finding {
	if config.Mode == modeWebhook {
		return chat.Finding{Subject: "events", Detail: "come by webhook, which only the developer console can try"}
	}
	req := &larkcore.ApiReq{
		HttpMethod: http.MethodPost,
		ApiPath:    larkws.GenEndpointUri,
		Body:       struct{ AppID, AppSecret string }{config.AppID, config.AppSecret},
	}
	if err := c.Call(ctx, api.OpEndpoint, req, &struct{}{}); err != nil {
		fix := "check that the app is a custom one, with fewer than 50 connections open"
		if api.HasCode(err, api.CodeWrongDomain) {
			fix = config.domainAdvice()
		}
		return chat.Finding{Subject: "socket", Detail: err.Error(), Fix: fix}
	}
	return chat.Finding{Subject: "socket", Detail: "Feishu offers a long connection"}
}
