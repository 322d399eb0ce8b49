package dingtalk

import (
	"context"
	"errors"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
)

// The permissions that the adapter needs.
const (
	scopeSend        = "qyapi_robot_sendmsg"
	scopeCards       = "Card.Instance.Write"
	scopeStreaming   = "Card.Streaming.Write"
	scopeDepartments = "qyapi_get_department_list"
)

const (
	credentialsFix = `copy client_id and client_secret from the app's "Credentials and Basic Information" page at open-dev.dingtalk.com`
	networkFix     = "check domain, and that this machine can reach DingTalk"
	robotFix       = "add a robot to the app, choose Stream mode, and publish the app"
	addressFix     = `add this machine's public address on the app's "Security Settings" page`
	quotaFix       = "wait for the next month, or raise the company's quota at open-dev.dingtalk.com"
	// unknownID names no group, card or person. A call with it shows whether the app has a permission, and changes nothing.
	unknownID = "gatewayd-doctor"
)

// Diagnose tries the credentials and the permissions. It asks for a socket's address but does not dial it.
func (a *Adapter) Diagnose(ctx context.Context) []chat.Finding {
	c := newClient(a.options.Config, executor.NewRenewable(executor.Options{}), a.metrics, false)
	c.pool.Arm(ctx)
	defer func() {
		_ = c.pool.Shutdown(ctx) // the pool is idle by now, so this cannot fail
		c.http.CloseIdleConnections()
	}()

	if _, err := c.apiTokens.Get(ctx); err != nil {
		return []chat.Finding{failedFinding("credentials", &tokenError{err})}
	}
	findings := []chat.Finding{{Subject: "credentials", Detail: "DingTalk accepts them"}, diagnoseStream(ctx, c)}

	_, err := c.send(ctx, target{group: unknownID}, "sampleMarkdown", message{Title: "gatewayd", Text: "gatewayd doctor"})
	findings = append(findings, permissionFinding(scopeSend, "send files, reminders and late answers", err))
	if a.options.Streaming {
		cards := permissionFinding(scopeCards, "show cards", c.updateCard(ctx, unknownID, cardWriting, "…"))
		streaming := permissionFinding(scopeStreaming, "stream answers", c.streamCard(ctx, unknownID, "…", false))
		cards.Minor = cards.Fix != ""
		streaming.Minor = streaming.Fix != ""
		findings = append(findings, cards, streaming)
	}
	if a.options.Departments {
		_, err := newDirectory(c).lineages(ctx, unknownID)
		findings = append(findings, permissionFinding(scopeDepartments, "read people's departments", err))
	}
	return findings
}

func diagnoseStream(ctx context.Context, c *client) chat.Finding {
	const subject = "stream"
	_, err := c.socketURL(ctx)
	switch {
	case err == nil:
		return chat.Finding{Subject: subject, Detail: "the app can open Stream connections"}
	case errors.Is(err, errCredentials):
		return chat.Finding{Subject: subject, Detail: err.Error(), Fix: robotFix}
	}
	return failedFinding(subject, err)
}

// permissionFinding judges a permission by the error of a call about [unknownID].
func permissionFinding(scope, purpose string, err error) chat.Finding {
	const subject = "permissions"
	d := classify(err)
	switch {
	case err == nil, d.reason == chat.Rejected:
		return chat.Finding{Subject: subject, Detail: "the bot may " + purpose}
	case d.remedy == grantPermission:
		return chat.Finding{
			Subject: subject, Detail: "the bot may not " + purpose + ": " + err.Error(),
			Fix: "grant " + scope + ` on the app's "Permissions" page`,
		}
	}
	return failedFinding(subject, err)
}

func failedFinding(subject string, err error) chat.Finding {
	f := chat.Finding{Subject: subject, Detail: err.Error(), Fix: networkFix}
	switch d := classify(err); {
	case d.remedy == fixCredentials:
		f.Fix = credentialsFix
	case d.remedy == enableRobot:
		f.Fix = robotFix
	case d.remedy == allowAddress:
		f.Fix = addressFix
	case d.reason == chat.QuotaSpent:
		f.Fix = quotaFix
	}
	return f
}
