package wecom

import (
	"context"

	"gatewayd/internal/chat"
)

// Diagnose reaches WeCom. Only a subscription tries the credentials, and it would evict a daemon
// anywhere, so it is made only with [Options.TryCredentials], and not if a daemon is known to run.
func (a *Adapter) Diagnose(ctx context.Context) []chat.Finding {
	findings := []chat.Finding{a.diagnoseConnection(ctx)}
	if a.options.Config.BotName == "" {
		findings = append(findings, chat.Finding{
			Subject: "groups", Minor: true,
			Detail: "only the first word of a message is taken for a mention of the bot",
			Fix:    "set bot_name to the bot's name in WeCom",
		})
	}
	return findings
}

func (a *Adapter) diagnoseConnection(ctx context.Context) chat.Finding {
	socket, err := a.dial(ctx)
	if err != nil {
		return unreachable(err)
	}
	socket.Close()
	if a.options.DaemonRuns != nil {
		runs, err := a.options.DaemonRuns(ctx)
		if err != nil {
			return chat.Finding{
				Subject: "credentials", Minor: true,
				Detail: "not tried, because that would evict a daemon, and the store cannot tell whether one is running: " + err.Error(),
				Fix:    "run doctor where it can read the store, or read the daemon's /readyz",
			}
		}
		if runs {
			return chat.Finding{
				Subject: "connection",
				Detail:  "WeCom can be reached. The credentials were not tried, because that would evict the running daemon; its /readyz reports on them",
			}
		}
	}
	if !a.options.TryCredentials {
		return chat.Finding{
			Subject: "credentials", Minor: true,
			Detail: "not tried, because that would evict any daemon that uses this bot elsewhere; WeCom itself can be reached",
			Fix:    "if there is none, run doctor --connect; or start the daemon and read its /readyz",
		}
	}
	return a.diagnoseCredentials(ctx)
}

func (a *Adapter) diagnoseCredentials(ctx context.Context) chat.Finding {
	socket, _, err := a.subscribe(ctx)
	switch {
	case err == nil:
		socket.Close()
		return chat.Finding{Subject: "credentials", Detail: "WeCom accepts them"}
	case codeOf(err) == codeBadCredentials:
		return chat.Finding{
			Subject: "credentials", Detail: err.Error(),
			Fix: "copy bot_id and secret from the bot's page in the admin console, with its API mode set to the long connection",
		}
	case codeOf(err) == codeTooFrequent:
		return chat.Finding{Subject: "credentials", Detail: err.Error(), Fix: "try again in a minute", Minor: true}
	}
	return unreachable(err)
}

func unreachable(err error) chat.Finding {
	return chat.Finding{Subject: "connection", Detail: err.Error(), Fix: "check domain, the network and HTTPS_PROXY"}
}
