// Package wecom translates between WeCom's smart bots (智能机器人) and package chat.
//
// One socket carries both events and replies, and a bot has only one: a new subscription evicts the
// old. So only the replica that holds the bot's lock connects, and it does all the sending.
//
// WeCom takes no acknowledgement and keeps nothing while the bot is away. The adapter therefore
// takes events for as long as its socket is open, and retries a failed commit from memory.
package wecom

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

// poolWorkers limits a bot's concurrent sends.
const poolWorkers = 64

// Options configure an [Adapter]. Those from Hold on are optional.
type Options struct {
	Bot    chat.BotID
	Config Config
	// Pacing keeps sends under the platform's published rates.
	Pacing      bool
	Log         *zap.Logger
	Metrics     *platforms.Metrics
	PoolMetrics *executor.Metrics
	// Hold blocks until this process has the bot's lock, which lasts until held
	// ends or release is called. If Hold is nil, the process always connects.
	Hold func(ctx context.Context) (held context.Context, release func(), err error)
	// TryCredentials lets Diagnose subscribe, which evicts any daemon that DaemonRuns does not know of.
	TryCredentials bool
	// DaemonRuns tells Diagnose whether a daemon may have the bot's socket. If it is nil, none has.
	DaemonRuns func(context.Context) (bool, error)
}

// timing holds the adapter's periods, which its tests shorten.
type timing struct {
	ping    time.Duration // between two pings
	answer  time.Duration // the wait for the answer to a frame
	stream  time.Duration // the age at which a stream is finished, which is under WeCom's limit of 6 minutes
	frame   time.Duration // between two frames of a preview
	click   time.Duration // the wait for a card's next state after a click, which WeCom takes for 5 seconds
	standby time.Duration // the wait for the bot's lock after which another replica is taken to have it
}

// Adapter is one bot on WeCom. It implements [chat.Adapter], [chat.ExclusiveSender],
// [chat.Previewer], [chat.ExpiringDownloader], [chat.SelfNamer] and [chat.Diagnoser].
type Adapter struct {
	platforms.Lifecycle

	options Options
	timing  timing
	log     *zap.Logger
	metrics *platforms.BotMetrics
	// Both pacers are nil without pacing.
	chatPacer, uploadPacer *platforms.Pacer

	socketHealth *platforms.SocketHealth
	sendHealth   platforms.SendHealth
	committer    platforms.Committer
	// standingBy is set while another replica has the bot's lock.
	standingBy atomic.Bool
	// lastDialFailed is set if this process's latest attempt to subscribe failed.
	lastDialFailed atomic.Bool
	// session is nil while the bot has no subscription.
	session atomic.Pointer[session]
}

// New returns an adapter that is not yet connected. It makes no call.
func New(o Options) *Adapter {
	a := &Adapter{
		options: o,
		timing: timing{
			ping: 30 * time.Second, answer: 15 * time.Second, stream: 330 * time.Second, frame: time.Second, click: 2 * time.Second,
			standby: 500 * time.Millisecond,
		},
		log:     o.Log.With(zap.String("bot", string(o.Bot))),
		metrics: o.Metrics.Bot(o.Bot, operations()...),
	}
	a.socketHealth = platforms.NewSocketHealth(a.log, a.metrics, "WeCom", "the bot is not connected to WeCom")
	if o.Pacing {
		// A chat takes 30 messages a minute and 1,000 an hour, and a bot 30 uploads a minute.
		a.chatPacer = platforms.NewPacer(platforms.Rate{PerSecond: 0.25, Burst: 15})
		a.uploadPacer = platforms.NewPacer(platforms.Rate{PerSecond: 0.3, Burst: 12})
	}
	a.Lifecycle = platforms.Lifecycle{
		Pool:   executor.NewRenewable(executor.Options{Name: "bot:" + string(o.Bot), Workers: poolWorkers, Metrics: o.PoolMetrics}),
		HTTP:   outbound.NewHTTPClient(poolWorkers),
		Listen: a.listen,
	}
	return a
}

// StopReceiving does nothing. The socket must stay open for the last replies, and a message that the
// adapter refused meanwhile would be lost. Such a message is stored, and answered by the next process.
func (a *Adapter) StopReceiving(context.Context) {}

// CanSend implements [chat.ExclusiveSender].
func (a *Adapter) CanSend() bool { return a.session.Load() != nil }

// OwnName implements [chat.SelfNamer].
func (a *Adapter) OwnName() string { return a.options.Config.BotName }

// Problems lists what currently keeps the bot from receiving or sending. Standing by for another replica is not a problem.
func (a *Adapter) Problems() []string {
	if a.standingBy.Load() {
		return platforms.Problems(a.committer.Problem())
	}
	return platforms.Problems(a.socketHealth.Problem(), a.committer.Problem(), a.sendHealth.Problem())
}

// Describe implements [chat.Describer].
func (a *Adapter) Describe() chat.Description {
	return chat.Description{Name: "WeCom", Rendering: chat.FullMarkdown}
}
