package telegram

import (
	"context"
	"fmt"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
)

// Diagnose tries the token, and looks for settings that keep messages from the bot.
// It does not poll, because that would interrupt a running daemon's poll.
func (a *Adapter) Diagnose(ctx context.Context) []chat.Finding {
	defer a.client.http.CloseIdleConnections()
	var me models.User
	err := a.client.callDirect(ctx, jsonRequest(getMe, nil, &me))
	switch {
	case err != nil && asCallError(err).wrongToken():
		return []chat.Finding{{
			Subject: "credentials",
			Detail:  err.Error(),
			Fix:     "set bot_token to the token that @BotFather shows under /mybots",
		}}
	case err != nil:
		return []chat.Finding{unreachable(err)}
	}
	return []chat.Finding{
		{Subject: "credentials", Detail: "the token is that of @" + me.Username},
		a.diagnoseWebhook(ctx),
		diagnoseGroups(me),
	}
}

func unreachable(err error) chat.Finding {
	return chat.Finding{Subject: "connection", Detail: err.Error(), Fix: "check domain, the network and HTTPS_PROXY"}
}

func (a *Adapter) diagnoseWebhook(ctx context.Context) chat.Finding {
	var info models.WebhookInfo
	if err := a.client.callDirect(ctx, jsonRequest(getWebhookInfo, nil, &info)); err != nil {
		return unreachable(err)
	}
	if info.URL != "" { // the URL is not shown, because it often contains the token
		return chat.Finding{
			Subject: "polling",
			Detail:  "a webhook is set, which forbids polling",
			Fix:     "remove it with the API's deleteWebhook",
		}
	}
	return chat.Finding{Subject: "polling", Detail: fmt.Sprintf("no webhook is set; updates waiting: %d", info.PendingUpdateCount)}
}

func diagnoseGroups(me models.User) chat.Finding {
	switch {
	case !me.CanJoinGroups:
		return chat.Finding{
			Subject: "groups", Minor: true,
			Detail: "the bot cannot be added to groups",
			Fix:    "send /setjoingroups to @BotFather",
		}
	case !me.CanReadAllGroupMessages:
		return chat.Finding{
			Subject: "groups", Minor: true,
			Detail: "privacy mode is on: in groups the bot hears replies and commands, but not mentions",
			Fix:    "disable it with /setprivacy at @BotFather and add the bot to its groups again, or make the bot an administrator",
		}
	default:
		return chat.Finding{Subject: "groups", Detail: "privacy mode is off, so the bot hears mentions"}
	}
}
