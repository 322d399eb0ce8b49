// Package telegram translates between Telegram's Bot API and package chat.
//
// The poller fetches updates and the receiver hands them to the gateway. Replies
// are rendered as text with entities, so nothing is ever escaped or parsed twice.
//
// Only the types of go-telegram/bot are used. Its poller confirms an update as soon as
// a handler starts, and its errors do not say whether a request was sent.
package telegram

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
)

// poolWorkers limits a bot's concurrent calls, and the idle sockets kept for them.
const poolWorkers = 64

// Options configure an [Adapter]. All but Hold are required.
type Options struct {
	Bot    chat.BotID
	Config Config
	// Pacing keeps sends under the platform's published rates.
	Pacing      bool
	Log         *zap.Logger
	Metrics     *platforms.Metrics
	PoolMetrics *executor.Metrics
	// Hold blocks until this process has the polling lock, because Telegram allows one poller per bot.
	// The lock lasts until held ends or release is called. If Hold is nil, the process always polls.
	Hold func(ctx context.Context) (held context.Context, release func(), err error)
}

// Adapter is one bot on Telegram. It implements [chat.Adapter], [chat.Previewer],
// [chat.Downloader] and [chat.Diagnoser].
type Adapter struct {
	platforms.Lifecycle

	log     *zap.Logger
	metrics *platforms.BotMetrics
	health  *health
	client  *client
	hold    func(context.Context) (context.Context, func(), error)
	ownName atomic.Pointer[string]
	// Both are zero without pacing. A preview waits for both.
	pace, previewPace pacers
}

// New returns an adapter that is not yet connected. It makes no call.
func New(o Options) *Adapter {
	a := &Adapter{
		log:     o.Log.With(zap.String("bot", string(o.Bot))),
		metrics: o.Metrics.Bot(o.Bot, operations()...),
		hold:    o.Hold,
	}
	pool := executor.NewRenewable(executor.Options{Name: "bot:" + string(o.Bot), Workers: poolWorkers, Metrics: o.PoolMetrics})
	a.health = newHealth(a.log, a.metrics)
	a.client = newClient(o.Config, pool, a.metrics)
	if a.hold == nil {
		a.hold = func(ctx context.Context) (context.Context, func(), error) { return ctx, func() {}, nil }
	}
	if o.Pacing {
		a.pace = sendPacers()
		a.previewPace = previewPacers()
	}
	a.Lifecycle = platforms.Lifecycle{Pool: pool, HTTP: a.client.http, Listen: a.listen}
	return a
}

// listen returns a listener that polls. Its Drain waits for the current update to be stored,
// confirms the stored updates, and releases the polling lock.
func (a *Adapter) listen(ctx context.Context, sink chat.Sink) platforms.Listener {
	listening, finish := context.WithCancel(ctx)
	p := &poller{
		client: a.client, health: a.health, metrics: a.metrics, hold: a.hold, ownName: &a.ownName,
		receiver: newReceiver(sink, a.client, a.log), listening: listening,
	}
	done := make(chan struct{})
	return platforms.Listener{
		Run: func() {
			defer close(done)
			p.run(ctx)
		},
		Drain: func(ctx context.Context) {
			finish()
			select {
			case <-done:
			case <-ctx.Done():
			}
		},
	}
}

// OwnName implements [chat.SelfNamer].
func (a *Adapter) OwnName() string {
	if name := a.ownName.Load(); name != nil {
		return *name
	}
	return ""
}

// Problems lists what currently keeps the bot from receiving or sending.
// Waiting while another replica polls is not a problem.
func (a *Adapter) Problems() []string { return a.health.problems() }

// Describe implements [chat.Describer].
func (a *Adapter) Describe() chat.Description {
	return chat.Description{
		Name:      "Telegram",
		Rendering: "basic Markdown and code are rendered, but HTML and LaTeX are not, and a table becomes plain text",
	}
}
