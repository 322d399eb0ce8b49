// Package slack translates between Slack and package chat.
//
// Events arrive in envelopes over a Socket Mode session. The receiver hands each one to
// the gateway and then acknowledges it. Calls go out through the client, which runs them
// on the bot's pool and within Slack's rate limits. Both record their problems in health.
package slack

import (
	"context"
	"sync"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
)

// poolWorkers limits a bot's concurrent calls, and the idle sockets kept for them.
const poolWorkers = 64

// Options configure an [Adapter]. All are required.
type Options struct {
	Bot    chat.BotID
	Config Config
	// Pacing keeps calls under the platform's published rates.
	Pacing      bool
	Log         *zap.Logger
	Metrics     *platforms.Metrics
	PoolMetrics *executor.Metrics
}

// Adapter is one bot on Slack. It implements [chat.Adapter], [chat.Previewer], [chat.Namer],
// [chat.Expander], [chat.Fetcher], [chat.Downloader], [chat.HistoryReader] and [chat.Diagnoser].
type Adapter struct {
	platforms.Lifecycle

	log       *zap.Logger
	metrics   *platforms.BotMetrics
	health    *health
	client    *client
	identity  *identity
	directory *directory
	socket    *socket
	previews  *previewBudget
}

// New returns an adapter that is not yet connected. It makes no call.
func New(o Options) *Adapter {
	a := &Adapter{
		log:      o.Log.With(zap.String("bot", string(o.Bot))),
		metrics:  o.Metrics.Bot(o.Bot, operations()...),
		previews: newPreviewBudget(o.Pacing),
	}
	pool := executor.NewRenewable(executor.Options{Name: "bot:" + string(o.Bot), Workers: poolWorkers, Metrics: o.PoolMetrics})
	a.health = newHealth(a.log, a.metrics)
	a.client = newClient(o.Config, pool, a.metrics, o.Pacing)
	a.identity = newIdentity(a.client, a.health)
	a.directory = &directory{client: a.client, known: platforms.NewCache[string, string](directoryTTL)}
	a.socket = newSocket(a.client, a.identity, a.health)
	a.Lifecycle = platforms.Lifecycle{Pool: pool, HTTP: a.client.http, Listen: a.listen}
	return a
}

func (a *Adapter) listen(ctx context.Context, sink chat.Sink) platforms.Listener {
	r := newReceiver(sink, a.client, a.log, a.metrics)
	return platforms.Listener{
		Run: func() {
			var wg sync.WaitGroup
			wg.Go(func() { a.identity.watch(ctx) })
			a.socket.keepConnected(ctx, r)
			wg.Wait()
			r.queue.Wait()
		},
		Drain: r.queue.Drain,
	}
}

// Problems lists what currently keeps the bot from receiving or sending.
func (a *Adapter) Problems() []string { return a.health.problems() }

// Describe implements [chat.Describer].
func (a *Adapter) Describe() chat.Description {
	return chat.Description{Name: "Slack", Rendering: chat.FullMarkdown}
}
