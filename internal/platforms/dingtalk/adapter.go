// Package dingtalk translates between DingTalk and package chat.
//
// Messages arrive on a Stream session. The receiver hands each one to the gateway and then
// acknowledges it. Replies leave over HTTPS, so every replica can both receive and send. DingTalk
// gives a whole company a small monthly quota of calls, so the adapter polls nothing.
package dingtalk

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
)

const (
	// poolWorkers limits a bot's concurrent calls, and the idle sockets kept for them.
	poolWorkers = 64
	// maxHandleAge is a little more than a reply handle lasts.
	maxHandleAge = 2 * time.Hour
)

// Options configure an [Adapter].
type Options struct {
	Bot    chat.BotID
	Config Config
	// Pacing keeps calls under the platform's published rates.
	Pacing bool
	// Streaming and Departments say whether the bot uses those features, so that Diagnose checks their permissions.
	Streaming   bool
	Departments bool

	Log         *zap.Logger
	Metrics     *platforms.Metrics
	PoolMetrics *executor.Metrics
}

// Adapter is one bot on DingTalk. It implements [chat.Adapter], [chat.Previewer],
// [chat.Downloader], [chat.OrgChart], [chat.DepartmentNamer] and [chat.Diagnoser].
type Adapter struct {
	platforms.Lifecycle

	options   Options
	log       *zap.Logger
	metrics   *platforms.BotMetrics
	health    *health
	client    *client
	handles   *platforms.ReplyHandles
	directory *directory
	// conversations holds DingTalk's own id for the chat of each recent message, which a reaction needs.
	conversations *platforms.Cache[chat.MessageID, string]
	// latest holds the address of the answer to each chat's latest message, whose reply handle can serve any reply to that chat.
	latest *platforms.Cache[target, chat.Address]
	// cardRefusal is set while DingTalk refuses to make cards, so that each turn does not spend a call to find that out.
	cardRefusal platforms.HealthCheck
}

// New returns an adapter that is not yet connected. It makes no call.
func New(o Options) *Adapter {
	a := &Adapter{
		options: o,
		log:     o.Log.With(zap.String("bot", string(o.Bot))),
		metrics: o.Metrics.Bot(o.Bot, operations()...),
		handles: platforms.NewReplyHandles(),

		conversations: platforms.NewCache[chat.MessageID, string](time.Hour),
		latest:        platforms.NewCache[target, chat.Address](maxHandleAge),
	}
	pool := executor.NewRenewable(executor.Options{Name: "bot:" + string(o.Bot), Workers: poolWorkers, Metrics: o.PoolMetrics})
	a.health = newHealth(a.log, a.metrics)
	a.client = newClient(o.Config, pool, a.metrics, o.Pacing)
	a.directory = newDirectory(a.client)
	a.Lifecycle = platforms.Lifecycle{Pool: pool, HTTP: a.client.http, Listen: a.listen}
	return a
}

func (a *Adapter) listen(ctx context.Context, sink chat.Sink) platforms.Listener {
	r := newReceiver(a, sink)
	reconnector := platforms.Reconnector{
		Health:  a.health.socket,
		Dial:    func(ctx context.Context) (platforms.Session, error) { return a.dial(ctx, r) },
		Pause:   redialPause,
		Resumed: sink.Resumed,
	}
	return platforms.Listener{
		Run: func() {
			reconnector.Run(ctx)
			r.queue.Wait()
		},
		Drain: r.queue.Drain,
	}
}

// Problems lists what currently keeps the bot from receiving or sending.
func (a *Adapter) Problems() []string { return a.health.problems() }

// Describe implements [chat.Describer].
func (a *Adapter) Describe() chat.Description {
	return chat.Description{
		Name:      "DingTalk",
		Rendering: "headings, emphasis, lists, quotes and links are rendered, but HTML and LaTeX are not, and tables and code blocks may not be",
	}
}
