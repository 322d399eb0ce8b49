package slack

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
)

const networkFix = "check domain, and that this machine can reach Slack"

// appInToken captures the app's id in an app-level token.
var appInToken = regexp.MustCompile(`^xapp-\d+-(A[A-Z0-9]+)-`)

// capability is something that a bot does, with the OAuth scopes that it needs.
type capability struct {
	purpose string
	scopes  []string
	minor   bool
}

func capabilities() []capability {
	return []capability{
		{"send replies", []string{"chat:write"}, false},
		{"hear direct messages", []string{"im:history"}, false},
		{"hear mentions", []string{"app_mentions:read"}, false},
		{
			"follow channels, and avoid a double reply there after a timeout",
			[]string{"channels:history", "groups:history", "mpim:history"}, false,
		},
		{"start a direct chat", []string{"im:write"}, true},
		{"read and send files", []string{"files:read", "files:write"}, true},
		{"see and add reactions", []string{"reactions:read", "reactions:write"}, true},
		{"learn the names of people and channels", []string{"users:read", "channels:read", "groups:read", "mpim:read"}, true},
	}
}

// Diagnose tries both tokens and checks the scopes. It asks for a socket's address but does not dial it.
func (a *Adapter) Diagnose(ctx context.Context) []chat.Finding {
	c := newClient(a.client.config, executor.NewRenewable(executor.Options{}), a.metrics, false)
	c.pool.Arm(ctx)
	defer func() {
		_ = c.pool.Shutdown(ctx) // the pool is idle by now, so this cannot fail
		c.http.CloseIdleConnections()
	}()

	bot, err := c.authTest(ctx)
	if err != nil {
		return []chat.Finding{failedFinding("bot_token", err, botTokenFix), diagnoseAppToken(ctx, c, "")}
	}
	return append([]chat.Finding{
		{Subject: "bot_token", Detail: fmt.Sprintf("the bot is @%s in the workspace %s", bot.User, bot.Team)},
		diagnoseAppToken(ctx, c, bot.BotID),
	}, diagnoseScopes(bot.Header.Get("X-OAuth-Scopes"))...)
}

func failedFinding(subject string, err error, fix string) chat.Finding {
	if !needsOperator(err) {
		fix = networkFix
	}
	return chat.Finding{Subject: subject, Detail: err.Error(), Fix: fix}
}

func diagnoseAppToken(ctx context.Context, c *client, botID string) chat.Finding {
	const subject = "app_token"
	if _, err := c.socketURL(ctx); err != nil {
		return failedFinding(subject, err, appTokenFix)
	}
	if app := appInToken.FindStringSubmatch(c.config.AppToken); app != nil && botID != "" {
		bot, err := callForResult(ctx, c, opBotInfo, func(ctx context.Context) (*slackapi.Bot, error) {
			return c.api.GetBotInfoContext(ctx, slackapi.GetBotInfoParameters{Bot: botID})
		})
		if err == nil && bot.AppID != "" && bot.AppID != app[1] {
			return chat.Finding{
				Subject: subject,
				Detail:  fmt.Sprintf("it belongs to the app %s, and bot_token to %s", app[1], bot.AppID),
				Fix:     "take both tokens from the same app",
			}
		}
	}
	return chat.Finding{Subject: subject, Detail: "it can open Socket Mode connections"}
}

func diagnoseScopes(header string) (findings []chat.Finding) {
	const subject = "scopes"
	granted := strings.Split(strings.ReplaceAll(header, " ", ""), ",")
	for _, n := range capabilities() {
		missing := slices.DeleteFunc(n.scopes, func(scope string) bool { return slices.Contains(granted, scope) })
		if len(missing) > 0 {
			findings = append(findings, chat.Finding{
				Subject: subject, Detail: "the bot cannot " + n.purpose, Minor: n.minor,
				Fix: "add " + strings.Join(missing, ", ") + ` under "OAuth & Permissions", and reinstall the app`,
			})
		}
	}
	if findings == nil {
		return []chat.Finding{{Subject: subject, Detail: "all are granted"}}
	}
	return findings
}
