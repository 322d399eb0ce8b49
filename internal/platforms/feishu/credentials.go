package feishu

import (
	"context"
	"time"

	"gatewayd/internal/outbound"
)

// credentialsRetry is how often refused credentials are tried again. The text of credentialsRefused names it.
const credentialsRetry = 10 * time.Second

// watchCredentials tries the app's credentials again for as long as Feishu refuses them, until ctx ends. Once they are
// accepted, it cuts short the long pauses of the socket and of the look-up of the bot's id. Without it, an idle
// bot would make no call that shows the recovery.
func (a *Adapter) watchCredentials(ctx context.Context) {
	for {
		select {
		case <-a.health.refused:
		case <-ctx.Done():
			return
		}
		for a.health.credentials.Problem() != "" {
			if !outbound.Sleep(ctx, credentialsRetry) {
				return
			}
			if a.client.TryCredentials(ctx) == nil {
				a.health.clearAuthProblems()
			}
		}
		a.identity.retryNow()
		signal(a.supervisor.redial)
	}
}

// signal sends on a channel with room for one value, unless a value is waiting there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
