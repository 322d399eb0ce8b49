package feishu

import (
	"cmp"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	notConnected       = "events from Feishu cannot reach the bot: it is not connected"
	ownIDUnknown       = "the bot's own id is not known yet, so it cannot recognise mentions in groups"
	credentialsRefused = "Feishu refuses the app's credentials: check app_id, app_secret and domain (feishu or lark). They are tried again every 10 seconds"
)

// health records what keeps the bot from receiving or sending.
type health struct {
	log     *zap.Logger
	metrics *platforms.BotMetrics

	credentials platforms.HealthCheck
	events      platforms.HealthCheck
	ownID       platforms.HealthCheck
	accessToken platforms.HealthCheck
	sending     platforms.SendHealth

	// refused is signalled when Feishu begins to refuse the credentials.
	refused chan struct{}

	// The bot is not ready until both of these are true, even if nothing has failed.
	isConnected atomic.Bool
	knowsID     atomic.Bool
}

func newHealth(log *zap.Logger, metrics *platforms.BotMetrics) *health {
	return &health{log: log, metrics: metrics, refused: make(chan struct{}, 1)}
}

func (h *health) problems() []string {
	if problem := h.credentials.Problem(); problem != "" {
		return []string{problem} // wrong credentials cause all the other problems
	}
	var connection, ownID string
	if !h.isConnected.Load() {
		connection = cmp.Or(h.events.Problem(), notConnected)
	}
	if !h.knowsID.Load() {
		ownID = cmp.Or(h.ownID.Problem(), ownIDUnknown)
	}
	return platforms.Problems(connection, ownID, h.accessToken.Problem(), h.sending.Problem())
}

// recordFailure records err as a problem of check or, if wrong credentials caused it, of the credentials.
func (h *health) recordFailure(check *platforms.HealthCheck, consequence string, err error, ttl time.Duration) {
	if !api.IsWrongCredentials(err) {
		check.Fail(h.log, consequence, err, ttl)
		return
	}
	previous := h.credentials.Set(credentialsRefused, 0)
	if previous == "" {
		h.log.Error(credentialsRefused, zap.Error(err))
		signal(h.refused)
	}
}

func (h *health) markConnected() {
	h.metrics.Connected.Set(1)
	h.events.Set("", 0)
	h.isConnected.Store(true)
	h.log.Info("connected to Feishu")
}

func (h *health) markDisconnected() {
	h.metrics.Connected.Set(0)
	h.isConnected.Store(false)
}

func (h *health) markIDKnown() {
	h.ownID.Clear(h.log)
	h.knowsID.Store(true)
}

// recordToken is the client's [api.Options.OnToken].
func (h *health) recordToken(err error) {
	if err != nil {
		h.recordFailure(&h.accessToken, "no access token can be had, so nothing can be sent", err, platforms.SendProblemTTL)
		return
	}
	h.clearAuthProblems()
}

func (h *health) clearAuthProblems() {
	h.credentials.Clear(h.log)
	h.accessToken.Clear(h.log)
}

// recordSendFailure records a failed send as a problem, if its cause concerns the whole bot.
func (h *health) recordSendFailure(class api.Classification, err error) {
	switch {
	case class.Reason == chat.QuotaSpent:
		h.sending.Fail(h.log, "the tenant's monthly allowance of API calls is spent", err, platforms.LastingProblemTTL)
	case class.Remedy == api.FixAppSetup:
		const consequence = "the app may not send: enable its bot, grant im:message:send_as_bot and publish a version"
		h.sending.Fail(h.log, consequence, err, platforms.LastingProblemTTL)
	case api.IsWrongCredentials(err): // recordToken has reported it
	case class.Reason == chat.Unavailable || class.Reason == chat.Ambiguous:
		h.sending.RecordFailure(h.log, "Feishu", err)
	}
}

func (h *health) recordSendSuccess() {
	h.clearAuthProblems()
	h.sending.RecordSuccess(h.log)
}
